"""From pre-token counts to a model: the alphabet, then the merges."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Ints, Longs, look_up, string_buffers
from corpusmill.core.bpe.merges import BREAK, learn_merges
from corpusmill.core.bpe.model import BYTE_ORDER, BpeModel, Kind
from corpusmill.core.bpe.settings import BpeOptions
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.jit import kernel
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.text.utf8 import character_at
from corpusmill.core.text.vocabulary import WordCounts

_RESERVED: list[tuple[Kind, bytes]] = [("unknown", b"<unk>"), ("control", b"<s>"), ("control", b"</s>")]
_LONGEST = {"sentencepiece": 16, "byte": 256}
_CODES = 0x110000


def train_bpe(pretokens: WordCounts, options: BpeOptions) -> BpeModel:
    """The model for distinct pre-tokens, whose order does not matter."""
    if options.special_tokens:
        pretokens = pretokens.take(
            np.flatnonzero(WordIndex(pa.array(options.special_tokens)).find(pretokens.words) < 0)
        )
    if pc.all(pc.ascii_is_space(pretokens.words), min_count=0).as_py():
        raise InputError("There is no text to learn from: the input is blank, or holds only special tokens.")
    data, offsets = string_buffers(pretokens.words)
    counts, totals = np.ascontiguousarray(pretokens.counts[:, 0]), np.zeros(_CODES, np.int64)
    codes, code_offsets = np.empty(len(data), np.int32), np.zeros_like(offsets)
    _spell(data, offsets, counts, options.style == "byte", codes, code_offsets, totals)
    atoms, ids = _fixed_pieces(options), np.full(_CODES, BREAK, np.int32)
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
        look_up(ids, codes[: code_offsets[-1]]),
        code_offsets,
        counts,
        first_id=len(atoms),
        limit=options.vocab_size - len(atoms),
        min_count=options.min_count,
        max_length=options.max_piece_length or _LONGEST[options.style],
    )
    return BpeModel(options.style, atoms, merges)


def _fixed_pieces(options: BpeOptions) -> list[tuple[Kind, bytes]]:
    """The pieces that do not depend on the corpus."""
    specials: list[tuple[Kind, bytes]] = [("special", token.encode()) for token in options.special_tokens]
    if options.style == "byte":
        return specials + [("alphabet", bytes([byte])) for byte in BYTE_ORDER]
    return _RESERVED + specials + [("fallback", bytes([byte])) for byte in range(256 * options.byte_fallback)]


def _alphabet(totals: Longs, coverage: float) -> list[int]:
    """The mark, and the fewest characters that make up `coverage` of the text. SentencePiece allows no NUL."""
    seen = np.flatnonzero(totals[1:]) + 1
    ranked = seen[np.argsort(-totals[seen], kind="stable")]
    remaining = np.cumsum(totals[ranked][::-1])[::-1]
    return sorted({ord(" "), *ranked[remaining > (1 - coverage) * totals[1:].sum()].tolist()})


@kernel
def _spell(data: Bytes, offsets: Longs, counts: Longs, as_bytes: bool, codes: Ints, ends: Longs, totals: Longs) -> None:
    """The words as bytes or code points, and the count of each of those."""
    filled = 0
    for word in range(len(counts)):
        position = offsets[word]
        while position < offsets[word + 1]:
            code, position = (np.int64(data[position]), position + 1) if as_bytes else character_at(data, position)
            codes[filled] = code
            totals[code] += counts[word]
            filled += 1
        ends[word + 1] = filled
