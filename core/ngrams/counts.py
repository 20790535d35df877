"""The `ngrams` artifact: looking counts up, and reading them back as input to another job."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Ints, Longs, look_up, numbers, whole
from corpusmill.core.artifact.loaded import Artifact, read_part
from corpusmill.core.artifact.manifest import Manifest
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.text.blocks import Documents, Tokens
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.text.vocabulary import UNKNOWN, Vocabulary

_CACHED_PARTS = 128


class CountedBlock(NamedTuple):
    """Stands in for a `TokenBlock`. Each "sentence" is an n-gram of one `order`, which occurred `counts` times."""

    index: int  # type: ignore[assignment]
    tokens: Tokens
    documents: Documents
    order: int
    counts: Longs

    def columns(self, ids: Ints) -> Ints:
        """The ids of its tokens, with shape (order, n-grams)."""
        return ids.reshape(self.order, -1)


def word_counts(block: Any) -> Longs:
    """What a `TokenBlock` or a `CountedBlock` adds to the count of each of its words."""
    if not isinstance(block, CountedBlock):
        counts: Longs = block.tokens.counts()
    else:
        counts = np.zeros(len(block.tokens.words), np.int64)
        if block.order == 1:
            counts[block.tokens.ids] = block.counts
    return counts


class NgramCounts(Artifact):
    def __init__(self, path: str, manifest: Manifest) -> None:
        super().__init__(path, manifest)
        self.order: int = len(self.summary["ngrams"])
        self._sorted_part = functools.lru_cache(_CACHED_PARTS)(self._read_sorted_part)

    def count(self, ngram: str | Sequence[str]) -> int:
        """How often an n-gram occurred: a sequence of tokens, or a string to tokenise as the corpus was."""
        words = self.tokenize([ngram]).to_lists()[0].values if isinstance(ngram, str) else pa.array(ngram, pa.string())
        if not 1 <= len(words) <= self.order:
            raise UsageError(f"{ngram!r} has {len(words)} tokens. Give from 1 to {self.order}.")
        ids = self._vocabulary.index.find(words).tolist()
        if min(ids) < 0 or len(ids) == 1:
            return 0 if min(ids) < 0 else int(self._vocabulary.counts[ids[0]])
        columns, counts = self._sorted_part(len(ids), self._partitions.home(ids[0], ids[1]))
        start, end = 0, len(counts)
        for column, word in zip(columns, ids, strict=True):
            start, end = start + np.searchsorted(column[start:end], np.array([word, word + 1], np.int32))
        return int(counts[start:end].sum())

    def top(self, order: int, limit: int = 10) -> pa.Table:
        """The most frequent n-grams of one order."""
        keys = [("count", "descending"), *((f"w{place}", "ascending") for place in range(1, order + 1))]
        best, floor = None, 0
        for path in self.files(f"ngrams_{order}"):
            counts = numbers(read_part(path, ["count"])["count"])
            if best is None or counts.max(initial=0) >= floor:
                floor = max(floor, int(np.sort(counts)[-limit]) if len(counts) >= limit else 0)
                rows = read_part(path).filter(pc.field("count") >= floor)
                best = (rows if best is None else pa.concat_tables([best, rows])).sort_by(keys)[:limit]
        return best

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        return {f"most frequent {order}-grams": self.top(order, limit) for order in range(1, self.order + 1)}

    def require_complete(self, order: int) -> None:
        """Refuse counts that other counts cannot be derived from or added to."""
        if self.details["pruned"]:
            raise InputError(f"{self.path} was cut by min_count or max_vocab. Count again without them, and cut last.")
        if self.order < order:
            raise UsageError(f"{self.path} has n-grams up to order {self.order}. Count again with --order {order}.")

    def blocks(self, order: int) -> Iterator[tuple[int, str]]:
        """The order and path of each part, up to `order`, that `read_counted` can read."""
        for size in range(1, order + 1):
            files = self.manifest.tables[f"ngrams_{size}"].files
            yield from ((size, f"{self.path}/{file.path}") for file in files if file.rows)

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        table = self.table("ngrams_1")
        words = whole(table["w1"]).cast(pa.large_string())
        return Vocabulary(words, numbers(table["count"]), pc.index(words, UNKNOWN).as_py())

    @functools.cached_property
    def _partitions(self) -> Partitions:
        return Partitions(np.array(self.details["partitions"]), len(self._vocabulary))

    def _read_sorted_part(self, order: int, partition: int) -> tuple[Ints, Longs]:
        files = self.manifest.tables[f"ngrams_{order}"].files
        file = next((file for file in files if f"/part-{partition:06d}-" in file.path and file.rows), None)
        if file is None:
            return np.zeros((order, 0), np.int32), np.zeros(0, np.int64)
        block = read_counted(0, order, f"{self.path}/{file.path}")
        return block.columns(self._vocabulary.encode(block.tokens)), block.counts


def read_counted(index: int, order: int, path: str) -> CountedBlock:
    names = [f"w{place}" for place in range(1, order + 1)]
    table = read_part(path, dictionaries=names)
    chunks = [chunk for name in names for chunk in table[name].chunks]
    merged = WordIndex(pa.concat_arrays([chunk.dictionary for chunk in chunks]))
    ids, first = [], 0
    for chunk in chunks:
        ids.append(look_up(merged.ids[first:], numbers(chunk.indices)))
        first += len(chunk.dictionary)
    tokens = Tokens(merged.words(), np.concatenate(ids), np.zeros(1, np.int64))
    return CountedBlock(index, tokens, Documents.named(merged.words()[:0]), order, numbers(table["count"]))
