import json
import random
from collections import Counter

import apache_beam as beam
import duckdb
import pandas
import pytest

from corpusmill.core import load
from corpusmill.core.errors import CorpusmillError
from corpusmill.pipelines import Merge, Ngrams, Tokenize, pipeline
from corpusmill.transforms import text
from corpusmill.transforms.artifact import WriteArtifact
from corpusmill.transforms.ngrams import CountNgrams
from corpusmill.transforms.reading import FromStrings, ReadText
from tests.oracles import counts_of, naive_ngrams, write_corpus, zipf_corpus

SMALL_PIECES = ["--block_bytes=2000", "--partition_rows=200"]


@pytest.mark.parametrize("seed", range(4))
def test_counts_equal_a_counter_for_any_blocks_partitions_and_file_order(tmp_path, seed):
    choose, sentences = random.Random(seed), zipf_corpus(seed, 300) + [["hot"] * 12] * 40
    files = [write_corpus(tmp_path / f"{number}.txt", sentences[number::3]) for number in choose.sample(range(3), 3)]
    order = (1, 2, 4, 8)[seed]
    flags = [f"--block_bytes={choose.randint(300, 5000)}", f"--partition_rows={choose.randint(100, 900)}"]
    summary = Ngrams(inputs=files, output=tmp_path / "out", order=order).run(flags)
    expected = [naive_ngrams(sentences, size) for size in range(1, order + 1)]
    assert [counts_of(load(tmp_path / "out"), size) for size in range(1, order + 1)] == expected
    assert summary["ngrams"] == list(map(len, expected))
    assert (summary["documents"], summary["tokens"]) == (340, sum(map(len, sentences)))


def test_cuts_look_ups_and_other_readers(tmp_path):
    sentences, out = zipf_corpus(1, 400), tmp_path / "out"
    corpus = write_corpus(tmp_path / "corpus.txt", sentences)
    Ngrams(inputs=corpus, output=out, min_count=2, max_vocab=20, lowercase=True).run(SMALL_PIECES)
    ranked = sorted(naive_ngrams(sentences, 1).items(), key=lambda pair: (-pair[1], pair[0]))
    kept = {word for (word,), _ in ranked[:20]}
    trigrams = naive_ngrams([[word if word in kept else "<unk>" for word in words] for words in sentences], 3)
    expected, counts = {ngram: count for ngram, count in trigrams.items() if count >= 2}, load(out)
    assert counts_of(counts, 3) == expected
    assert all(counts.count(ngram) == expected.get(ngram, 0) for ngram in trigrams)
    assert counts.count("W0 w0 W0") == expected["w0", "w0", "w0"]
    assert (counts.count(["w0"]), counts.count("w0 unseen")) == (ranked[0][1], 0)
    assert counts.top(3, 5)["count"].to_pylist() == sorted(expected.values(), reverse=True)[:5]
    assert {row[:3]: row[3] for row in duckdb.sql(f"FROM '{out}/ngrams_3/*.parquet'").fetchall()} == expected
    assert pandas.read_parquet(out / "ngrams_3").set_index(["w1", "w2", "w3"])["count"].to_dict() == expected


def test_a_tokenised_corpus_stands_in_for_its_text(tmp_path, corpusmill):
    (tmp_path / "a.txt").write_text("The cat.\n\nA Cat, the cat\n")
    Tokenize(inputs=tmp_path / "a.txt", output=tmp_path / "tokens", lowercase=True).run()
    tokens = load(tmp_path / "tokens")
    assert list(tokens.sentences()) == [["the", "cat", "."], ["a", "cat", ",", "the", "cat"]]
    assert tokens.table("documents")["id"].to_pylist() == ["a.txt:1", "a.txt:3"]
    code, out, _ = corpusmill("ngrams", tmp_path / "tokens", "-o", tmp_path / "out", "--order", 6, "--json")
    assert (code, json.loads(out)["ngrams"]) == (0, [5, 5, 4, 2, 1, 0])
    assert load(tmp_path / "out").count("THE CAT") == 2
    assert "most frequent 2-grams" in corpusmill("show", tmp_path / "out")[1]
    code, _, error = corpusmill("ngrams", tmp_path / "tokens", "-o", tmp_path / "out", "--tokenizer", "whitespace")
    assert code == 2
    assert "tokenizer=words" in error


def test_merging_days_equals_counting_at_once(tmp_path):
    days = [zipf_corpus(day, 150) for day in range(3)]
    for day, sentences in enumerate(days):
        corpus = write_corpus(tmp_path / f"{day}.txt", sentences)
        Ngrams(inputs=corpus, output=tmp_path / f"day{day}", order=4).run(SMALL_PIECES)
    summary = Merge(inputs=tmp_path / "day*", output=tmp_path / "all").run(SMALL_PIECES)
    everything = [words for sentences in days for words in sentences]
    assert all(counts_of(load(tmp_path / "all"), size) == naive_ngrams(everything, size) for size in range(1, 5))
    assert (summary["documents"], summary["tokens"]) == (450, sum(map(len, everything)))
    for setting, value in {"order": 2, "lowercase": True, "min_count": 2}.items():
        Ngrams(**{"inputs": corpus, "output": tmp_path / "odd", "order": 4, setting: value}).run()
        with pytest.raises(CorpusmillError, match=setting):
            Merge(inputs=[tmp_path / "day0", tmp_path / "odd"], output=tmp_path / "all").run()


def test_transforms_compose_with_ordinary_collections(tmp_path):
    found = tmp_path / "found.txt"

    def note(line):
        with found.open("a") as file:
            print(line, file=file)

    with pipeline() as built:
        parts = (
            built | beam.Create(["a b a b", "", "B a"]) | FromStrings() | text.Tokenize(lowercase=True) | CountNgrams(2)
        )
        parts | text.ToRows("ngrams_2") | beam.Map(lambda row: note("{w1} {w2} {count}".format(**row)))
    assert Counter(found.read_text().splitlines()) == Counter(["a b 2", "b a 2"])
    with pipeline() as built:
        lines = built | ReadText(found) | text.Tokenize() | text.ToStrings() | beam.Map(str.upper)
        lines | FromStrings() | "again" >> text.Tokenize() | CountNgrams(1) | WriteArtifact(tmp_path / "out")
    assert counts_of(load(tmp_path / "out"), 1) == {("A",): 2, ("B",): 2, ("2",): 2}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["empty.txt"], 3, "no tokens"),
        (["nothing*.txt"], 3, "nothing*.txt"),
        (["empty.txt", "--order", 0], 2, "order"),
        (["empty.txt", "--ordre", 2], 2, "--ordre"),
        (["empty.txt", "--tokenizer", "wrods"], 2, "whitespace"),
    ],
)
def test_mistakes_get_one_message_and_no_artifact(tmp_path, monkeypatch, corpusmill, arguments, code, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").write_text("\n \n")
    result = corpusmill("ngrams", *arguments, "-o", "out")
    assert result[:2] == (code, "")
    assert words in result[2]
    assert result[2].count("\n") == 1
    assert not (tmp_path / "out").exists()
