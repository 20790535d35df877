"""A partition's records as the tables `ngrams_2` to `ngrams_N`, sorted by word ids, so frequent words first."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Ints, Longs, arrow, look_up
from corpusmill.core.artifact.parts import Part
from corpusmill.core.jit import kernel
from corpusmill.core.ngrams.records import Records
from corpusmill.core.ngrams.trie import all_rows


def count_records(records: Records, min_count: int = 1) -> Iterator[tuple[list[Ints], Longs]]:
    """For each order from 2 up, the columns of the distinct n-grams and their counts."""
    level = all_rows(records.size).refine(records.columns[0])
    columns = [level.words]
    for column in records.columns[1:]:
        level = level.refine(column)
        columns, counts = (
            [*(look_up(earlier, level.parents) for earlier in columns), level.words],
            level.totals(records.weights),
        )
        if min_count > 1:
            kept = np.flatnonzero(counts >= min_count)
            yield [earlier[kept] for earlier in columns], counts[kept]
        else:
            yield columns, counts


def ngram_part(index: int, columns: list[pa.Array], counts: Longs) -> Part:
    named = {f"w{place}": column for place, column in enumerate(columns, 1)}
    return Part(
        f"ngrams_{len(columns)}", index, pa.table({**named, "count": arrow(counts)}), packed=("count",), has_nulls=False
    )


def empty_part(order: int) -> Part:
    """For a table without rows, so that it still has a file and a schema."""
    return ngram_part(0, [pa.array([], pa.string())] * order, np.zeros(0, np.int64))


def word_column(ids: Ints, words: pa.Array) -> pa.DictionaryArray:
    """`words[ids]`, with a dictionary of only the words that are used, which Parquet stores as it is."""
    numbers, indices = np.zeros(len(words), np.int32), np.empty_like(ids)
    used = np.empty(min(len(ids), len(words)) + 1, np.int32)
    count = _renumber(ids, numbers, used, indices)
    return pa.DictionaryArray.from_arrays(arrow(indices), words.take(arrow(used[:count])), safe=False)


@kernel
def _renumber(ids: Ints, numbers: Ints, used: Ints, indices: Ints) -> int:
    for word in ids:
        numbers[np.uint32(word)] = 1
    count = 0
    for word in range(len(numbers)):
        is_used = numbers[word]
        used[np.uint64(count)], numbers[word] = word, count
        count += is_used
    for index in range(len(ids)):
        indices[index] = numbers[np.uint32(ids[index])]
    return count
