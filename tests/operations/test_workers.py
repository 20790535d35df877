"""Workers that die or fail."""

import collections
import os
import signal

import pytest

from corpusmill.core import load
from corpusmill.core.errors import RunError
from corpusmill.pipelines import Tokenize, Verify, pipeline
from corpusmill.transforms import text
from corpusmill.transforms.artifact import WriteArtifact
from corpusmill.transforms.plumbing import Process
from corpusmill.transforms.reading import ReadText
from corpusmill.transforms.tokenize import NumberTokens


def run_with_a_death(corpus, out, flags):
    """Tokenise. After the shuffle, the worker that first makes the fourth part is killed."""
    marker = f"{out}.died"

    def die_once(element):
        if getattr(element, "index", None) == 3 and not os.path.exists(marker):
            os.mkdir(marker)
            os.kill(os.getpid(), signal.SIGKILL)
        yield element

    with pipeline([*flags, "--block_bytes=300"]) as built:
        parts = built | ReadText(corpus) | text.Tokenize(tokenizer="whitespace") | NumberTokens()
        parts | Process(die_once) | WriteArtifact(str(out), kind="tokens")
    assert os.path.exists(marker)


def words(artifact):
    return collections.Counter(word for sentence in load(artifact).sentences() for word in sentence)


def test_a_dask_worker_killed_mid_job_changes_nothing(dask, examples, tmp_path):
    run_with_a_death(examples / "corpus.txt", tmp_path / "out", dask)
    Verify(artifacts=tmp_path / "out").run()
    assert words(tmp_path / "out") == collections.Counter((examples / "corpus.txt").read_text().split())


def test_a_killed_worker_process_is_an_error_and_not_a_hang(processes, examples, tmp_path):
    (tmp_path / "old.txt").write_text("old")
    Tokenize(inputs=tmp_path / "old.txt", output=tmp_path / "out").run()
    with pytest.raises(RunError, match=r"A worker process died \(status -9\)"):
        run_with_a_death(examples / "corpus.txt", tmp_path / "out", processes)
    assert words(tmp_path / "out") == {"old": 1}


@pytest.mark.parametrize("runner", ["threads", "portable", "dask", "processes"])
def test_bad_input_is_one_line_and_changes_nothing(runner, request, corpusmill, tmp_path):
    corpus, out, scratch = tmp_path / "corpus.txt", tmp_path / "out", tmp_path / "scratch"
    corpus.write_text("old")
    Tokenize(inputs=corpus, output=out).run()
    corpus.write_bytes(b"good\nnot \xff good\n")
    flags = request.getfixturevalue(runner)
    code, _, error = corpusmill("tokenize", corpus, "-o", out, "--temp_location", scratch, *flags)
    assert code == 3 and error.splitlines()[-1].startswith(f"corpusmill: {corpus}, line 2")
    assert "Traceback" not in error and "[corpusmill" not in error
    assert words(out) == {"old": 1} and not [*scratch.iterdir(), *tmp_path.rglob(".*")]
