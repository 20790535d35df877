"""What two token sequences share: clipped n-gram counts and longest common subsequences.

Both sides index one array of ids; `hypothesis` and `reference` are their offsets there, a segment a row.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Ints, Longs
from corpusmill.core.intrinsics import count_bits
from corpusmill.core.jit import inline, kernel

Words = NDArray[np.uint64]
_ODD, _ONE, _ALL = np.uint64(0x9E3779B97F4A7C15), np.uint64(1), np.uint64(2**64 - 1)


def ngram_totals(offsets: Longs, order: int) -> Longs:
    """(segments, order): how many n-grams each segment has."""
    return np.maximum(np.diff(offsets)[:, None] - np.arange(order), 0)


def ngram_matches(ids: Ints, hypothesis: Longs, references: Sequence[Longs], order: int) -> Longs:
    """(segments, order <= 32): the hypothesis's n-grams, each counted at most as often as one reference has it."""
    matches = np.zeros((len(hypothesis) - 1, order), np.int64)
    credited = np.zeros(hypothesis[-1], np.uint32)
    longest = max(int(np.diff(side).max(initial=0)) for side in (hypothesis, *references))
    slots = 1 << max(12, (2 * longest).bit_length())
    table = np.zeros(slots, np.uint64), np.zeros(slots, np.int32), np.empty((3, longest + 1), np.uint32)
    for reference in references:
        _match(ids, hypothesis, reference, *table, credited, matches)
    return matches


def lcs_lengths(ids: Ints, vocabulary: int, hypothesis: Longs, reference: Longs) -> Longs:
    """The length of each segment's longest common subsequence."""
    lengths = np.empty(len(hypothesis) - 1, np.int64)
    _lcs_lengths(ids, hypothesis, reference, *_lcs_scratch(vocabulary, hypothesis, reference), lengths)
    return lengths


def union_lcs_lengths(ids: Ints, vocabulary: int, sentences: Longs, hypothesis: Longs, reference: Longs) -> Longs:
    """Summary-level LCS (Lin 2004, section 3.2). Here the sides are offsets into `sentences`, the token offsets."""
    lengths = np.zeros(len(hypothesis) - 1, np.int64)
    scratch = _lcs_scratch(vocabulary, sentences[hypothesis], sentences[reference])
    unspent, used = np.zeros(vocabulary, np.int32), np.zeros(len(ids), bool)
    _union_lcs(ids, sentences, hypothesis, reference, *scratch, unspent, used, lengths)
    return lengths


def _lcs_scratch(vocabulary: int, hypothesis: Longs, reference: Longs) -> tuple[Words, Words, Words]:
    found, words = np.diff(hypothesis), (np.diff(reference) + 63) // 64
    sizes = vocabulary, found.max(initial=0), (found * words).max(initial=0)
    return np.zeros(sizes[0], np.uint64), np.zeros(sizes[1], np.uint64), np.empty(sizes[2], np.uint64)


@inline
def _slot(keys: Words, prefix: int, token: int, shift: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The key of a prefix and a token, and its slot or the empty one where it would go."""
    key = np.uint64(prefix) << np.uint64(32) | np.uint64(token + 1)
    slot = (key * _ODD) >> shift
    # One test for "neither empty nor this key" is predictable, where two would not be.
    while min(keys[slot], keys[slot] ^ key) != 0:
        slot = (slot + _ONE) & (_ALL >> shift)
    return key, slot


@kernel
def _match(
    ids: Ints, hypothesis: Longs, reference: Longs, keys: Words, counts: Ints, scratch: NDArray[np.uint32],
    credited: NDArray[np.uint32], matches: Longs,
) -> None:  # fmt: skip
    """An n-gram is named exactly by the table slot of its (n - 1)-gram and its last token, so the work is linear.

    Only the hypothesis's `live` positions, whose n-gram the reference has, go on to the next order.
    Bit n of `credited` marks an n-gram that an earlier reference has already matched.
    """
    wanted, found, live = scratch[0], scratch[1], scratch[2]
    for row in range(len(matches)):
        start, length = reference[row], reference[row + 1] - reference[row]
        first, size = hypothesis[row], hypothesis[row + 1] - hypothesis[row]
        bits = 12
        while 1 << bits < 2 * length:
            bits += 1
        shift, alive = np.uint64(64 - bits), size
        for place in range(length):
            wanted[place] = 0
        for place in range(size):
            found[place], live[place] = 0, place
        for n in range(min(matches.shape[1], length)):
            if alive and live[alive - 1] + n >= size:
                alive -= 1
            if not alive:
                break
            for place in range(length - n):
                key, slot = _slot(keys, wanted[place], ids[np.uint64(start + place + n)], shift)
                keys[slot], wanted[place] = key, slot
                counts[slot] += 1
            kept, total = 0, np.int64(0)
            for place in range(alive):
                position = np.uint64(first + live[place])
                key, slot = _slot(keys, found[place], ids[position + np.uint64(n)], shift)
                hit = np.int64(counts[slot] > 0)
                counts[slot] -= hit
                total += hit & ~(np.int64(credited[position]) >> n)
                credited[position] |= hit << n
                found[np.uint64(kept)], live[np.uint64(kept)] = slot, live[place]
                kept += keys[slot] != 0
            for place in range(length - n):
                keys[wanted[place]] = counts[wanted[place]] = 0
            matches[row, n] += total
            alive = kept


@inline
def _lcs(ids: Ints, first: int, size: int, start: int, end: int, masks: Words, carries: Words, columns: Words) -> int:
    """The bit-parallel LCS of Hyyrö (2004), 64 reference tokens at a time.

    Bit i of `columns[word * size + j]` is 0 where reference token `64 * word + i` lengthens the LCS with the
    first j + 1 tokens of the hypothesis.
    """
    length = filled = 0
    for low in range(start, end, 64):
        for place in range(min(64, end - low)):
            masks[np.uint32(ids[np.uint64(low + place)])] |= _ONE << np.uint64(place)
        column = _ALL
        for place in range(size):
            matched = column & masks[np.uint32(ids[np.uint64(first + place)])]
            total = column + matched + (carries[place] if low > start else np.uint64(0))
            carries[place] = (matched | (column & ~total)) >> np.uint64(63)
            columns[np.uint64(filled + place)] = column = total | (column ^ matched)
        for place in range(min(64, end - low)):
            masks[np.uint32(ids[np.uint64(low + place)])] = 0
        length += count_bits(~column)
        filled += size
    return length


@kernel
def _lcs_lengths(
    ids: Ints, hypothesis: Longs, reference: Longs, masks: Words, carries: Words, columns: Words, lengths: Longs
) -> None:
    for row in range(len(lengths)):
        first, size = hypothesis[row], hypothesis[row + 1] - hypothesis[row]
        lengths[row] = _lcs(ids, first, size, reference[row], reference[row + 1], masks, carries, columns)


@kernel
def _union_lcs(
    ids: Ints, sentences: Longs, hypothesis: Longs, reference: Longs, masks: Words, carries: Words, columns: Words,
    unspent: Ints, used: NDArray[np.bool_], lengths: Longs,
) -> None:  # fmt: skip
    """Trace each pair of sentences back as rouge-score does. A hypothesis token is credited at most once."""
    for row in range(len(lengths)):
        for position in range(sentences[hypothesis[row]], sentences[hypothesis[row + 1]]):
            unspent[ids[position]] += 1
        for wanted in range(reference[row], reference[row + 1]):
            start, end = sentences[wanted], sentences[wanted + 1]
            for found in range(hypothesis[row], hypothesis[row + 1] if end > start else 0):
                first, size = sentences[found], sentences[found + 1] - sentences[found]
                left = _lcs(ids, first, size, start, end, masks, carries, columns)
                i, j = end - start - 1, size - 1
                while left:
                    token = ids[start + i]
                    if token == ids[first + j]:
                        if unspent[token] and not used[start + i]:
                            unspent[token] -= 1
                            used[start + i] = True
                            lengths[row] += 1
                        i, j, left = i - 1, j - 1, left - 1
                    elif columns[(i >> 6) * size + j] >> np.uint64(i & 63) & _ONE:
                        i -= 1
                    else:
                        j -= 1
        for position in range(sentences[hypothesis[row]], sentences[hypothesis[row + 1]]):
            unspent[ids[position]] = 0
