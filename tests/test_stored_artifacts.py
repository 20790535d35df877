"""Artifacts that an earlier run wrote, and that have since been moved, still open and give the same answers."""

import json
import shutil

import pytest

from corpusmill.core import load
from corpusmill.core.artifact.loaded import KINDS
from corpusmill.core.artifact.manifest import FORMAT_VERSION
from corpusmill.core.errors import InputError
from corpusmill.pipelines.commands import COMMANDS, command_class
from corpusmill.pipelines.job import Job
from tests.fixtures.make_artifacts import ANSWERS, FOLDER, QUERIES, answers

RECORDED = json.loads(ANSWERS.read_text())


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, rel=1e-5) if isinstance(value, float) else value


def test_every_kind_is_stored_and_every_loaded_class_is_queried():
    # merge writes the kind of its inputs.
    commands = (command_class(name) for name in COMMANDS if name != "merge")
    assert set(RECORDED) == {job.kind for job in commands if issubclass(job, Job)} | set(KINDS)
    assert set(QUERIES) == set(KINDS)


@pytest.mark.parametrize("kind", RECORDED)
def test_a_stored_artifact_is_whole_and_gives_its_recorded_answers(kind, corpusmill):
    assert load(FOLDER / kind).kind == kind
    assert corpusmill("verify", FOLDER / kind)[0] == corpusmill("show", FOLDER / kind)[0] == 0
    assert answers(FOLDER / kind) == approximately(RECORDED[kind])
    assert '"/' not in (FOLDER / kind / "manifest.json").read_text()


def test_a_newer_format_is_refused_with_the_release_that_reads_it(tmp_path, corpusmill, examples):
    folder = shutil.copytree(FOLDER / "lm", tmp_path / "lm")
    newer = {"corpusmill": "99.0", "format_version": FORMAT_VERSION + 1, "tables": "of another shape"}
    (folder / "manifest.json").write_text(json.dumps(json.loads((folder / "manifest.json").read_text()) | newer))
    message = f"has format version {FORMAT_VERSION + 1}, and this release reads up to {FORMAT_VERSION}. Upgrade"
    with pytest.raises(InputError, match=message):
        load(folder)
    for arguments in (
        ["show", folder],
        ["verify", folder],
        ["report", tmp_path, "-o", tmp_path / "report.html"],
        ["lm", "perplexity", examples / "corpus.txt", "--model", folder],
        ["lm", "train", examples / "corpus.txt", "-o", folder],
    ):
        code, _, error = corpusmill(*arguments)
        assert code == 3 and message in error and "corpusmill 99.0" in error, arguments
