"""The reader, as every job has it."""

import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.core import load


@pytest.fixture
def tokenize(corpusmill, tmp_path):
    """Run the job, and give its summary, or its message if it fails."""

    def run(*arguments):
        code, output, message = corpusmill("tokenize", *arguments, "-o", tmp_path / "out", "--json")
        return " ".join(message.split()) if code else json.loads(output)

    return run


def rows(folder, table):
    return pq.read_table(folder / "out" / table).to_pylist()


def test_the_same_documents_in_each_format_give_the_same_counts(tokenize, examples, tmp_path):
    lines = [line for line in (examples / "corpus.txt").read_text().splitlines() if line]
    (tmp_path / "a.json.gz").write_bytes(gzip.compress("\n".join(json.dumps({"text": one}) for one in lines).encode()))
    pq.write_table(pa.table({"text": lines}), tmp_path / "a.parquet")
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    expected = tokenize(examples / "corpus.txt"), rows(tmp_path, "vocabulary")
    for name in ("a.json.gz", "a.parquet", "a.csv"):
        assert (tokenize(tmp_path / name, "--block_bytes=700"), rows(tmp_path, "vocabulary")) == expected


def test_bad_records_fail_the_job_or_are_set_aside(tokenize, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"body": "b"}\n' + '{"text": "a"}\n' * 9 + "{oops\n")
    message = tokenize(path)
    assert "a.jsonl, line 2: the record has no value for 'text'; its fields are body" in message
    assert "--max-bad-records" in message
    assert "More than 1 records" in tokenize(path, "--max-bad-records", 1, "--block_bytes=40")
    assert not (tmp_path / "out").exists()
    summary = tokenize(path, "--max-bad-records", 2, "--block_bytes=40")
    assert (summary["documents"], summary["rejects"]) == (10, 2)
    found = [(row["file"], row["line"], row["record"]) for row in rows(tmp_path, "rejects")]
    assert found == [("a.jsonl", 2, '{"body": "b"}'), ("a.jsonl", 12, "{oops")]
    assert "its fields are text" in tokenize(path, "--max-bad-records", 99, "--text-field", "txt")


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_dedupe_keeps_the_first_copy_by_name_and_line(tokenize, tmp_path, order):
    (tmp_path / "a").write_text("x y\nz\nx y\nX y\n")
    (tmp_path / "b").write_text("z\r\nz\r\nw\r\n" + "\n" * 20)
    summary = tokenize(*(tmp_path / name for name in order), "--dedupe", "--block_bytes=5")
    assert (summary["documents"], summary["duplicates"]) == (4, 3)
    assert sorted(row["id"] for row in rows(tmp_path, "documents")) == ["a:1", "a:2", "a:4", "b:3"]


def test_empty_inputs_and_half_an_archive(tokenize, tmp_path):
    empty = [tmp_path / name for name in ("a.txt", "a.csv", "a.jsonl.gz", "a.parquet")]
    for path in empty:
        path.touch()
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), empty[-1])
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"some words\n" * 50)[:25])
    assert "no t" in tokenize(*empty)
    assert "cut.gz is cut short" in tokenize(tmp_path / "cut.gz")
    assert not (tmp_path / "out").exists()
    (tmp_path / "b.txt").write_text("w" * 70_000 + " word")
    assert tokenize(*empty, tmp_path / "b.txt")["tokens"] == 2
    assert {len(row["word"]) for row in rows(tmp_path, "vocabulary")} >= {70_000}


def test_a_setting_without_effect_is_refused(tokenize, examples):
    assert "give --format" in tokenize(examples / "corpus.txt", "--text-field", "body")


def test_an_artifact_applies_its_text_settings(tokenize, examples, tmp_path):
    tokenize(examples / "reading-reviews.csv", "--text-field=body", "--stop-words=english", "--stem=porter")
    assert load(tmp_path / "out").tokenize(["The Bakers"]).to_lists().to_pylist() == [["baker"]]


def test_text_is_lowered_before_a_subword_model_cuts_it(corpusmill, tokenize, examples, tmp_path):
    assert corpusmill("bpe", "train", examples / "corpus.txt", "-o", tmp_path / "bpe", "--vocab-size", 400)[0] == 0
    tokenize(examples / "corpus.txt", "--tokenizer", tmp_path / "bpe", "--lowercase")
    found = load(tmp_path / "out").tokenize(["THE MILL É", "the mill é"]).to_lists().to_pylist()
    assert found[0] == found[1]
    assert set(found[0]) <= set(load(tmp_path / "bpe").table("pieces")["piece"].to_pylist())
