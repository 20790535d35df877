"""What all the steps of one pipeline share: its scratch folder, and how big its pieces of work are."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from apache_beam.options.pipeline_options import (
    DirectOptions,
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
    WorkerOptions,
)

from corpusmill.core.machine import usable_cores
from corpusmill.core.scratch import Scratch, claim_scratch

_CLUSTER_WORKERS = 8


class WorkOptions(PipelineOptions):
    """How work is sized and placed. These never change the result."""

    @classmethod
    def _add_argparse_args(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--block_bytes", type=int, help="Bytes of text in one block.")
        parser.add_argument("--partition_rows", type=int, help="Rows that one worker sorts at a time.")
        parser.add_argument("--shared_filesystem", action="store_true", help="Workers see this machine's folders.")


class Options(PipelineOptions):
    """Beam's options. Beam asks for views of them at every step of a graph, and would parse the flags for each."""

    def view_as(self, cls: Any) -> Any:
        views = self.__dict__.setdefault("_views", {})
        if cls not in views:
            views[cls] = super().view_as(cls)
        return views[cls]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_views"}


@dataclass(frozen=True)
class Workspace:
    scratch: Scratch
    runner: str
    """`direct`, `dask`, `dataflow` and so on."""
    workers: int
    fixed_block_bytes: int | None
    fixed_partition_rows: int | None

    @staticmethod
    def of(value: Any) -> "Workspace":
        """The workspace of a pipeline, or of a PCollection's."""
        pipeline = getattr(value, "pipeline", value)
        if not hasattr(pipeline, "corpusmill"):
            options, sizes = pipeline.options, pipeline.options.view_as(WorkOptions)
            scratch, release = claim_scratch(options.view_as(GoogleCloudOptions).temp_location, pipeline)
            runner = runner_name(options)
            if runner == "direct":
                direct = options.view_as(DirectOptions)
                workers = direct.direct_num_workers or usable_cores()
                scratch = replace(scratch, read_once=not direct.direct_runner_bundle_repeat)
            else:
                workers = options.view_as(WorkerOptions).num_workers or _CLUSTER_WORKERS
            workspace = Workspace(scratch, runner, workers, sizes.block_bytes, sizes.partition_rows)
            pipeline.corpusmill = workspace, release
        found: Workspace = pipeline.corpusmill[0]
        return found

    @staticmethod
    def release(pipeline: Any) -> None:
        """Remove the scratch folder now, rather than when the pipeline is collected."""
        release: Callable[[], None] = pipeline.corpusmill[1]
        release()

    @staticmethod
    def keep(pipeline: Any) -> None:
        """Leave the scratch folder, for a pipeline that will run when this process has ended."""
        pipeline.corpusmill[1].detach()

    def block_bytes(self, corpus_bytes: int, *, smallest: int = 1 << 18, largest: int = 1 << 23) -> int:
        """A size that gives every worker the same number of blocks, and several if the corpus allows."""
        rounds = max(2, -(-corpus_bytes // (largest * self.workers)))
        return self.fixed_block_bytes or max(smallest, -(-corpus_bytes // (rounds * self.workers)))

    def partition_rows(self, rows: int) -> int:
        """Small partitions sort within the cache. They grow with the input, as blocks x partitions pieces are made."""
        return self.fixed_partition_rows or min(max(1 << 20, int((rows << 15) ** 0.5)), 1 << 23)


def runner_name(options: PipelineOptions) -> str:
    name = (options.view_as(StandardOptions).runner or "direct").rpartition(".")[2].lower().removesuffix("runner")
    return "direct" if name in ("fnapi", "switchingdirect", "bundlebaseddirect") else name
