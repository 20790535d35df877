import json
import os
import textwrap
from pathlib import Path

import pytest

from corpusmill.core import load
from corpusmill.core.artifact.checking import differences
from corpusmill.pipelines import LmTrain, Ngrams, Run
from corpusmill.pipelines.jobfile import read_steps
from corpusmill.transforms import reading, text

JOB = """
variables:
  output: out
  order: 2
steps:
  counts:
    command: ngrams
    inputs: text
    order: ${order}
  model:
    command: lm train
    inputs: ${steps.counts}
    order: 2
  arpa:
    command: export
    artifact: ${steps.model}
    file: ${output}/model.arpa
    to: arpa
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").mkdir()
    Path("text/a.txt").write_text("the cat sat\nthe dog sat\n")
    Path("text/b.txt").write_text("a cat ran\n")
    Path("job.yaml").write_text(JOB)


def pending(*overrides, **settings):
    """Why each step would run."""
    steps = Run(file="job.yaml", set=list(overrides), dry_run=True, **settings).run()["steps"]
    return {name: step["reason"] for name, step in steps.items() if step["status"] != "skipped"}


def test_only_what_changed_runs():
    assert list(pending()) == ["counts", "model", "arpa"] and not Path("out").exists()
    first = Run(file="job.yaml").run()["steps"]
    again = Run(file="job.yaml").run()["steps"]
    assert [step["status"] for step in again.values()] == ["skipped"] * 3
    assert [step["summary"] for step in again.values()] == [step["summary"] for step in first.values()]
    assert list(pending(force=True)) == ["counts", "model", "arpa"]
    assert pending("order=3") == {
        "counts": "the settings changed: order",
        "model": "step counts runs",
        "arpa": "step model runs",
    }
    assert list(pending("model.smoothing=add-k")) == ["model", "arpa"]

    Path("out/model.arpa").unlink()
    assert list(pending()) == ["arpa"]
    next(Path("out/model").glob("*/*.parquet")).unlink()
    assert "is missing" in pending()["model"]
    manifest = Path("out/counts/manifest.json")
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 0'))
    assert pending()["counts"] == "the format version changed"


def edit_and_restore_the_time():
    status = os.stat("text/b.txt")
    Path("text/b.txt").write_text("a rat ran\n")
    os.utime("text/b.txt", ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("change", [edit_and_restore_the_time, Path("text/c.txt").touch, Path("text/b.txt").unlink])
def test_a_changed_added_or_removed_input_is_noticed(change):
    Path("job.yaml").write_text(JOB.partition("  model:")[0])
    Run(file="job.yaml").run()
    change()
    assert pending() == {"counts": f"the input changed: {Path('text').absolute()}"}


def test_a_rerun_resumes_after_a_failure_and_logs_json(corpusmill):
    code, _, log = corpusmill("run", "job.yaml", "--set", "model.order=3", "--json-logs")
    lines = [json.loads(line) for line in log.splitlines()]
    assert code in (2, 3) and lines[-1]["exit_code"] == code and lines[-1]["severity"] == "ERROR"
    assert lines[-1]["message"].startswith("step model: ")
    assert [(line["step"], line["status"]) for line in lines if "step" in line][:2] == [
        ("counts", "running"),
        ("counts", "ran"),
    ]
    code, output, _ = corpusmill("run", "job.yaml", "--json")
    assert [step["status"] for step in json.loads(output)["steps"].values()] == ["skipped", "ran", "ran"]


@pytest.mark.parametrize(
    ("old", "new", "code", "complaint"),
    [
        (
            "order: 2\n  arpa",
            "ordr: 2\n  arpa",
            2,
            "step model: ordr is not a setting of lm train. Did you mean order?",
        ),
        ("order: 2\n  arpa", "order: two\n  arpa", 2, "step model: order cannot be 'two'"),
        ("    to: arpa", "", 2, "step arpa: to is required"),
        ("lm train", "lm trian", 2, "step model: command cannot be 'lm trian'. Did you mean lm train?"),
        ("${steps.counts}", "${steps.arpa}", 2, "step model: inputs: ${steps.arpa} is no variable or earlier step"),
        ("${steps.counts}", "${steps.counts", 2, "step model: inputs: ${steps.counts cannot"),
        ("${steps.counts}", "missing.txt", 3, "step model: No file is found"),
        ("inputs: text", "inputs: out/model", 2, "which step counts reads"),
        ("inputs: text", "inputs: .", 2, "which step counts reads"),
        ("lm train", "lm train\n    output: out/counts", 2, "step model: output"),
        ("lm train", "lm train\n    output: job.yaml", 2, "not a corpusmill artifact"),
        ("  arpa:", "  model:", 2, "line 14: model is given twice"),
        ("  order: 2\nsteps", "  order:\nsteps", 2, "Give --set order=VALUE"),
        ("variables:", "variable:", 2, "variable is not a section"),
        ("    to: arpa", "\tto: arpa", 2, "job.yaml, line 18"),
        (JOB, "", 2, "must be a mapping"),
    ],
)
def test_the_whole_file_is_checked_before_any_work(old, new, code, complaint, corpusmill):
    Path("job.yaml").write_text(JOB.replace(old, new))
    result = corpusmill("run", "job.yaml")
    assert result[0] == code and complaint in result[2]
    assert not Path("out").exists()


@pytest.mark.parametrize("argument", ["--set=ordr=3", "--set=modle.order=3", "--set=order", "--runer=x", "--runner=x"])
def test_a_wrong_flag_is_refused(argument, corpusmill):
    assert corpusmill("run", "job.yaml", argument)[0] == 2 and not Path("out").exists()


def test_values_stay_text_whatever_the_line_ends():
    job = """
        variables: {day: 2031-05-17, names: [no, 010]}
        steps:
          counts: {command: ngrams, inputs: ["${names}", "$${x}"], output: "${day}", min-count: 2, lowercase: yes}
    """
    Path("job.yaml").write_bytes(b"\xef\xbb\xbf" + textwrap.dedent(job).replace("\n", "\r\n").encode())
    (step,) = read_steps(os.path.abspath("job.yaml"))
    assert step.command == Ngrams(inputs=["no", "010", "${x}"], output="2031-05-17", min_count=2, lowercase=True)


def test_a_shared_corpus_is_read_and_tokenised_once(examples, monkeypatch):
    corpus = {"inputs": str(examples / "reading-tweets.jsonl"), "max_bad_records": 1, "dedupe": True}
    steps = {
        "pairs": {"command": "ngrams", "order": 2, **corpus},
        "lower": {"command": "ngrams", "lowercase": True, **corpus},
        "tfidf": {"command": "tfidf", **corpus},
    }
    Path("job.yaml").write_text(json.dumps({"variables": {"output": "out"}, "steps": steps}))
    uses = []
    for kind in (reading.ReadText, text.Tokenize):
        monkeypatch.setattr(kind, "expand", lambda self, value, old=kind.expand: uses.append(self) or old(self, value))
    Run(file="job.yaml").run(["--block_bytes=300", "--temp_location=scratch"])
    assert [type(use) for use in uses] == [reading.ReadText, text.Tokenize, text.Tokenize]
    assert not os.listdir("scratch")
    for step in read_steps(os.path.abspath("job.yaml"), ["output=alone"])[1:]:
        step.command.run()
        assert differences(step.target, f"out/{step.name}") == []
        assert load(step.target).summary["rejects"] == 1


def test_counting_by_day_and_merging_equals_counting_at_once(examples):
    lines = (examples / "corpus.txt").read_text().splitlines(keepends=True)
    for day, some in {"2031-05-16": lines[:20], "2031-05-17": lines[20:]}.items():
        Path(f"days/{day}").mkdir(parents=True)
        Path(f"days/{day}/part.txt").write_text("".join(some))
        Run(file=examples / "nightly.yaml", set=["text=days", f"day={day}"]).run()
    assert load("nightly/days/2031-05-17").summary["documents"] == len(lines) - 20
    Ngrams(inputs="days", output="counts", order=3).run()
    LmTrain(inputs="days", output="model", order=3).run()
    assert differences("counts", "nightly/counts") == [] and differences("model", "nightly/model") == []
