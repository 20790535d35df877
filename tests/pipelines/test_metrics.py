"""The scoring commands: every way to align inputs gives what the plain functions give."""

import gzip
import json
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from seqeval.metrics import f1_score

from corpusmill.core import load
from corpusmill.core.metrics import functions
from corpusmill.core.metrics.bleu import Bleu


def segments(seed, count=60):
    chance = random.Random(seed)
    words = ["the", "cat", "sat,", '"on"', "раз", "a\u2028b", "c\x85d", "1.5"]
    return [" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(count)]


def write(path, lines, end="\n"):
    path.write_bytes("".join(line + end for line in lines).encode())
    return path


def write_rows(path, **fields):
    return write(path, [json.dumps(row) for row in pa.table(fields).to_pylist()])


@pytest.fixture
def score(corpusmill):
    def run(*arguments):
        code, out, err = corpusmill(*arguments, "--json")
        assert code == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize("metric", ["bleu", "chrf", "rouge", "wer"])
def test_lines_align_however_they_are_stored(metric, score, tmp_path):
    hypotheses, baseline, first, second = map(segments, range(4))
    (tmp_path / "hyp").mkdir()
    for shard in range(13):
        write(tmp_path / "hyp" / f"part-{shard}.txt", hypotheses[5 * shard : 5 * shard + 5])
    write(tmp_path / "a.txt", ["\ufeff" + first[0], *first[1:]], "\r\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress("\n".join(second).encode() + b"\n" * (not second[-1])))
    flags = "--ref", tmp_path / "a.txt", "--ref", tmp_path / "b.gz", "--baseline", write(tmp_path / "c.txt", baseline)
    expected = getattr(functions, metric)(hypotheses, first, second, baseline=baseline)
    assert score(metric, tmp_path / "hyp", *flags, "--block_bytes", 300) == expected


def test_rows_follow_the_lines(score, tmp_path):
    hypotheses, references = segments(0), segments(1)
    paths = write(tmp_path / "h.txt", hypotheses), "--ref", write(tmp_path / "r.txt", references)
    score("bleu", *paths, "-o", tmp_path / "out", "--block_bytes", 300)
    rows = load(tmp_path / "out").table("segments").to_pydict()
    assert rows.pop("segment") == list(range(1, 61))
    assert rows == functions.score_segments(Bleu(), hypotheses, references).to_pydict()


def test_fields_of_one_table(score, tmp_path):
    hypotheses, first = segments(0), segments(1)
    second = [text if row % 3 else None for row, text in enumerate(segments(2))]
    write_rows(tmp_path / "t.jsonl", h=hypotheses, a=first, b=second)
    pq.write_table(pa.table({"h": hypotheses, "a": first, "b": second}), tmp_path / "t.parquet", row_group_size=7)
    for name in ("t.jsonl", "t.parquet"):
        flags = "--hyp-field", "h", "--ref-field", "a", "--ref-field", "b", "--block_bytes", 900
        assert score("bleu", tmp_path / name, *flags) == functions.bleu(hypotheses, first, second)
    lists = [[text for text in pair if text is not None] for pair in zip(first, second, strict=True)]
    flags = write_rows(tmp_path / "lists.jsonl", h=hypotheses, r=lists), "--hyp-field", "h", "--ref-field", "r"
    assert score("bleu", *flags, "--block_bytes", 900) == functions.bleu(hypotheses, first, second)
    flags = "--hyp-field", "h", "--ref", write(tmp_path / "r.txt", first)
    assert score("bleu", tmp_path / "t.jsonl", *flags) == functions.bleu(hypotheses, first)


def test_rows_of_bare_separators_are_not_segments(score, tmp_path):
    table = write(tmp_path / "t.csv", ["n;h;r", "1;a;a", "2;;", ";;", ";;"])
    assert score("rouge", table, "--hyp-field", "h", "--ref-field", "r") == functions.rouge(["a", ""], ["a", ""])


def test_tables_join_by_id(score, tmp_path):
    hypotheses, references, order = segments(0), segments(1), random.Random(0).sample(range(60), 60)
    pyarrow.csv.write_csv(pa.table({"id": order, "r": [references[row] for row in order]}), tmp_path / "r.csv")
    command = "chrf", write_rows(tmp_path / "h.jsonl", id=range(60), h=hypotheses), "--ref", tmp_path / "r.csv"
    command += "--hyp-field", "h", "--ref-field", "r", "--id-field", "id", "--bootstrap", 100
    whole = score(*command, "-o", tmp_path / "whole")
    assert whole["score"] == functions.chrf(hypotheses, references)["score"]
    assert score(*command, "-o", tmp_path / "split", "--block_bytes", 300) == whole
    assert load(tmp_path / "split").table("segments") == load(tmp_path / "whole").table("segments")


def test_mismatches_are_shown(corpusmill, tmp_path):
    paths = write(tmp_path / "h.txt", "abc"), "--ref", write(tmp_path / "r.txt", "ab")
    code, _, err = corpusmill("bleu", *paths, "-o", tmp_path / "out")
    assert code == 3 and "h.txt has 3 segments" in err and "r.txt has 2" in err
    assert not (tmp_path / "out").exists()
    paths = [write_rows(tmp_path / f"{ids}.jsonl", id=list(ids), t=list(ids)) for ids in ("abc", "abbd")]
    fields = "--hyp-field", "t", "--ref-field", "t", "--id-field", "id"
    code, _, err = corpusmill("wer", paths[0], "--ref", paths[1], *fields)
    assert code == 3
    for fault in ("abc.jsonl lacks 1 of the ids, such as 'd'", "lacks 1 of the ids, such as 'c'", "repeats 1"):
        assert fault in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("bleu h.txt", "No references"),
        ("bleu empty.txt --ref empty.txt", "no segments"),
        ("bleu t.jsonl --ref h.txt", "Give --hyp-field"),
        ("bleu h.txt --ref h.txt --id-field id", "not a table"),
        ("bleu t.jsonl --hyp-field h --ref-field r", "t.jsonl, line 2: The hypothesis is missing"),
        ("bleu t.jsonl --hyp-field r --ref-field r --ref-field typo", "typo"),
        ("f1 h.txt --ref h.txt --ref h.txt", "exactly one"),
        ("f1 h.txt --ref h.txt", "h.txt, line 2: The label holds a tab"),
    ],
)
def test_refusals(command, message, corpusmill, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "h.txt", ["a", "b\tX"])
    write(tmp_path / "empty.txt", [])
    write_rows(tmp_path / "t.jsonl", h=["a", None], r=["a", "b"])
    code, _, err = corpusmill(*command.split())
    assert code in (2, 3) and message in err, err


def test_spans_in_every_form(score, examples, tmp_path):
    gold = [["B-PER", "I-PER", "O", "O", "B-LOC", "I-LOC"], ["B-LOC", "O"]]
    predicted = [["B-PER", "I-PER", "O", "O", "O", "B-PER"], ["B-LOC", "O"]]
    expected = functions.f1(predicted, gold, spans=True)
    columns = examples / "metrics-entities.conll", "--hyp-field", 3, "--ref-field", 2
    assert score("f1", *columns, "--spans", "-o", tmp_path / "out") == expected
    assert load(tmp_path / "out").table("classes")["f1"].to_pylist() == pytest.approx([2 / 3, 2 / 3])
    assert score("f1", *columns)["accuracy"] == 6 / 8
    sentences = write(tmp_path / "h.txt", map(" ".join, predicted))
    bare = write(tmp_path / "r.txt", map("\n".join, gold), "\n\n")
    assert score("f1", sentences, "--ref", bare, "--spans") == expected
    table = write_rows(tmp_path / "t.jsonl", h=predicted, r=gold)
    assert score("f1", table, "--hyp-field", "h", "--ref-field", "r", "--spans") == expected


def test_named_entities(score, data, tmp_path):
    path, chance = data / "wnut17/test.conll", random.Random(0)
    text = "\n".join(line.strip() for line in path.read_text().split("\n"))
    gold = [[line.split()[-1] for line in block.split("\n")] for block in text.strip().split("\n\n")]
    predicted = [[tag if chance.random() < 0.9 else chance.choice(["O", "I-person"]) for tag in tags] for tags in gold]
    output = write(tmp_path / "h.txt", ["".join(f"w {tag}\n" for tag in tags) for tags in predicted])
    assert score("f1", output, "--ref", path, "--spans")["f1"] == pytest.approx(f1_score(gold, predicted), abs=1e-12)
