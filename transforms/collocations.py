"""Token blocks to ranked two-word phrases."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa

from corpusmill.core.artifact.parts import Part
from corpusmill.core.collocations.scores import best_phrases, score_phrases
from corpusmill.core.errors import InputError
from corpusmill.core.pmi.cells import Cells
from corpusmill.core.pmi.counting import Window
from corpusmill.core.scratch import Parcel
from corpusmill.transforms.plumbing import Gather
from corpusmill.transforms.pmi import CountPairs, KeepFrequent
from corpusmill.transforms.workspace import Workspace


class RankCollocations(beam.PTransform):
    """`TokenBlock`s to the `Part` of the table `phrases`, best first, and dicts of figures."""

    def __init__(self, *, score: str = "llr", min_count: int = 5, top: int = 1_000_000, size: int = 0) -> None:
        super().__init__()
        self._score, self._min_count, self._top, self._size = score, min_count, top, size

    def expand(self, blocks: Any) -> Any:
        score, min_count, top, scratch = self._score, self._min_count, self._top, Workspace.of(blocks).scratch

        def finish(key: int, cells: Cells, layout: Parcel) -> Iterator[Any]:
            if phrases := score_phrases(cells, layout.shared(), min_count):
                yield from (scratch.stow(phrases), {"candidates": len(phrases)})

        def rank(values: list[Any]) -> Iterator[Any]:
            held: list[pa.Table] = []
            for parcel in (value for value in values if isinstance(value, Parcel)):
                held.append(parcel.open())
                if sum(map(len, held)) > 2 * top:
                    held = [best_phrases(pa.concat_tables(held), score, top)]
            if not held:
                raise InputError(f"No two words occur side by side {min_count} times. Lower --min-count.")
            best = best_phrases(pa.concat_tables(held), score, top)
            yield from (value for value in values if isinstance(value, dict))
            yield from (Part("phrases", 0, best), {"phrases": len(best)})

        # A pair is no more frequent than its words, so leaving gaps for the rare ones loses nothing.
        kept = blocks | KeepFrequent(min_count, gaps=True, size=self._size)
        return kept | CountPairs(Window({1: 1}), finish, lambda _: [], size=self._size) | "rank" >> Gather(rank)
