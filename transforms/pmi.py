"""Token blocks, or earlier counts, to the tables of a `pmi` artifact."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import apache_beam as beam
import numpy as np

from corpusmill.core.arrays import arrow
from corpusmill.core.artifact.parts import Part
from corpusmill.core.errors import InputError
from corpusmill.core.pmi.association import Weigher, pair_rows
from corpusmill.core.pmi.cells import Cells, add_cells
from corpusmill.core.pmi.counting import Context, KeptBlock, WholeDocument, Window, frequent_words
from corpusmill.core.pmi.layout import Layout, Rows
from corpusmill.core.pmi.merging import common_pairing, joint_vocabulary
from corpusmill.core.pmi.settings import Association, Pairing
from corpusmill.core.scratch import Parcel, load_once
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts
from corpusmill.transforms.plumbing import Exchange, Fan, Process
from corpusmill.transforms.text import Census, Planned, TakeCensus
from corpusmill.transforms.workspace import Workspace

if TYPE_CHECKING:
    from corpusmill.core.pmi.model import TermTermMatrix

Finish = Callable[[int, Cells, Parcel], Iterable[Any]]
"""Takes a partition's key, its summed cells and the parcel of the `Layout`."""


class KeepFrequent(beam.PTransform):
    """`TokenBlock`s to `KeptBlock`s."""

    def __init__(self, min_count: int, max_vocab: int | None = None, *, gaps: bool, size: int = 0) -> None:
        super().__init__()
        self._min_count, self._max_vocab, self._gaps, self._size = min_count, max_vocab, gaps, size

    def expand(self, blocks: Any) -> Any:
        min_count, max_vocab, gaps = self._min_count, self._max_vocab, self._gaps
        if min_count == 1 and not max_vocab:
            return blocks | Process(lambda block: [KeptBlock.of(block, block.tokens.counts() > 0, gaps=True)])

        def plan(census: Census) -> Vocabulary:
            kept = frequent_words(census.ranked, min_count, max_vocab)
            return Vocabulary(kept.words, kept.counts[:, 0])

        def keep(planned: Planned) -> Iterator[KeptBlock]:
            yield KeptBlock.of(planned.block, planned.plan.find(planned.block.tokens.words) >= 0, gaps=gaps)

        return blocks | TakeCensus(plan, size=self._size) | Process(keep)


class SumRows(beam.PTransform):
    """Add up what `share(element)` gives: the `Layout`'s parcel, `Rows`, and other outputs, which are passed on."""

    def __init__(self, share: Callable[[Any], tuple[Parcel, Rows, list[Any]]], finish: Finish) -> None:
        super().__init__()
        self._share, self._finish = share, finish

    def expand(self, elements: Any) -> Any:
        share, finish = self._share, self._finish

        def scatter(element: Any) -> Iterator[tuple[int, Any]]:
            layout, rows, others = share(element)
            yield -1, others
            yield from ((key, (layout, cells)) for key, cells in layout.shared().scatter(rows))

        def gather(key: int, values: list[Any]) -> Iterable[Any]:
            if key < 0:
                return [other for others in values for other in others]
            layout = values[0][0]
            cells = add_cells([piece for _, piece in values], len(layout.shared().vocabulary))
            values.clear()
            return finish(key, cells, layout)

        return elements | "add up pairs" >> Exchange(scatter, gather)


class CountPairs(beam.PTransform):
    """`KeptBlock`s to what `finish` makes of each partition, what `describe` makes of the `Layout`, and figures."""

    def __init__(
        self, context: Context, finish: Finish, describe: Callable[[Layout], list[Any]], *, size: int = 0
    ) -> None:
        super().__init__()
        self._context, self._finish, self._describe, self._size = context, finish, describe, size

    def expand(self, blocks: Any) -> Any:
        workspace, context, describe = Workspace.of(blocks), self._context, self._describe

        def plan(census: Census) -> Parcel:
            return workspace.scratch.stow(Layout.plan(census.ranked, census.tokens, workspace.partition_rows))

        def share(planned: Planned) -> tuple[Parcel, Rows, list[Any]]:
            layout, block = planned.plan.shared(), planned.block
            rows = context.rows(block, layout.vocabulary.find(block.tokens.words))
            return planned.plan, rows, [block.figures, *(describe(layout) if planned.first else ())]

        return blocks | TakeCensus(plan, tally=context.tally, size=self._size) | SumRows(share, self._finish)


class CountCooccurrences(beam.PTransform):
    """`TokenBlock`s to the `Part`s of the tables `pairs` and `vocabulary`, and dicts of figures."""

    def __init__(
        self, pairing: Pairing | None = None, association: Association | None = None, *, size: int = 0
    ) -> None:
        super().__init__()
        self._pairing, self._association, self._size = pairing or Pairing(), association or Association(), size

    def expand(self, blocks: Any) -> Any:
        pairing, size = self._pairing, self._size
        context: Context = WholeDocument() if pairing.context == "document" else Window(pairing.steps())
        finish = functools.partial(_weigh, self._association, pairing.unit)
        return (
            blocks
            | KeepFrequent(pairing.min_count, pairing.max_vocab, gaps=pairing.rare == "gap", size=size)
            | CountPairs(context, finish, functools.partial(_describe, pairing.unit), size=size)
        )


class MergeCooccurrences(beam.PTransform):
    """Like `CountCooccurrences`, from `pmi` artifacts that were counted alike and not pruned.

    Words that `min_count` or `max_vocab` leave out now leave gaps, since the windows are already counted.
    """

    def __init__(
        self,
        artifacts: Sequence["TermTermMatrix"],
        association: Association | None = None,
        *,
        min_count: int = 1,
        max_vocab: int | None = None,
    ) -> None:
        super().__init__()
        self._artifacts, self._unit = list(artifacts), common_pairing(artifacts).unit
        self._association, self._min_count, self._max_vocab = association or Association(), min_count, max_vocab

    def expand(self, begin: Any) -> Any:
        workspace, artifacts, unit = Workspace.of(begin), self._artifacts, self._unit
        scratch, min_count, max_vocab = workspace.scratch, self._min_count, self._max_vocab
        figures = {key: sum(one.summary[key] for one in artifacts) for key in ("documents", "sentences", "tokens")}
        files = [(number, part) for number, one in enumerate(artifacts) for part in range(len(one.files("pairs")))]

        def join_words(_: Any) -> Iterator[Any]:
            parcel = scratch.stow(joint_vocabulary(artifacts, min_count, max_vocab))
            return ((parcel, file) for file in files)

        def read(vocabulary: Vocabulary, file: tuple[int, int]) -> Cells:
            return artifacts[file[0]].cells(file[1], vocabulary)

        def total(task: tuple[Parcel, tuple[int, int]]) -> Iterator[Any]:
            cells = read(task[0].shared(), task[1])
            yield task[0], scratch.stow((cells.rows, np.stack([cells.row_sums(), np.diff(cells.offsets)], axis=1)))

        def plan(totals: list[tuple[Parcel, Parcel]]) -> Iterator[Any]:
            vocabulary = totals[0][0].shared()
            tallies = np.pad(vocabulary.counts[:, None], ((0, 0), (0, 2)))
            for rows, sums in (parcel.open() for _, parcel in totals):
                tallies[rows, 1:] += sums
            layout = Layout.plan(WordCounts(vocabulary.words, tallies), figures["tokens"], workspace.partition_rows)
            parcel = scratch.stow(layout)
            return ((parcel, file) for file in files)

        def share(task: tuple[Parcel, tuple[int, int]]) -> tuple[Parcel, Rows, list[Any]]:
            layout, file = task[0].shared(), task[1]
            cells = read(layout.vocabulary, file)
            return task[0], Rows(cells.rows, cells.between), [figures, *_describe(unit, layout)] * (file == files[0])

        finish = functools.partial(_weigh, self._association, unit)
        return begin | "total" >> Fan(join_words) | Process(total) | "read" >> Fan(plan) | SumRows(share, finish)


def _describe(unit: int, layout: Layout) -> list[Any]:
    if not layout.totals.any():
        raise InputError("No two words occur together. Lower --min-count, or check the format and the tokeniser.")
    vocabulary = layout.vocabulary
    table = vocabulary.table().append_column("total", arrow(layout.totals if unit == 1 else layout.totals / unit))
    return [Part("vocabulary", 0, table), {"kept_tokens": int(vocabulary.counts.sum()), "vocabulary": len(vocabulary)}]


def _weigh(settings: Association, unit: int, key: int, cells: Cells, parcel: Parcel) -> Iterator[Any]:
    layout, found = parcel.shared(), len(cells.columns)
    weigher = load_once((parcel, settings), lambda: Weigher(layout.totals, layout.totals, settings))
    if settings.min_pair_count > 1:
        cells = cells.where(cells.counts >= settings.min_pair_count * unit)
    rows = pair_rows(cells, layout.vocabulary.words, unit, settings.measure, weigher.weigh(cells))
    yield Part("pairs", key, rows, "none", packed=("count",) if unit == 1 else (), has_nulls=False)
    yield {"nonzeros": len(rows), "rare_pairs": found - len(rows)}
