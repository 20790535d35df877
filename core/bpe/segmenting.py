"""Cutting words into pieces, in time linear in their length.

BPE's result is the only sequence of pieces in which every two neighbours are what BPE gives for their joint text. So
take the longest piece that agrees with the one before it, and step back at a dead end. Without the test of agreement,
that is longest-match inference.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Bytes, Flags, Ints, Longs, string_buffers
from corpusmill.core.jit import bare_kernel, inline

_BITS = 21
_ID = (1 << _BITS) - 1
_ODD = 0x2545F4914F6CDD1D
_SIEVE_BITS = 20
_NONE = -1
_LEFT, _RIGHT, _LENGTH, _SHORTER = range(4)


class Segmenter(NamedTuple):
    """`trie` and `merged` are open-addressing tables whose entries are a key above 21 bits of id + 1.

    A trie node's key is its parent's slot and its byte. Its own slot follows from the text alone, so a walk's loads
    overlap. A row of `pieces` is the two parts, the length, and the longest piece that is a proper prefix.
    `sieve` has a bit for each merge, and spares most look-ups of pairs that have none.
    A byte that begins no piece becomes `fallback[byte]`.
    """

    trie: Longs
    merged: Longs
    sieve: Longs
    pieces: Ints
    fallback: Ints
    first_merge: int

    @classmethod
    def build(cls, contents: pa.Array, matched: Flags, merges: Longs, fallback: Ints) -> "Segmenter":
        """The pieces that are not `matched` never stand for their text. `merges` makes the last of the pieces."""
        data, offsets = string_buffers(contents)
        first_merge = len(contents) - len(merges)
        pieces = np.full((len(contents), 4), _NONE, np.int32)
        pieces[first_merge:, :2], pieces[:, _LENGTH] = merges[:, :2], np.where(matched, np.diff(offsets), 1)
        nodes = int(pieces[:first_merge, _LENGTH].sum() + pieces[merges[:, 1], _LENGTH].sum())
        trie, merged = (np.zeros(2 << size.bit_length(), np.int64) for size in (nodes, len(merges)))
        segmenter = cls(trie, merged, np.zeros(1 << _SIEVE_BITS - 6, np.int64), pieces, fallback, first_merge)
        _fill(segmenter, data, offsets, matched)
        return segmenter

    def segment(self, words: pa.Array, *, exact: bool) -> tuple[Ints, Longs]:
        """The ids of each word, and their offsets."""
        data, offsets = string_buffers(words)
        ids, id_offsets = np.empty(len(data), np.int32), np.zeros_like(offsets)
        _segment(self, data, offsets, exact, np.zeros(len(data) + 1, np.bool_), ids, id_offsets)
        return ids[: id_offsets[-1]], id_offsets


@inline
def _slot(table: Longs, hashed: int, key: int) -> np.uint64:
    """Where `key` is, or the empty slot where it would go."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(hashed >> 32) & mask
    while table[slot] >> _BITS != key and table[slot]:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def _sieve_bit(key: int) -> int:
    return (key * _ODD) >> (64 - _SIEVE_BITS) & (1 << _SIEVE_BITS) - 1


@inline
def _longest(trie: Longs, data: Bytes, start: int, end: int) -> int:
    node: Any = len(trie)
    best, hashed = _NONE, 0
    for position in range(start, end):
        byte = data[np.uint64(position)]
        hashed = (hashed + byte + 1) * _ODD
        node = np.int64(_slot(trie, hashed, (node + 1) << 8 | byte))
        entry = trie[np.uint64(node)]
        if not entry:
            break
        best = (entry & _ID) - 1 if entry & _ID else best
    return best


@inline
def _agree(merged: Longs, sieve: Longs, pieces: Ints, first_merge: int, left: Any, right: Any) -> bool:
    """Undo the two pieces' merges, youngest first: no merge across their border may have been due earlier."""
    limit = _ID
    while True:
        key = left << _BITS | right
        bit = _sieve_bit(key)
        if sieve[np.uint64(bit >> 6)] >> (bit & 63) & 1 and 0 < merged[_slot(merged, key * _ODD, key)] & _ID <= limit:
            return False
        if max(left, right) < first_merge:
            return True
        # Both parts are loaded, so that the choice needs no branch.
        inner_left, inner_right = pieces[np.uint64(left), _RIGHT], pieces[np.uint64(right), _LEFT]
        limit, undo_left = max(left, right + 1), -np.int64(left > right)
        left, right = left + (inner_left - left & undo_left), right + (inner_right - right & ~undo_left)


@bare_kernel
def _fill(segmenter: Segmenter, data: Bytes, offsets: Longs, matched: Flags) -> None:
    trie, merged, sieve, pieces, _, first_merge = segmenter
    for piece in range(len(pieces)):
        if matched[piece]:
            node: Any = len(trie)
            hashed = 0
            for position in range(offsets[piece], offsets[piece + 1]):
                hashed, key = (hashed + data[position] + 1) * _ODD, (node + 1) << 8 | data[position]
                node = np.int64(_slot(trie, hashed, key))
                trie[node] |= key << _BITS
            trie[node] |= piece + 1
    for piece in range(first_merge, len(pieces)):
        pieces[piece, _SHORTER] = _longest(trie, data, offsets[piece], offsets[piece + 1] - 1)
        key = np.int64(pieces[piece, _LEFT]) << _BITS | pieces[piece, _RIGHT]
        merged[_slot(merged, key * _ODD, key)] = key << _BITS | piece + 1
        sieve[_sieve_bit(key) >> 6] |= 1 << (_sieve_bit(key) & 63)


@bare_kernel
def _segment(
    segmenter: Segmenter, data: Bytes, offsets: Longs, exact: bool, dead: Flags, ids: Ints, ends: Longs
) -> None:
    trie, merged, sieve, pieces, fallback, first_merge = segmenter
    filled = 0
    for word in range(len(offsets) - 1):
        position, end, floor = offsets[word], offsets[word + 1], filled
        while position < end:
            piece = _longest(trie, data, position, end)
            if piece == _NONE:
                ids[filled] = fallback[data[position]]
                position, filled, floor = position + 1, filled + 1, filled + 1
                continue
            while exact and (
                dead[position + pieces[piece, _LENGTH]]
                or (filled > floor and not _agree(merged, sieve, pieces, first_merge, np.int64(ids[filled - 1]), piece))
            ):
                while pieces[piece, _SHORTER] == _NONE and filled > floor:
                    dead[position] = True
                    filled -= 1
                    piece = ids[filled]
                    position -= pieces[piece, _LENGTH]
                if pieces[piece, _SHORTER] == _NONE:  # Only merges that no training gave can lead here.
                    break
                piece = pieces[piece, _SHORTER]
            ids[filled] = piece
            filled += 1
            position += pieces[piece, _LENGTH]
        ends[word + 1] = filled
