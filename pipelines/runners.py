"""Making and running a Beam pipeline, on the runner that Beam's flags name."""

import argparse
import contextlib
import functools
import importlib
import io
import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

from corpusmill.core import storage
from corpusmill.core.errors import RunError, UsageError
from corpusmill.core.machine import usable_cores
from corpusmill.core.scratch import forget_loaded
from corpusmill.pipelines.progress import showing_progress
from corpusmill.transforms.failures import explain, explaining

_DASK = "apache_beam.runners.dask.dask_runner"
_LONGEST_MESSAGE = 2000


@functools.cache
def _import_quietly(module: str) -> None:
    """Beam warns, through the root logger, of optional parts that it lacks. That would also configure logging."""
    root, silence = logging.getLogger(), logging.NullHandler()
    root.addHandler(silence)
    try:
        importlib.import_module(module)
    finally:
        root.removeHandler(silence)


def beam_flags(argument: str = "") -> dict[str, bool]:
    """Each of Beam's flags, and whether it takes a value. Dask is slow to import, so `argument` must call for it."""
    _import_quietly("corpusmill.transforms.workspace")
    from apache_beam.options.pipeline_options import PipelineOptions

    if argument.startswith("--dask"):
        _import_dask()
    return {flag: takes for group in PipelineOptions.__subclasses__() for flag, takes in _flags_of(group).items()}


@functools.cache
def _flags_of(group: Any) -> dict[str, bool]:
    from apache_beam.options.pipeline_options import _BeamArgumentParser

    parser: argparse.ArgumentParser = _BeamArgumentParser(add_help=False)
    group._add_argparse_args(parser)
    return {flag: action.nargs != 0 for flag, action in parser._option_string_actions.items()}


def _import_dask() -> None:
    try:
        importlib.import_module("distributed")
    except ImportError:
        raise UsageError("The Dask runner needs an extra: install corpusmill[dask].") from None
    _import_quietly(_DASK)


@contextlib.contextmanager
def pipeline(flags: Sequence[str] = ()) -> Iterator[Any]:
    """A `beam.Pipeline` that runs when the block ends. By default it runs here, on one thread for each core."""
    with prepared(flags) as built:
        yield built
        execute(built)


@contextlib.contextmanager
def prepared(flags: Sequence[str], paths: Sequence[str] = ()) -> Iterator[Any]:
    """A pipeline that will use `paths`, and its scratch folder while the block lasts. Failures become users' errors."""
    name, options = checked_options(flags, paths)
    import apache_beam as beam

    from corpusmill.transforms.workspace import Workspace

    with explaining(), contextlib.ExitStack() as stack:
        if name != "direct":
            _ship_package(name, options, paths, stack)
        runner = _local_runner(options) if name == "direct" else f"{_DASK}.DaskRunner" if name == "dask" else None
        try:
            built = beam.Pipeline(runner, options)
        except ValueError as error:
            raise UsageError(str(error)) from None
        scratch = Workspace.of(built).scratch.path
        stack.callback(forget_loaded)
        stack.callback(Workspace.release, built)
        if storage.is_local(scratch):  # There, Beam's own temporary folder is cleared after a kill too.
            os.rmdir(built.local_tempdir)
            built.local_tempdir = tempfile.mkdtemp(dir=scratch)
        yield built


def checked_options(flags: Sequence[str], paths: Sequence[str] = ()) -> tuple[str, Any]:
    """The runner's name and Beam's options, if the flags are good and its workers can reach `paths`."""
    _import_quietly("corpusmill.transforms.workspace")
    from corpusmill.transforms.workspace import Options, runner_name

    given = [flag.partition("=")[0] for flag in flags if flag.startswith("--")]
    for flag in given:
        if flag not in beam_flags(flag):
            raise UsageError(f"{flag} is not a flag of Beam. Check its spelling.")
        if flag.startswith("--s3_"):
            raise UsageError(f"{flag} has no effect. Configure S3 by the AWS_ environment variables or a role.")
    with contextlib.redirect_stderr(io.StringIO()) as complaint:
        try:
            name = runner_name(Options(list(flags))) if flags else "direct"
            # Later flags win, so the defaults go first.
            defaults = [f"--direct_num_workers={usable_cores()}"] if name == "direct" else []
            if name == "dask":
                _import_dask()
                defaults += [] if "--dask_npartitions" in given else ["--dask_partition_size=1"]
            options = Options([*defaults, *flags])
            values = options.get_all_options() if flags else {}
        except SystemExit:
            raise UsageError(f"{complaint.getvalue().rpartition('error: ')[2].strip()}.") from None
    for size in ("direct_num_workers", "num_workers", "block_bytes", "partition_rows"):
        if (values.get(size) or 0) < 0:
            raise UsageError(f"--{size} cannot be {values[size]}. Give a positive number.")
    if name != "direct":
        from apache_beam.runners.runner import create_runner

        from corpusmill.pipelines.clusters import check_paths

        try:
            create_runner(f"{_DASK}.DaskRunner" if name == "dask" else values["runner"])
        except (ValueError, ImportError) as error:
            raise UsageError(str(error)) from None
        check_paths(name, values, paths)
    return name, options


def execute(built: Any) -> Any:
    """Run a prepared pipeline to its end, and give Beam's result."""
    from apache_beam.options.pipeline_options import DirectOptions

    from corpusmill.transforms.plumbing import PROGRESS_FILE
    from corpusmill.transforms.workspace import Workspace

    workspace = Workspace.of(built)
    with showing_progress(f"{workspace.scratch.path}/{PROGRESS_FILE}"), contextlib.ExitStack() as stack:
        if workspace.runner == "dask":
            import dask

            # If a local cluster is started, its workers too import Beam quietly.
            preload = "from corpusmill.pipelines.runners import beam_flags\nbeam_flags()\n"
            stack.enter_context(dask.config.set({"distributed.worker.preload": [preload]}))
        if workspace.runner != "direct":
            return _execute_elsewhere(built, workspace.runner)
        if built.options.view_as(DirectOptions).direct_running_mode != "in_memory":
            from corpusmill.pipelines.processes import worker_processes

            stack.enter_context(worker_processes())
        return built.run()


def _execute_elsewhere(built: Any, runner: str) -> Any:
    result = None
    try:
        result = built.run(test_runner_api=False)
        result.wait_until_finish()
        return result
    except KeyboardInterrupt:
        if result is not None:
            with contextlib.suppress(Exception):
                result.cancel()
        raise
    except Exception as error:
        # With no result, it was the submission that failed, and an OSError is not about storage.
        known = explain(error) if result is not None else None
        reason = (str(error).strip() or type(error).__name__)[-_LONGEST_MESSAGE:]
        raise known or RunError(f"The {runner} runner failed: {reason}\nCheck the cluster, and its log.") from None
    finally:
        if runner == "dask" and result is not None:
            result.client.close()


def _ship_package(runner: str, options: Any, paths: Sequence[str], stack: contextlib.ExitStack) -> None:
    from apache_beam.options.pipeline_options import DebugOptions, SetupOptions

    from corpusmill.pipelines.clusters import build_wheel, needs_wheel

    # That list is made by running `pip freeze`, and may hold index URLs with passwords.
    options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
    if needs_wheel(runner, values := options.get_all_options()):
        wheel = build_wheel(stack.enter_context(tempfile.TemporaryDirectory()), [*paths, values["temp_location"] or ""])
        options.view_as(SetupOptions).extra_packages = [*(values["extra_packages"] or ()), wheel]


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
