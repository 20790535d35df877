"""The demo job: locally, on runners with its data in object stores, and translated for Dataflow."""

import functools
import json
import subprocess
import sys

import pytest

from corpusmill.core import storage
from corpusmill.core.artifact.checking import differences
from corpusmill.core.reading import files
from corpusmill.pipelines import CheckCluster, Run
from corpusmill.pipelines.commands import COMMANDS, command_class
from corpusmill.pipelines.job import Job
from corpusmill.pipelines.jobfile import read_steps

DATAFLOW = ["--runner=DataflowRunner", "--project=project", "--region=us-central1", "--dry_run=true", "--no_auth"]


@pytest.fixture(scope="module")
def local(examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    Run(file=examples / "demo.yaml", set=[f"output={out}"]).run()
    return out


@pytest.fixture(scope="module")
def on_gcs(examples, stores, portable):
    """The steps, after a run through the job service with inputs, models, scratch and outputs in the emulator."""
    for file in filter(lambda path: path.is_file(), examples.iterdir()):
        storage.write_file(f"gs://bucket/demo/in/{file.name}", [file.read_bytes()])
    job, overrides = "gs://bucket/demo/in/demo.yaml", ["output=gs://bucket/demo/out"]
    flags = [flag for flag in portable if flag != "--shared_filesystem"]
    Run(file=job, set=overrides).run([*flags, "--temp_location=gs://bucket/demo/scratch"])
    return [step for step in read_steps(job, overrides) if isinstance(step.command, Job)]


def test_the_demo_covers_every_pipeline(examples):
    pipelines = {kind for kind in map(command_class, COMMANDS) if issubclass(kind, Job)}
    assert pipelines <= {type(step.command) for step in read_steps(str(examples / "demo.yaml"))}


def test_a_rerun_with_nothing_changed_loads_nothing_heavy(local, examples):
    program = (
        "import sys; from corpusmill.pipelines import cli; cli.run(sys.argv[1:]);"
        "print([name for name in ('apache_beam', 'numba', 'scipy') if name in sys.modules])"
    )
    arguments = ["run", examples / "demo.yaml", f"--set=output={local}", "--json"]
    summary, heavy = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).splitlines()
    assert {step["status"] for step in json.loads(summary)["steps"].values()} == {"skipped"}
    assert heavy == "[]"


def test_the_job_service_with_gcs_gives_the_local_tables(local, on_gcs):
    for step in on_gcs:
        assert differences(str(local / step.name), step.target) == [], step.name
        assert step.why_stale(files.fingerprint) is None
    assert storage.find("gs://bucket/demo/scratch") == []


def test_dask_with_s3_passes_the_cluster_check(dask, place):
    root = place("s3")
    summary = CheckCluster(location=root).run([*dask, f"--temp_location={root}/scratch"])
    assert summary["identical"] and summary["artifacts"] > 20
    assert storage.find(root) == []


def test_every_pipeline_translates_for_dataflow_with_100_000_files(on_gcs, monkeypatch):
    """The listing is made up: each input argument stands for its own file, and 99,999 more."""
    flags = [*DATAFLOW, "--temp_location=gs://bucket/dataflow", "--sdk_container_image=image"]
    expand = files._expand

    @functools.cache
    def more(suffix):
        names = (f"{number:06d}.{suffix}" for number in range(1, 100_000))
        return [files.SourceFile(f"gs://bucket/more/{name}", name, 1, name) for name in names]

    monkeypatch.setattr(files, "_expand", lambda argument: expand(argument) + more(argument.rpartition(".")[2]))
    for step in on_gcs:
        assert 0 < step.command.run(flags)["graph_bytes"] < 1_000_000, step.name
    assert storage.find("gs://bucket/dataflow") == []
