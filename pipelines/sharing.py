"""Reading and tokenising a corpus once for all the steps of a job file.

The first step to make a corpus's blocks also leaves them in scratch. Later steps get those very blocks, so their
tables are the same as if each had run alone.
"""

import contextlib
import contextvars
from collections.abc import Callable, Collection, Iterator
from typing import Any, Self

from corpusmill.core import storage
from corpusmill.core.scratch import Parcel, Scratch, claim_scratch

Blocks = tuple[Any, int]
"""A PCollection of blocks, and about the corpus's size in bytes."""

_current: contextvars.ContextVar["SharedBlocks | None"] = contextvars.ContextVar("shared_blocks", default=None)


def share(level: str, recipe: Any, pipeline: Any, make: Callable[[], Blocks]) -> Blocks:
    """`make()`, or what an earlier step made from the same `recipe`."""
    shared = _current.get()
    return shared.blocks(level, repr(recipe), pipeline, make) if shared else make()


class SharedBlocks:
    def __enter__(self) -> Self:
        self._scratch: Scratch | None = None
        self._kept: dict[tuple[str, str], tuple[str, int]] = {}
        return self

    def __exit__(self, *error: object) -> None:
        if self._scratch:
            self._release()

    @contextlib.contextmanager
    def step(self, levels: Collection[str]) -> Iterator[None]:
        """Run a step, and keep the blocks that it makes at these levels."""
        self._levels, self._being_kept = levels, dict[tuple[str, str], tuple[str, int]]()
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
        self._kept |= self._being_kept

    def blocks(self, level: str, recipe: str, pipeline: Any, make: Callable[[], Blocks]) -> Blocks:
        from apache_beam.options.pipeline_options import GoogleCloudOptions

        from corpusmill.transforms.plumbing import Fan, Process

        if (level, recipe) in self._kept:
            folder, size = self._kept[level, recipe]
            parcels = pipeline | "reread" >> Fan(lambda _: _parcels(folder), size=size)
            return parcels | "reopen" >> Process(lambda parcel: [parcel.open()]), size
        blocks, size = make()
        if level not in self._levels:
            return blocks, size
        if not self._scratch:
            root = pipeline.options.view_as(GoogleCloudOptions).temp_location
            self._scratch, self._release = claim_scratch(root, self)
        storage.make_folder(folder := self._scratch.new_file())
        self._being_kept[level, recipe] = folder, size
        return blocks | f"keep {level}" >> Process(lambda block: _keep(folder, block)), size


def _keep(folder: str, block: Any) -> Iterator[Any]:
    from corpusmill.core.packing import pack

    storage.write_file(f"{folder}/{block.index:012d}.block", pack(block))
    yield block


def _parcels(folder: str) -> list[Parcel]:
    return [Parcel(info.path, 0, info.size) for info in storage.find(folder) if info.path.endswith(".block")]
