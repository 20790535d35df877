"""Scoring text. A small model comes to each block; to a large one's partitions, the blocks send their records."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import numpy as np

from corpusmill.core.artifact.parts import Part
from corpusmill.core.lm.model import LanguageModel
from corpusmill.core.lm.perplexity import DocumentSizes, add_up
from corpusmill.core.text.blocks import TokenBlock
from corpusmill.transforms.plumbing import Exchange, Process
from corpusmill.transforms.workspace import Workspace

_BYTES_PER_PARTITION_ROW = 128
"""A model is small if it takes no more memory than the sorting of a partition may."""
_MOST_SHARDS = 1 << 20


class ScoreText(beam.PTransform):
    """`TokenBlock`s to dicts of totals and, with `rows`, `Part`s of the table `documents`.

    `core.lm.perplexity.summarize` turns the sum of the totals into perplexities. `size` is about the text's bytes.
    """

    def __init__(self, model: LanguageModel, *, rows: bool = True, size: int = 0) -> None:
        super().__init__()
        self._model, self._rows, self._size = model, rows, size

    def expand(self, blocks: Any) -> Any:
        model, wants_rows, workspace = self._model, self._rows, Workspace.of(blocks)
        tokens = self._size // 4
        limit = workspace.partition_rows(tokens)

        def prepare(block: TokenBlock) -> tuple[Any, Any]:
            windows = model.windows(block.tokens)
            return windows, DocumentSizes.of(block.documents, windows, block.tokens.offsets) if wants_rows else None

        def score_block(block: TokenBlock) -> Iterator[Any]:
            windows, sizes = prepare(block)
            scores = model.score_windows(windows)
            yield add_up(scores, windows.words()) | {"documents": block.documents.size}
            if sizes:
                yield Part("documents", block.index, sizes.rows(sizes.owners(), scores))

        def ask(block: TokenBlock) -> Iterator[tuple[int, Any]]:
            windows, sizes = prepare(block)
            owners = sizes.owners() if sizes else None
            yield -1 - block.index, (block.documents.size, sizes)
            for partition, rows, records in model.partitions.route(windows):
                # A partition that the whole text would flood is read by several workers.
                shards = min(
                    1 << (tokens * len(rows) // (len(windows.positions) * 4 * limit)).bit_length(), _MOST_SHARDS
                )
                query = block.index, records.columns, None if owners is None else owners[rows]
                yield partition * _MOST_SHARDS + hash((block.index,)) % shards, query

        def answer(key: int, queries: list[Any]) -> Iterator[list[tuple[int, Any]]]:
            if key < 0:
                yield [(-1, {"documents": queries[0][0]}), (-1 - key, queries[0][1])][: 1 + wants_rows]
                return
            columns = np.concatenate([query[1] for query in queries], axis=1)
            scores = model.score_records(model.read_trie(key // _MOST_SHARDS), columns)
            pieces = np.split(scores, np.cumsum([query[1].shape[1] for query in queries[:-1]], dtype=np.int64))
            replies = [(query[0], (key, query[2], piece)) for query, piece in zip(queries, pieces, strict=True)]
            yield [(-1, add_up(scores, columns[-1])), *(replies if wants_rows else ())]

        def collect(index: int, replies: list[Any]) -> Iterator[Any]:
            if index < 0:
                yield from replies
                return
            (sizes,) = (reply for reply in replies if isinstance(reply, DocumentSizes))
            pieces = [
                (np.zeros(0, np.int32), np.zeros(0, np.float32)),
                *(one[1:] for one in replies if one is not sizes),
            ]
            yield Part("documents", index, sizes.rows(*map(np.concatenate, zip(*pieces, strict=True))))

        if model.size <= limit * _BYTES_PER_PARTITION_ROW:
            return blocks | Process(score_block)
        answers = blocks | "score" >> Exchange(ask, answer)
        if not wants_rows:
            return answers | Process(lambda replies: [replies[0][1]])
        return answers | "write documents" >> Exchange(iter, collect)
