"""The end of every pipeline: parts become files, and one step commits them."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import apache_beam as beam

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import Manifest
from corpusmill.core.artifact.parts import Part
from corpusmill.core.artifact.sink import Sink
from corpusmill.core.reading.ledger import settle
from corpusmill.transforms.plumbing import Gather, Process
from corpusmill.transforms.workspace import Workspace

Value = TypeVar("Value")


class Results:
    """What a pipeline gave, for the function that sums it up. That may also write last tables and set `details`."""

    def __init__(self, values: list[Any], sink: Sink) -> None:
        self.values, self.write, self._sink = values, sink.write, sink
        self.details: dict[str, Any] = {}

    def of(self, kind: type[Value]) -> list[Value]:
        return [value for value in self.values if isinstance(value, kind)]

    def rows(self, table: str) -> int:
        tables = self._sink.tables()
        return tables[table].rows if table in tables else 0

    def totals(self) -> dict[str, Any]:
        """The sum, key by key, of the values that are dicts. Integers only add up the same in any order."""
        totals: dict[str, Any] = {}
        for counts in self.of(dict):
            for key, value in counts.items():
                totals[key] = totals[key] + value if key in totals else value
        return totals


class WriteArtifact(beam.PTransform):
    """Write each `Part` of one or several PCollections, and commit. The other elements go to `summarize`.

    `target` is a folder, or a job's `Sink`. This must be the pipeline's only leaf.
    """

    def __init__(
        self,
        target: str | Sink,
        summarize: Callable[[Results], dict[str, Any]] = Results.totals,
        *,
        kind: str = "tables",
    ) -> None:
        super().__init__()
        self._target, self._summarize, self._kind = target, summarize, kind

    def expand(self, elements: Any) -> Any:
        sources, summarize = elements if isinstance(elements, tuple | list) else (elements,), self._summarize
        scratch, target = Workspace.of(sources[0]).scratch, self._target
        sink = (
            target if isinstance(target, Sink) else Sink(storage.absolute(target), Manifest(kind=self._kind), scratch)
        )

        def write(element: Any) -> Iterator[Any]:
            if isinstance(element, Part):
                sink.write(element)
            else:
                yield element

        def commit(values: list[Any]) -> Iterator[None]:
            if sink.result() is None:
                results = Results(values, sink)
                left_out = settle(scratch, sink.write)
                sink.commit(summarize(results) | left_out, results.details)
            yield None

        rest = tuple(source | f"write {number}" >> Process(write) for number, source in enumerate(sources))
        return rest | "commit" >> Gather(commit)
