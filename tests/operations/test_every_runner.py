"""Every job of tests/pipelines/cases gives the same tables and figures on every runner."""

import functools
import runpy
from pathlib import Path

import pytest

from corpusmill.core.artifact.checking import differences
from corpusmill.pipelines import Verify

CASES = {path.stem: path for path in sorted((Path(__file__).parents[1] / "pipelines/cases").glob("[a-z]*.py"))}
# A language model is stored by partition, so that size is the same for all.
PARTITIONS = "--partition_rows=300"
SPLIT = ["--block_bytes=1000", PARTITIONS]


def run_case(case, examples, out, flags):
    """Each job's output below `out`, and its summary."""
    jobs = runpy.run_path(str(CASES[case]))["jobs"](examples, out)
    return [(job.output and Path(job.output).relative_to(out), job.run(flags)) for job in jobs]


@pytest.fixture(scope="session")
def reference(examples, tmp_path_factory):
    """A case's folder and results on one worker, with each input in one block."""

    @functools.cache
    def run(case):
        out = tmp_path_factory.mktemp(case)
        return out, run_case(case, examples, out, ["--direct_num_workers=1", PARTITIONS])

    return run


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("runner", ["threads", "processes", "portable", "dask"])
def test_tables_are_identical(runner, case, request, reference, examples, tmp_path):
    expected_out, expected = reference(case)
    # On threads, every bundle is also executed twice.
    flags = [*request.getfixturevalue(runner), *SPLIT, *(["--direct_runner_bundle_repeat=1"] * (runner == "threads"))]
    results = run_case(case, examples, tmp_path, flags)
    assert results and results == expected
    for name in filter(None, dict(results)):
        assert differences(str(expected_out / name), str(tmp_path / name)) == [], name
        Verify(artifacts=tmp_path / name).run()
