import math
from collections import Counter

import duckdb
import numpy as np
import pytest

from corpusmill.core import load
from corpusmill.pipelines import Merge, Pmi

SMALL = ["--block_bytes=600", "--partition_rows=90"]


def run(inputs, output, flags=(), **settings):
    Pmi(inputs=inputs, output=output, **{"tokenizer": "whitespace", "min_count": 1} | settings).run(flags)
    return load(output)


@pytest.fixture
def days(examples, tmp_path):
    lines = (examples / "corpus.txt").read_text().splitlines(keepends=True)
    (tmp_path / "monday.txt").write_text("".join(lines[:15]))
    (tmp_path / "tuesday.txt").write_text("".join(lines[15:]))
    return [tmp_path / "monday.txt", tmp_path / "tuesday.txt"]


def test_the_table_equals_a_naive_one(examples, tmp_path):
    sentences = [line.split() for line in (examples / "corpus.txt").read_text().splitlines()]
    counts, pairs, totals = Counter(word for sentence in sentences for word in sentence), Counter(), Counter()
    for kept in ([word for word in sentence if counts[word] >= 2] for sentence in sentences):
        for at, word in enumerate(kept):
            for context in kept[max(0, at - 3) : at] + kept[at + 1 : at + 4]:
                pairs[word, context] += 1
                totals[word] += 1
    settings = {"window": 3, "distance": "flat", "min_count": 2, "min_pair_count": 2}
    artifact = run(examples / "corpus.txt", tmp_path / "out", SMALL, **settings)
    rows = duckdb.sql(f"SELECT word, context, count, ppmi FROM '{tmp_path}/out/pairs/*.parquet'").fetchall()
    assert sorted(row[:3] for row in rows) == sorted((*pair, count) for pair, count in pairs.items() if count >= 2)
    smoothed, matrix = sum(total**0.75 for total in totals.values()), artifact.to_scipy().toarray()
    for word, context, count, ppmi in rows:
        assert ppmi == pytest.approx(max(0, math.log2(count / totals[word] * smoothed / totals[context] ** 0.75)))
        assert matrix[artifact.word_id(word), artifact.word_id(context)] == ppmi
    assert np.count_nonzero(matrix) == sum(row[3] > 0 for row in rows)
    assert artifact.to_scipy(counts=True).sum() == sum(row[2] for row in rows)


@pytest.mark.parametrize("settings", [{"distance": "harmonic"}, {"context": "document", "measure": "npmi"}])
def test_counting_by_day_then_merging_equals_counting_at_once(days, tmp_path, settings):
    counted = [run(day, day.with_suffix(""), SMALL, **settings).path for day in days]
    Merge(inputs=counted, output=tmp_path / "merged").run(SMALL)
    merged, whole = load(tmp_path / "merged"), run(days, tmp_path / "whole", **settings)
    assert (merged.kind, merged.summary, merged.text) == ("pmi", whole.summary, whole.text)
    assert merged.table("pairs").equals(whole.table("pairs"))
    assert merged.table("vocabulary").equals(whole.table("vocabulary"))


def test_pruning_merged_counts_leaves_gaps(days, tmp_path):
    merged = run([run(day, day.with_suffix("")).path for day in days], tmp_path / "merged", min_count=3)
    assert merged.table("pairs").equals(run(days, tmp_path / "whole", min_count=3, rare="gap").table("pairs"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 1}, "has window="),
        ({"lowercase": True}, "lowercase"),
        ({"shift": 2}, "shift"),
        ({"min_count": 2}, "is pruned"),
        ({"min_pair_count": 2}, "min_pair_count"),
    ],
)
def test_merging_refuses(days, tmp_path, corpusmill, settings, message):
    counted = run(days[0], tmp_path / "a").path, run(days[1], tmp_path / "b", **settings).path
    code, _, error = corpusmill("merge", *counted, "-o", tmp_path / "merged")
    assert code and message in error and not (tmp_path / "merged").exists()


@pytest.mark.parametrize(("text", "message"), [("a b\n", "No word occurs 5 times"), ("a\n" * 5, "No two words")])
def test_an_empty_matrix_is_an_error(tmp_path, corpusmill, text, message):
    (tmp_path / "a.txt").write_text(text)
    code, _, error = corpusmill("pmi", tmp_path / "a.txt", "-o", tmp_path / "out")
    assert code == 3 and message in error
