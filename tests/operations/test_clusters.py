"""What is checked, and what is sent, before a job leaves this machine."""

import json
import runpy
import socket
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from apache_beam.options.pipeline_options import SetupOptions

from corpusmill.core import storage
from corpusmill.pipelines import Tokenize, cli, runners
from corpusmill.pipelines.commands import command_class

INFRA = Path(__file__).parents[2] / "infra"
DATAFLOW = ["--runner=DataflowRunner", "--project=project", "--region=us-central1", "--dry_run=true", "--no_auth"]


@pytest.fixture
def corpus(place):
    storage.write_file(path := f"{place('gs')}/corpus.txt", [b"some text\n"])
    return path


@pytest.fixture
def no_submission(monkeypatch):
    monkeypatch.setattr(runners, "execute", lambda built: pytest.fail("the job was submitted"))


@pytest.mark.parametrize(
    "flags",
    [
        DATAFLOW,
        [*DATAFLOW, "--shared_filesystem"],
        ["--runner=PortableRunner", "--job_endpoint=localhost:8099", "--environment_type=EXTERNAL"],
        ["--runner=DaskRunner", "--dask_scheduler_file=scheduler.json"],
    ],
)
def test_local_paths_are_refused_before_submission(flags, corpus, corpusmill, examples, tmp_path, no_submission):
    scratch = "--temp_location=gs://bucket/scratch"
    for arguments, complaint in [
        ([examples / "corpus.txt", "-o", f"{corpus}.out", scratch], f"local path {examples}/corpus.txt"),
        ([corpus, "-o", tmp_path / "out", scratch], f"local path {tmp_path}/out"),
        ([corpus, "-o", f"{corpus}.out", "--temp_location", tmp_path], "--temp_location"),
    ]:
        code, _, error = corpusmill("tokenize", *arguments, *flags)
        assert code == 2 and complaint in error
    assert list(tmp_path.iterdir()) == []


def test_the_package_goes_with_the_job_unless_an_image_has_it(stores):
    flags = [*DATAFLOW, "--temp_location=gs://bucket/scratch"]
    with runners.prepared(flags, ["s3://bucket/corpus"]) as built:
        (wheel,) = built.options.view_as(SetupOptions).extra_packages
        with zipfile.ZipFile(wheel) as archive:
            assert "corpusmill/transforms/plumbing.py" in archive.namelist()
            metadata = archive.read(next(name for name in archive.namelist() if name.endswith("METADATA"))).decode()
    assert all(f"Requires-Dist: {name}==" in metadata for name in ("numba", "gcsfs", "s3fs"))
    with runners.prepared([*flags, "--sdk_container_image=image"]) as built:
        assert not built.options.view_as(SetupOptions).extra_packages


@pytest.mark.parametrize("url", ["s3://key:hush@bucket/corpus.txt", "s3://bucket/corpus.txt?X-Amz-Signature=hush"])
def test_a_credential_in_a_url_is_refused_and_not_repeated(url, stores, corpusmill, examples, tmp_path):
    for arguments in ([url, "-o", tmp_path / "out"], [examples / "corpus.txt", "-o", url]):
        code, output, error = corpusmill("tokenize", *arguments)
        assert code == 2 and "credential" in error and "hush" not in output + error


def test_no_credential_reaches_a_manifest_or_a_log(stores, place, corpusmill):
    root = place("s3")
    storage.write_file(f"{root}/corpus.txt", [b"some text\n"])
    arguments = [f"{root}/corpus.txt", "-o", f"{root}/out", f"--temp_location={root}/scratch", "--json-logs", "--json"]
    code, output, error = corpusmill("tokenize", *arguments)
    assert code == 0, error
    written = output + error + storage.read_bytes(f"{root}/out/manifest.json").decode()
    assert stores["AWS_SECRET_ACCESS_KEY"] not in written and stores["AWS_ACCESS_KEY_ID"] not in written


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_missing_object_or_bucket_is_one_line(scheme, corpus, corpusmill, tmp_path):
    for url in (f"{scheme}://bucket/none.txt", f"{scheme}://bucket/none/*.txt", f"{scheme}://no-bucket/corpus.txt"):
        code, _, error = corpusmill("tokenize", url, "-o", tmp_path / "out")
        assert code == 3 and url in error and error.count("\n") == 1, error
    code, _, error = corpusmill("tokenize", corpus, "-o", f"{scheme}://no-bucket/out")
    assert code == 1 and "Storage failed" in error and "Traceback" not in error


def test_a_scheduler_that_does_not_answer_is_a_failed_run(corpusmill, examples, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        flags = ["--runner=DaskRunner", f"--dask_client_address=127.0.0.1:{silent.getsockname()[1]}"]
        arguments = [examples / "corpus.txt", "-o", tmp_path / "out", "--dask_connection_timeout=1"]
        code, _, error = corpusmill("tokenize", *arguments, *flags)
    assert code == 1 and "The dask runner failed" in error and list(tmp_path.iterdir()) == []


def test_the_flex_template_launcher_translates_its_command(corpus, monkeypatch, capsys):
    command = f"--command=ngrams '{corpus}' -o {corpus}-${{yesterday}} --order 2 --json"
    flags = [*DATAFLOW, "--temp_location=gs://bucket/scratch", "--sdk_container_image=image", "--unknown_to_beam=1"]
    monkeypatch.setattr(sys, "argv", ["launch.py", command, *flags])
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(INFRA / "dataflow/launch.py"), run_name="__main__")
    assert ending.value.code == 0 and json.loads(capsys.readouterr().out)["graph_bytes"] > 0


def test_a_template_keeps_what_its_later_job_needs(corpus, monkeypatch):
    def stow_in_place_of_submitting(built):
        storage.write_file(f"{built.corpusmill[0].scratch.path}/stowed", [b"model"])

    monkeypatch.setattr(runners, "execute", stow_in_place_of_submitting)
    monkeypatch.setattr("apache_beam.pipeline.PipelineOptionsValidator.validate", lambda self: [])
    flags = [*DATAFLOW[:3], "--no_auth", f"--temp_location={corpus}.scratch", "--sdk_container_image=image"]
    summary = Tokenize(inputs=corpus, output=f"{corpus}.out").run([*flags, "--template_location=gs://bucket/template"])
    assert summary == {"template": "gs://bucket/template"} and len(storage.find(f"{corpus}.scratch")) == 1


def test_the_cron_jobs_flags_are_good():
    (cron_job,) = yaml.safe_load_all((INFRA / "cronjob.yaml").read_text())
    (container,) = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    own, flags = cli._split_beam_flags(container["args"], command_class("run"))
    assert {argument.partition("=")[0] for argument in own[2:]} == {"--set", "--json-logs"}
    assert runners.checked_options(flags, ["s3://bucket/corpus"])[0] == "portable"
