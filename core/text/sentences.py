"""Cutting prose into sentences, by its punctuation, the case of the next word, and a list of abbreviations."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags, Longs, gather_strings
from corpusmill.core.text.patterns import replace
from corpusmill.core.text.whitespace import whitespace_spans

_OPENERS, _CLOSERS = r"""["'(\[“‘„«¿¡]*""", r"""["')\]”’“»]*"""
_LEADING = (
    "Mr|Mrs|Ms|Mx|Messrs|Dr|Drs|Prof|Rev|Hon|Fr|Gen|Col|Maj|Capt|Lt|Sgt|Cpl|Adm|Cmdr|Brig|Gov|Sen|Rep|Pres|Mt|Ft|Mme|Mlle"
    r"|Sra|Srta|Hr|vs?|[Cc]f|[Ee]\.g|[Ii]\.e|viz|ca?|approx|z\.B|d\.h|bzw|vgl|sog"
)
_AMBIGUOUS = (
    r"(?:\pL{1,2}\.)*\pL|(?:\pL{1,2}\.)+\pL{1,2}|\d{1,2}|\.*\.|St|Ste|Jr|Sr|Esq|Inc|Ltd|Co|Corp|Bros|Dept|Univ|Assn|Ave|Blvd|Rd"
    "|etc|al|eds?|lit|trans|resp|ft|lbs?|oz|sq|usw|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Mass|Conn"
)
_BEFORE_NUMBER = "(?i:nos?|nr|vols?|pp|figs?|eqs?|ch|chap|sec|art|op|ext|tel|est|fl|rs)"
_OPENING_WORDS = (
    "The|A|An|This|That|These|Those|There|It|Its|He|She|They|We|I|You|His|Her|Their|Our|My|In|On|At|As|By|For|From|With"
    "|But|And|So|If|When|While|After|Before|During|Since|Although|However|Then|Thus|What|Why|How|Some|Many|Most|Both"
    "|Der|Die|Das|Er|Sie|Es|Im|Le|La|Les|Il|Elle|El|Los"
)
_LAST_BYTES = np.zeros(256, np.bool_)
_LAST_BYTES[[character.encode()[-1] for character in """.!?…।؟"')]”’“»"""]] = True


def split_sentences(texts: pa.Array) -> tuple[pa.LargeStringArray, Longs]:
    """The sentences, and each text's offset among them. A blank line ends a sentence, and a line break does not."""
    data, starts, ends, offsets = whitespace_spans(replace(texts, "[。！？]+[」』”）]*", "\\0\n\n"))
    closes = np.zeros(len(starts), np.bool_)
    closes[offsets[1:][offsets[1:] > 0] - 1] = True
    before_newline = np.searchsorted(starts, np.flatnonzero(data == 10)) - 1
    closes[before_newline[1:][(np.diff(before_newline) == 0) & (before_newline[1:] >= 0)]] = True
    doubtful = np.flatnonzero(_LAST_BYTES[data[ends - 1]] & ~closes)
    closes[doubtful] = _ends_sentence(*(gather_strings(data, starts[at], ends[at]) for at in (doubtful, doubtful + 1)))
    lasts = np.flatnonzero(closes)
    sentences = gather_strings(data, starts[np.append(0, lasts + 1)[:-1]], ends[lasts])
    return replace(sentences, r"\r?\n", " ") if len(before_newline) else sentences, np.searchsorted(lasts, offsets)


def _ends_sentence(words: pa.Array, following: pa.Array) -> Flags:
    def has(strings: pa.Array, pattern: str) -> Flags:
        found: Flags = pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)
        return found

    def abbreviates(choices: str) -> Flags:
        return has(words, rf"(?:^{_OPENERS}|[-–—/])(?:{choices})\.$")

    ends = has(words, f"[.!?…।؟]{_CLOSERS}$") & has(following, rf"^{_OPENERS}[\p{{Lu}}\p{{Lt}}\p{{Lo}}\pN$£€@#]")
    ends &= ~abbreviates(_LEADING) & ~(abbreviates(_BEFORE_NUMBER) & has(following, r"^\d"))
    return ends & (~abbreviates(_AMBIGUOUS) | has(following, rf"^{_OPENERS}(?:{_OPENING_WORDS})(?:[,'’]|$)"))
