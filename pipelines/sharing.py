"""Reading and tokenising a corpus once for all the steps of a job file.

The first step to make a corpus's blocks also leaves them in scratch, with its reader's notes of what it left out. Later
steps get those very blocks and notes, so their tables are the same as if each had run alone.
"""

import contextlib
import contextvars
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, Self

from corpusmill.core import storage
from corpusmill.core.scratch import Parcel, Scratch, claim_scratch

Blocks = tuple[Any, int]
"""A PCollection of blocks, and about the corpus's size in bytes."""

_current: contextvars.ContextVar["SharedBlocks | None"] = contextvars.ContextVar("shared_blocks", default=None)


class Recipe(NamedTuple):
    level: str
    """`text` or `tokens`."""
    inputs: list[str]
    settings: Any
    """All else that decides the blocks' content."""


class _Kept(NamedTuple):
    recipe: Recipe
    folder: Scratch
    size: int
    block_bytes: int


def share(recipe: Recipe, block_limits: dict[str, int], pipeline: Any, make: Callable[[], Blocks]) -> Blocks:
    """`make()`, or what an earlier step made from the same recipe, if its blocks are small enough."""
    shared = _current.get()
    return shared.blocks(recipe, block_limits, pipeline, make) if shared else make()


def confirm_kept(scratch: Scratch) -> None:
    """The pipeline that has this scratch folder has run, so the blocks that it kept are complete."""
    if shared := _current.get():
        shared.confirm(scratch)


class SharedBlocks:
    def __enter__(self) -> Self:
        self._scratch: Scratch | None = None
        self._kept: list[_Kept] = []
        return self

    def __exit__(self, *error: object) -> None:
        if self._scratch:
            self._release()

    @contextlib.contextmanager
    def step(self, levels: Collection[str]) -> Iterator[None]:
        """Run a step, and keep the blocks that it makes at these levels."""
        self._levels, self._being_kept = levels, list[_Kept]()
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def blocks(self, recipe: Recipe, block_limits: dict[str, int], pipeline: Any, make: Callable[[], Blocks]) -> Blocks:
        from apache_beam.options.pipeline_options import GoogleCloudOptions

        from corpusmill.core.reading.ledger import copy_notes
        from corpusmill.transforms.plumbing import Fan, Process
        from corpusmill.transforms.workspace import Workspace

        workspace = Workspace.of(pipeline)
        for kept in self._kept:
            if kept.recipe == recipe and kept.block_bytes <= workspace.block_bytes(kept.size, **block_limits):
                copy_notes(kept.folder, workspace.scratch, recipe.inputs)
                parcels = pipeline | "reread" >> Fan(_parcels_in(kept.folder), size=kept.size)
                return parcels | "reopen" >> Process(lambda parcel: [parcel.open()]), kept.size
        blocks, size = make()
        if recipe.level not in self._levels:
            return blocks, size
        if not self._scratch:
            root = pipeline.options.view_as(GoogleCloudOptions).temp_location
            self._scratch, self._release = claim_scratch(root, self)
        folder = Scratch(self._scratch.new_file())
        storage.make_folder(folder.path)
        self._being_kept.append(_Kept(recipe, folder, size, workspace.block_bytes(size, **block_limits)))
        return blocks | f"keep {recipe.level}" >> Process(lambda block: _keep(folder, block)), size

    def confirm(self, scratch: Scratch) -> None:
        from corpusmill.core.reading.ledger import copy_notes

        for kept in self._being_kept:
            copy_notes(scratch, kept.folder, kept.recipe.inputs)
        self._kept += self._being_kept


def _keep(folder: Scratch, block: Any) -> Iterator[Any]:
    from corpusmill.core.packing import pack

    storage.write_file(f"{folder.path}/{block.index:012d}.block", pack(block))
    yield block


def _parcels_in(folder: Scratch) -> Callable[[Any], list[Parcel]]:
    return lambda _: [Parcel(one.path, 0, one.size) for one in storage.find(folder.path) if one.path.endswith(".block")]
