"""The few shapes that every pipeline is made of. They use only what all runners, Dask included, carry out rightly.

Each takes plain functions, which return or yield any number of outputs. Large values may pass from one `Process` to
the next, where runners fuse them, and through `Exchange`. Into `Gather` and `Fan` go only small values and parcels.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.typehints.typehints import AnyTypeConstraint

from corpusmill.core import storage
from corpusmill.core.packing import pack, unpack
from corpusmill.core.scratch import Parcel
from corpusmill.transforms.failures import marking_failures
from corpusmill.transforms.workspace import Workspace

PROGRESS_FILE = "progress"
SHUFFLED_BYTES = 1 << 22
"""On a cluster, an exchanged value up to this size rides the runner's shuffle. A larger one waits in scratch."""


class _Packed(AnyTypeConstraint):
    """Any value, with `_PackedCoder`."""


class _PackedCoder(beam.coders.Coder):
    def encode(self, value: Any) -> bytes:
        return b"".join(pack(value))

    def decode(self, encoded: bytes) -> Any:
        return unpack(encoded)

    def estimate_size(self, value: Any) -> int:
        """Runners sample this between fused steps, where encoding a block only to measure it would be waste."""
        return 1024


beam.coders.registry.register_coder(_Packed, _PackedCoder)
_KEYED = beam.typehints.Tuple[int, _Packed()]


class _Call(beam.DoFn):
    def __init__(self, function: Callable[[Any], Iterable[Any]]) -> None:
        self._function = function

    def __dir__(self) -> list[str]:
        """Beam inspects each listed method for state and timers, many times over. That was 40% of a small job."""
        return ["process"]

    def process(self, element):  # type: ignore[no-untyped-def]
        with marking_failures():
            yield from self._function(element)


class Process(beam.PTransform):
    """`function(element)` for each element."""

    def __init__(self, function: Callable[[Any], Iterable[Any]]) -> None:
        super().__init__()
        self._function = function

    def expand(self, elements: Any) -> Any:
        return elements | "call" >> beam.ParDo(_Call(self._function)).with_output_types(_Packed())


class Exchange(beam.PTransform):
    """`scatter(element)` gives (int key, value) pairs. `gather(key, values)` gets each key's values, in no order.

    Locally the values wait in scratch files and only their places are grouped, since the local runner groups in memory.
    """

    def __init__(
        self, scatter: Callable[[Any], Iterable[tuple[int, Any]]], gather: Callable[[int, list[Any]], Iterable[Any]]
    ) -> None:
        super().__init__()
        self._scatter, self._gather = scatter, gather

    def expand(self, elements: Any) -> Any:
        workspace, scatter, gather, label = Workspace.of(elements), self._scatter, self._gather, _step_name(elements)
        inline_bytes = 512 if workspace.runner in ("direct", "dask") else SHUFFLED_BYTES

        def send(element: Any) -> Iterable[tuple[int, Parcel]]:
            keys: list[int] = []

            def values() -> Iterator[Any]:
                for key, value in scatter(element):
                    keys.append(int(key))
                    yield value

            return zip(keys, workspace.scratch.stow_all(values(), inline_bytes), strict=True)

        def receive(group: tuple[int, Iterable[Parcel]]) -> Iterator[Any]:
            yield from gather(group[0], [parcel.open() for parcel in group[1]])
            _report(workspace, label, 0)

        return _group(elements, send) | "gather" >> Process(receive)


class Gather(beam.PTransform):
    """`function(elements)`, once, with all the elements of one or several PCollections, in no order. Even if none."""

    def __init__(self, function: Callable[[list[Any]], Iterable[Any]]) -> None:
        super().__init__()
        self._function = function

    def expand(self, elements: Any) -> Any:
        sources, function = elements if isinstance(elements, tuple | list) else (elements,), self._function
        # Runners decode and encode again around a Flatten, so the elements pass it as bytes.
        keyed = [
            source | f"key {number}" >> _keyed(lambda element: [(0, [b"".join(pack(element))])])
            for number, source in enumerate(sources)
        ]
        anchor = (
            sources[0].pipeline | "anchor" >> _seeds(Workspace.of(sources[0]), 1) | "key" >> _keyed(lambda _: [(0, [])])
        )
        merged = (*keyed, anchor) | "flatten" >> beam.Flatten().with_output_types(_KEYED)
        groups = merged | "group" >> beam.GroupByKey()
        return groups | "all" >> Process(lambda group: function([unpack(one) for some in group[1] for one in some]))


class Fan(beam.PTransform):
    """A barrier: `plan(elements)` runs once, as in `Gather`, and the tasks it gives are dealt out to all workers.

    Applied to the pipeline itself, it starts one, and `plan` gets no elements. `size` is about the bytes to come.
    """

    def __init__(self, plan: Callable[[list[Any]], Iterable[Any]], *, size: int = 0) -> None:
        super().__init__()
        self._plan, self._size = plan, size

    def expand(self, elements: Any) -> Any:
        workspace = Workspace.of(elements[0] if isinstance(elements, tuple | list) else elements)
        plan, label = self._plan, _step_name(elements)

        def number(values: list[Any]) -> Iterator[tuple[int, Any]]:
            tasks = list(plan(values))
            return ((key, (task, len(tasks))) for key, task in enumerate(tasks))

        def deal(group: tuple[int, Iterable[Any]]) -> Iterator[Any]:
            for task, total in group[1]:
                yield task
                _report(workspace, label, total)

        if isinstance(elements, beam.pvalue.PBegin):
            # Dask keeps as many partitions as the first step has, and holds a partition's elements in memory.
            wanted = max(2, min(workspace.workers, self._size >> 14), self._size >> 26)
            seeds = elements | "start" >> _seeds(workspace, min(wanted, 512))
            groups = _group(seeds, lambda seed: () if seed else number([]))
        else:
            groups = _group(elements | "plan" >> Gather(number), lambda pair: [pair])
        return groups | "deal" >> Process(deal)


def _seeds(workspace: Workspace, partitions: int) -> Any:
    """Elements to start from, of which exactly one is false. Dask has no Impulse."""
    return beam.Create(range(partitions)) if workspace.runner == "dask" else beam.Impulse()


def _keyed(function: Callable[[Any], Iterable[tuple[int, Any]]]) -> Any:
    return beam.ParDo(_Call(function)).with_output_types(_KEYED)


def _group(elements: Any, function: Callable[[Any], Iterable[tuple[int, Any]]]) -> Any:
    return elements | "scatter" >> _keyed(function) | "group" >> beam.GroupByKey()


def _step_name(elements: Any) -> str:
    pipeline = (elements[0] if isinstance(elements, tuple | list) else elements).pipeline
    return str(pipeline.transforms_stack[-1].full_label).rpartition("/")[2]


def _report(workspace: Workspace, label: str, total: int) -> None:
    """Note one finished task of a step, for the driver's progress line."""
    if storage.is_local(workspace.scratch.path):
        with contextlib.suppress(OSError), open(f"{workspace.scratch.path}/{PROGRESS_FILE}", "a") as file:
            file.write(f"{label}\t{total}\n")
