"""From pre-token counts to a model: the alphabet, then the merges."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Bytes, Ints, Longs, look_up, numbers, string_buffers
from corpusmill.core.bpe.merges import BREAK, learn_merges
from corpusmill.core.bpe.model import BYTE_ORDER, MARK, BpeModel, Kind
from corpusmill.core.bpe.pretokens import Style, character_at
from corpusmill.core.bpe.segmenting import MAX_VOCABULARY
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.jit import kernel
from corpusmill.core.text.interning import WordIndex

_RESERVED: list[tuple[Kind, bytes]] = [("unknown", b"<unk>"), ("control", b"<s>"), ("control", b"</s>")]
_LONGEST = {"sentencepiece": 16, "byte": 256}
_CODES = 0x110000


@dataclass(frozen=True, kw_only=True)
class BpeOptions:
    """What to learn. `max_piece_length` counts characters, or bytes in byte style; None is 16 or 256."""

    vocab_size: int
    style: Style = "sentencepiece"
    special_tokens: tuple[str, ...] = ()
    min_count: int = 1
    max_piece_length: int | None = None
    character_coverage: float = 0.9995
    byte_fallback: bool = True

    def __post_init__(self) -> None:
        for flag, value, low, high in (
            ("--vocab-size", self.vocab_size, len(self.fixed_pieces()) + (self.style != "byte"), MAX_VOCABULARY),
            ("--min-count", self.min_count, 1, 2**62),
            ("--max-piece-length", 1 if self.max_piece_length is None else self.max_piece_length, 1, 512),
            ("--character-coverage", self.character_coverage, 0.5, 1),
        ):
            if not low <= value <= high:
                raise UsageError(f"{flag} is {value}. With these settings, choose a value from {low:,} to {high:,}.")
        if self.style == "byte" and (self.character_coverage != 0.9995 or not self.byte_fallback):
            raise UsageError(
                "Byte style covers every character. Leave out --character-coverage and --no-byte-fallback."
            )
        taken = Counter(self.special_tokens)
        if self.style == "sentencepiece":
            taken.update(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))])
        for token in self.special_tokens:
            if len(token) < 2 or not token.isprintable() or " " in token or MARK in token:
                raise UsageError(f"Special token {token!r} must be two or more printable characters, without spaces.")
            if taken[token] > 1:
                raise UsageError(f"Special token {token!r} is in the vocabulary already. Leave it out.")

    def fixed_pieces(self) -> list[tuple[Kind, bytes]]:
        """The pieces that do not depend on the corpus."""
        specials: list[tuple[Kind, bytes]] = [("special", token.encode()) for token in self.special_tokens]
        if self.style == "byte":
            return specials + [("alphabet", bytes([byte])) for byte in BYTE_ORDER]
        return _RESERVED + specials + [("fallback", bytes([byte])) for byte in range(256 * self.byte_fallback)]


def train_bpe(pretokens: pa.Table, options: BpeOptions) -> BpeModel:
    """The model for distinct pre-tokens, in columns `word` and `count`. Their order does not matter."""
    if options.special_tokens:
        pretokens = pretokens.filter(WordIndex(pa.array(options.special_tokens)).find(pretokens["word"]) < 0)
    if not len(pretokens):
        raise InputError("There is no text to learn from: the input is empty, or holds only special tokens.")
    data, offsets = string_buffers(pretokens["word"])
    codes, weights = np.empty(len(data) + len(offsets), np.int32), np.empty(len(data) + len(offsets), np.int64)
    totals = np.zeros(_CODES, np.int64)
    size = _spell(data, offsets, numbers(pretokens["count"]), options.style == "byte", codes, weights, totals)
    atoms, ids = options.fixed_pieces(), np.full(_CODES + 1, BREAK, np.int32)
    if options.style == "byte":
        ids[BYTE_ORDER] = np.arange(len(atoms) - 256, len(atoms))
    else:
        alphabet = _alphabet(totals, options.character_coverage)
        ids[alphabet] = np.arange(len(alphabet)) + len(atoms)
        atoms += [("alphabet", chr(code).encode()) for code in alphabet]
    if len(atoms) > options.vocab_size:
        raise UsageError(
            f"--vocab-size is {options.vocab_size}, but the corpus's characters and the reserved pieces alone need "
            f"{len(atoms)}. Raise it, or lower --character-coverage."
        )
    merges = learn_merges(
        look_up(ids, codes[:size]),
        weights[:size],
        first_id=len(atoms),
        limit=options.vocab_size - len(atoms),
        min_count=options.min_count,
        max_length=options.max_piece_length or _LONGEST[options.style],
    )
    return BpeModel(options.style, atoms, merges)


def _alphabet(totals: Longs, coverage: float) -> list[int]:
    """The mark, and the fewest characters that make up `coverage` of the text. SentencePiece allows no NUL."""
    seen = np.flatnonzero(totals[1:]) + 1
    ranked = seen[np.argsort(-totals[seen], kind="stable")]
    remaining = np.cumsum(totals[ranked][::-1])[::-1]
    return sorted({ord(" "), *ranked[remaining > (1 - coverage) * totals[1:].sum()].tolist()})


@kernel
def _spell(
    data: Bytes, offsets: Longs, counts: Longs, as_bytes: bool, codes: Ints, weights: Longs, totals: Longs
) -> int:
    """The words' bytes or code points, with `_CODES` around each word, and the count of each."""
    codes[0], weights[0], filled = _CODES, 0, 1
    for word in range(len(counts)):
        position = offsets[word]
        while position < offsets[word + 1]:
            code, position = (np.int64(data[position]), position + 1) if as_bytes else character_at(data, position)
            codes[filled], weights[filled] = code, counts[word]
            totals[code] += counts[word]
            filled += 1
        codes[filled], weights[filled] = _CODES, 0
        filled += 1
    return filled
