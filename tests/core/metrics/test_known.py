"""Published scores, cases with known answers, refusals, and the bootstrap."""

import csv

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.metrics import scoring
from corpusmill.core.metrics.bootstrap import draw_weights
from corpusmill.core.metrics.f1 import count_labels, count_spans
from corpusmill.core.metrics.functions import bleu, chrf, f1, rouge, wer


def wmt(data, pair, name):
    return (data / "wmt22" / f"generaltest2022.{pair}.{name}.{pair[-2:]}").read_text().split("\n")[:-1]


def test_every_official_wmt22_score(data):
    rows = list(csv.DictReader((data / "wmt22/official-scores.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 50
    for row in rows:
        pair, (metric, which) = row["pair"], row["metric"].split("-")
        # chrF gives a tie to the earlier reference, and the official scores had B first.
        names = ("A" if pair == "en-ja" else "BA") if which == "all" else which
        sides = [wmt(data, pair, f"hyp.{row['system']}"), *(wmt(data, pair, f"ref.{name}") for name in names)]
        tokenizer = {"en-de": "13a", "en-zh": "zh", "en-ja": "char"}[pair]
        result = bleu(*sides, tokenizer=tokenizer) if metric == "bleu" else chrf(*sides)
        assert result["score"] == pytest.approx(float(row["score"]), abs=1e-9), row


def test_bleu_without_matches_is_zero():
    assert bleu(["", "", ""], ["a b", "c", "d"])["score"] == bleu(["yes"], ["no"])["score"] == 0


def test_an_empty_reference_is_not_a_missing_one():
    result = bleu(["the cat sat on the mat", "a dog barks"], ["the cat is on the mat", ""])
    assert result["score"] == pytest.approx(29.8475, abs=5e-5)
    assert bleu(["a"], ["a b c d"], [""])["reference_length"] == 0
    assert bleu(["a"], ["a b c d"], [None])["reference_length"] == 4


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("раз раз два", "раз раз три", 0.5),
        ("РАЗ, раз два", "раз раз три", 0.5),
        ("我爱你", "我爱他", 0.5),
        ("हिन्दी भाषा है", "हिन्दी भाषा थी", 0.5),
        ("un cafe\u0301 か\u3099", "un café が", 1.0),
    ],
)
def test_rouge_in_any_script(hypothesis, reference, expected):
    assert rouge([hypothesis], [reference])["rouge2"]["f1"] == expected


def test_rouge_modes():
    assert rouge(["раз раз два"], ["раз раз три"], tokenizer="rouge-score")["rouge2"]["f1"] == 0
    assert rouge(["Katzen"], ["Katze"], stem=True, language="german")["rouge1"]["f1"] == 1


def test_wer_takes_the_closest_reference():
    result = wer(["a b c", "x"], ["a q r", None], ["a b", "x y z"])
    assert (result["distance"], result["reference_length"]) == (3, 5)


def test_confusions_add_up():
    total = count_labels(["a", "b"], ["a", "a"]) + count_labels(["b"], ["a"])
    assert total.table().to_pydict() == {"gold": ["a", "a"], "predicted": ["a", "b"], "count": [1, 2]}
    spans = count_spans(["B-X", "L-X", "U-X"], ["B-X", "I-X", "O"], np.array([0, 3]))
    assert spans.cells == {("X", "X"): 1, (None, "X"): 1}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bleu(["a", "b"], ["a"]), InputError, "2 hypotheses and 1 references"),
        (lambda: bleu([], []), InputError, "no segments"),
        (lambda: bleu(["a", None], ["a", "b"]), InputError, "index 1: The hypothesis is missing"),
        (lambda: chrf(["a"], [float("nan")]), InputError, "Every reference is missing"),
        (lambda: bleu("ab", "ab"), UsageError, "in a list"),
        (lambda: bleu(["a"], [["a"]]), UsageError, "its own argument"),
        (lambda: bleu(["a"]), UsageError, "one or more"),
        (lambda: bleu(["a"], ["a"], smooth_value=2), UsageError, "takes no value"),
        (lambda: rouge(["a"], ["a"], variants=["W"]), UsageError, "variants cannot be"),
        (lambda: rouge(["a", "a " * 60_000], ["a", "b " * 60_000]), InputError, "index 1: 60,000 tokens"),
        (lambda: wer(["a" * 400_000], ["b" * 400_000], unit="char"), InputError, "too many to align"),
        (lambda: f1(["O", "O O"], ["O", "O"], spans=True), InputError, "index 1: 2 tags against 1"),
        (lambda: f1(["O", "PER"], ["O", "O"], spans=True), InputError, "index 1: 'PER' is not a span tag"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_weights_are_independent_poisson_draws():
    weights = draw_weights(np.arange(500, dtype=np.uint64), 1000, 7)
    assert np.bincount(weights.astype(int).ravel())[:4] / weights.size == pytest.approx(
        np.array([1, 1, 1 / 2, 1 / 6]) / np.e, abs=0.003
    )
    assert (weights.sum(0).var(), weights.sum(1).var()) == pytest.approx((500, 1000), rel=0.2)


@pytest.mark.parametrize("metric", [bleu, chrf, rouge, wer, f1])
def test_results_depend_on_the_seed_and_not_on_batches(metric, monkeypatch):
    chance = np.random.default_rng(0)
    first, second, gold = ([" ".join(chance.choice(list("ab"), chance.integers(6))) for _ in range(60)] for _ in "abc")
    result = metric(first, gold, baseline=second, bootstrap=200)
    assert result["confidence"] != metric(first, gold, bootstrap=200, seed=1)["confidence"]
    assert {test["p_value"] for test in metric(first, gold, baseline=first)["paired"].values()} == {1}
    assert all(test["p_value"] < 0.01 for test in metric(gold, gold, baseline=first)["paired"].values())
    monkeypatch.setattr(scoring, "_BATCH_BYTES", 200)
    assert metric(first, gold, baseline=second, bootstrap=200) == result


def test_interval_is_as_wide_as_sacrebleus(data):
    hypotheses, references = wmt(data, "en-de", "hyp.Online-A"), wmt(data, "en-de", "ref.A")
    ours = bleu(hypotheses, references, bootstrap=1000)["confidence"]["score"]
    theirs = BLEU().corpus_score(hypotheses, [references], n_bootstrap=1000)
    assert [ours["low"], ours["high"]] == pytest.approx(
        [theirs._mean - theirs._ci, theirs._mean + theirs._ci], abs=0.15
    )
