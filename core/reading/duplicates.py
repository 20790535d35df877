"""Exact de-duplication, by a 128-bit hash of each text. The copy that is kept is the first by file name and line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.core.arrays import Longs, offsets_of
from corpusmill.core.reading.documents import Records


class Digests(NamedTuple):
    """Some documents of one block. A row of `entries` is a hash's two halves, file, line and place in the block."""

    block: int
    files: list[str]
    entries: Longs


def deal_digests(block: int, records: Sequence[Records], partitions: int) -> Iterator[tuple[int, Digests]]:
    texts = (text for some in records for text in some.texts.cast(pa.large_binary()).to_pylist())
    hashes = np.frombuffer(b"".join(map(xxhash.xxh3_128_digest, texts)), np.int64).reshape(-1, 2)
    owners, lines = np.concatenate([some.owners for some in records]), np.concatenate([some.lines for some in records])
    entries = np.column_stack([hashes, owners, lines, np.arange(len(hashes))])
    keys, files = (entries[:, 0] % partitions).astype(np.uint16), records[0].files.to_pylist()
    groups = np.split(entries[np.argsort(keys, kind="stable")], np.cumsum(np.bincount(keys))[:-1])
    return ((key, Digests(block, files, group)) for key, group in enumerate(groups) if len(group))


def find_copies(digests: Sequence[Digests]) -> Iterator[tuple[int, Longs]]:
    """Each block that holds later copies, and their places in it."""
    ranks = {name: rank for rank, name in enumerate(sorted({name for some in digests for name in some.files}))}
    files = np.concatenate([np.array([ranks[name] for name in some.files])[some.entries[:, 2]] for some in digests])
    high, low, _, lines, _ = np.concatenate([some.entries for some in digests]).T
    order = np.argsort(high)
    tied = high[order[1:]] == high[order[:-1]]
    order = order[np.append(tied, False) | np.append(False, tied)]
    order = order[np.lexsort((lines[order], files[order], low[order], high[order]))]
    is_copy = np.zeros(len(high), np.bool_)
    is_copy[order[1:]] = (high[order[1:]] == high[order[:-1]]) & (low[order[1:]] == low[order[:-1]])
    shares = np.split(is_copy, np.cumsum([len(some.entries) for some in digests])[:-1])
    return ((some.block, some.entries[share, 4]) for some, share in zip(digests, shares, strict=True) if share.any())


def without_copies(records: Sequence[Records], places: Sequence[Longs]) -> list[Records]:
    offsets = offsets_of(np.array([len(some.texts) for some in records]))
    wanted = np.ones(offsets[-1], np.bool_)
    for some in places:
        wanted[some] = False
    return [some.keep(share) for some, share in zip(records, np.split(wanted, offsets[1:-1]), strict=True)]
