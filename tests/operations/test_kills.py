"""Signals and a full disk, in real processes. The earlier artifact stays whole, and the next run clears up."""

import collections
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from corpusmill.core import load
from corpusmill.pipelines import Run, Tokenize, Verify

OLD, NEW = "an old text\n", "".join(f"word{number % 97} and word{number % 13}\n" for number in range(400))


def counts(text):
    return dict(collections.Counter(text.split()))


class Victim:
    """A job that replaces an artifact of OLD with one of NEW."""

    def __init__(self, folder, saboteur, *, shared_folder):
        self.folder, self._saboteur, self._shared_folder = folder, saboteur, shared_folder
        self.out, self.scratch = folder / "outputs/words", folder / "scratch"
        (folder / "old.txt").write_text(OLD)
        (folder / "new.txt").write_text(NEW)
        step = {"command": "tokenize", "inputs": str(folder / "new.txt"), "output": str(self.out)}
        (folder / "job.yaml").write_text(json.dumps({"steps": {"words": step}}))
        self.flags = [f"--temp_location={self.scratch}", "--block_bytes=3000"]
        Tokenize(inputs=folder / "old.txt", output=folder / "earlier").run()

    def run(self, workers=1, **fault):
        shutil.rmtree(self.out.parent, ignore_errors=True)
        shutil.copytree(self.folder / "earlier", self.out)
        if self._shared_folder:  # With a file of the user's in it, the folder cannot be swapped whole.
            (self.out / "notes.txt").write_text("mine")
        arguments = ["run", str(self.folder / "job.yaml"), *self.flags, f"--direct_num_workers={workers}"]
        print(json.dumps({"arguments": arguments, **fault}), file=self._saboteur.stdin, flush=True)
        return json.loads(self._saboteur.stdout.readline())

    def words(self):
        artifact = load(self.out)
        found = counts(" ".join(word for sentence in artifact.sentences() for word in sentence))
        assert sum(found.values()) == artifact.summary["tokens"]
        return found

    def leftovers(self):
        hidden = list(self.out.parent.rglob(".*"))
        return hidden + list(self.scratch.iterdir())

    def check_recovery(self):
        Run(file=self.folder / "job.yaml").run(self.flags)
        Verify(artifacts=self.out).run()
        rows = duckdb.sql(f"select word, count from '{self.out}/vocabulary/*.parquet' where count > 0").fetchall()
        assert sorted(rows) == sorted(counts(NEW).items())
        assert not list(self.out.parent.rglob(".*"))
        assert (self.out / "notes.txt").exists() == self._shared_folder


@pytest.fixture(scope="module")
def saboteur(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saboteur")
    (folder / "warm.txt").write_text(NEW)
    (folder / "job.yaml").write_text("steps: {warm: {command: tokenize, inputs: warm.txt, output: warm}}")
    script = Path(__file__).with_name("saboteur.py")
    command = [sys.executable, "-P", script, "run", "job.yaml", "--block_bytes=3000"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert "steps" in json.loads(process.stdout.readline())
        yield process


def commit_begins(changes):
    """The number of the first change after the last part was staged."""
    return 1 + max(at for at, change in enumerate(changes) if change.startswith("os.rename") and "receipts-" in change)


@pytest.mark.parametrize("shared_folder", [False, True])
def test_kill_9_at_seeded_moments(shared_folder, saboteur, tmp_path):
    victim, seeded = Victim(tmp_path, saboteur, shared_folder=shared_folder), random.Random(shared_folder)
    changes = victim.run()["changes"]
    start = commit_begins(changes)
    end = next(at for at, change in enumerate(changes) if "/result-" in change)
    # One moment in each seventh of the commit.
    in_commit = [seeded.randint(start + (end - start) * n // 7, start + (end - start) * (n + 1) // 7) for n in range(7)]
    seen = []
    for at in (*seeded.sample(range(start), 3), *in_commit):
        assert victim.run(signal=signal.SIGKILL, at=at)["status"] == -signal.SIGKILL
        seen.append(victim.words())
        assert seen[-1] in (counts(OLD), counts(NEW)), changes[at]
        victim.check_recovery()
    assert counts(OLD) in seen and counts(NEW) in seen
    assert victim.run()["status"] == 0 and victim.leftovers() == []


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGHUP, 1)])
def test_a_signal_cleans_up(number, workers, saboteur, tmp_path):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored")
    victim = Victim(tmp_path, saboteur, shared_folder=False)
    first_part = next(at for at, change in enumerate(victim.run()["changes"]) if "/part-" in change)
    reply = victim.run(workers, signal=number, at=first_part)
    assert reply["status"] == 128 + number, reply["stderr"]
    assert "Stopped" in reply["stderr"] and "Traceback" not in reply["stderr"]
    assert victim.words() == counts(OLD) and victim.leftovers() == []


def test_the_kernel_refusing_a_write_is_a_clear_error(saboteur, tmp_path):
    victim = Victim(tmp_path, saboteur, shared_folder=False)
    reply = victim.run(2, file_limit=1000)
    assert reply["status"] == 1
    assert "disk is full" in reply["stderr"] and "Traceback" not in reply["stderr"]
    assert victim.words() == counts(OLD) and victim.leftovers() == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_scratch_disk_is_a_clear_error(tmp_path, corpusmill, examples, monkeypatch):
    monkeypatch.setattr("corpusmill.core.scratch.Scratch.new_file", lambda self: "/dev/full")
    code, _, error = corpusmill("tokenize", examples / "corpus.txt", "-o", tmp_path / "out")
    assert code == 1 and "disk is full" in error and "--temp_location" in error
    assert list(tmp_path.iterdir()) == []
