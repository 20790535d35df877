"""Making and running a Beam pipeline, on the runner that Beam's flags name."""

import argparse
import contextlib
import functools
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from corpusmill.core.errors import UsageError
from corpusmill.core.scratch import forget_loaded
from corpusmill.pipelines.progress import showing_progress


@functools.cache
def _import_beam() -> None:
    """Beam warns, through the root logger, of optional parts that it lacks. That would also configure logging."""
    root, silence = logging.getLogger(), logging.NullHandler()
    root.addHandler(silence)
    import apache_beam.runners.dask.dask_runner  # noqa: F401

    import corpusmill.transforms.workspace  # noqa: F401

    root.removeHandler(silence)


@functools.cache
def beam_flags() -> dict[str, bool]:
    """Each of Beam's flags, and whether it takes a value."""
    _import_beam()
    from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    flags = {}
    for group in PipelineOptions.__subclasses__():
        parser: argparse.ArgumentParser = _BeamArgumentParser(add_help=False)
        group._add_argparse_args(parser)
        flags |= {flag: action.nargs != 0 for flag, action in parser._option_string_actions.items()}
    return flags


@contextlib.contextmanager
def pipeline(flags: Sequence[str] = ()) -> Iterator[Any]:
    """A `beam.Pipeline` that runs when the block ends. By default it runs here, on one thread for each core."""
    with prepared(flags) as built:
        yield built
        execute(built)


@contextlib.contextmanager
def prepared(flags: Sequence[str]) -> Iterator[Any]:
    """A pipeline, and its scratch folder for as long as the block lasts. Failures come out as users' errors."""
    _import_beam()
    import apache_beam as beam

    from corpusmill.transforms.failures import explain
    from corpusmill.transforms.workspace import Workspace

    try:
        options, runner = _choose_runner(list(flags))
        built = beam.Pipeline(runner, options)
        Workspace.of(built)
        try:
            yield built
        finally:
            Workspace.release(built)
            forget_loaded()
    except Exception as error:
        if (known := explain(error)) is None or known is error:
            raise
        raise known from None


def execute(built: Any) -> None:
    from corpusmill.transforms.plumbing import PROGRESS_FILE
    from corpusmill.transforms.workspace import Workspace

    with showing_progress(f"{Workspace.of(built).scratch.path}/{PROGRESS_FILE}"):
        built.run().wait_until_finish()


def _choose_runner(flags: list[str]) -> tuple[Any, Any]:
    from apache_beam.options.pipeline_options import PipelineOptions

    from corpusmill.transforms.workspace import runner_name, usable_cores

    for flag in flags:
        if flag.startswith("--") and flag.partition("=")[0] not in beam_flags():
            raise UsageError(f"{flag} is not a flag of Beam. Check its spelling.")
    name = runner_name(PipelineOptions(flags))
    # Later flags win, so the defaults go first.
    defaults = {"direct": [f"--direct_num_workers={usable_cores()}"], "dask": ["--dask_partition_size=1"]}
    options = PipelineOptions([*defaults.get(name, []), *flags])
    if name == "direct":
        return options, _local_runner(options)
    return options, "apache_beam.runners.dask.dask_runner.DaskRunner" if name == "dask" else None


def _local_runner(options: Any) -> Any:
    """The engine behind DirectRunner, which would itself first try to download Prism.

    Its `in_memory` mode runs each worker's bundle on a thread of its own, though it warns otherwise. Unlike
    `multi_threading`, it starts no gRPC servers, which listen on every interface and take 0.3 s.
    """
    from apache_beam.portability.api import beam_provision_api_pb2
    from apache_beam.runners.portability.fn_api_runner import fn_runner
    from apache_beam.runners.portability.portable_runner import JobServiceHandle

    logging.getLogger(fn_runner.__name__).setLevel(logging.ERROR)
    encoded = JobServiceHandle.encode_pipeline_options(options.get_all_options())
    provision = beam_provision_api_pb2.ProvisionInfo(pipeline_options=encoded)
    return fn_runner.FnApiRunner(provision_info=fn_runner.ExtendedProvisionInfo(provision))
