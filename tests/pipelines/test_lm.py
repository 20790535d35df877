import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.core import load
from corpusmill.core.errors import InputError, UsageError
from corpusmill.pipelines import LmPerplexity, LmTrain, Ngrams
from tests.core.lm import naive
from tests.oracles import corpora, write_corpus, zipf_corpus

SMOOTHINGS = ["kneser-ney", "katz", "interpolation", "add-k", "mle", "stupid-backoff"]
SPLIT = ["--block_bytes=3000", "--partition_rows=150"]


def train(folder, sentences, flags=(), **options):
    if options.get("smoothing") == "interpolation":
        options["held_out"] = write_corpus(folder / "held.txt", [*sentences[:5], *zipf_corpus(9, 40)])
    corpus = write_corpus(folder / "train.txt", sentences)
    LmTrain(inputs=corpus, output=folder / "lm", tokenizer="whitespace", **options).run(flags)
    return load(folder / "lm")


def total(model, context):
    return sum(probability for _, probability in model.next_words(context, None))


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@settings(max_examples=5)
@given(sentences=corpora, others=corpora, order=st.integers(1, 8), limit=st.integers(3, 40))
def test_scores_are_the_textbooks_and_sum_to_one(tmp_path_factory, smoothing, sentences, others, order, limit):
    sentences, options = sentences + zipf_corpus(order, 25, 12), {"order": order, "smoothing": smoothing}
    model = train(tmp_path_factory.mktemp("lm"), sentences, [f"--partition_rows={limit}"], **options)
    expected = naive.model(sentences, order, smoothing, model.summary)
    for words in [*sentences[:4], *others[:4], ["w0", "unseen", "w1"]]:
        scores = [10**score for _, score in model.score_tokens(words)]
        assert scores == pytest.approx(expected(words), rel=1e-4)
        assert smoothing == "mle" or min(scores) > 0
        if smoothing != "stupid-backoff" and (smoothing != "mle" or words in sentences):
            assert [total(model, words[:at]) for at in range(len(words))] == pytest.approx([1] * len(words), abs=1e-5)


@pytest.mark.parametrize("smoothing", SMOOTHINGS[:4])
def test_pruned_models_sum_to_one(tmp_path, smoothing):
    sentences = zipf_corpus(2, 300)
    model = train(tmp_path, sentences, SPLIT, order=4, smoothing=smoothing, prune=[1, 1, 2])
    table = naive.followers(sentences, 4)
    sizes = [
        sum(n > (1, 1, 2, 2)[size] for c in table if len(c) == size for n in table[c].values()) for size in range(4)
    ]
    assert model.summary["ngrams"] == [sizes[0] + 2, *sizes[1:]]
    assert [total(model, words[:4]) for words in sentences[:40]] == pytest.approx([1] * 40, abs=1e-5)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_training_on_counts_equals_training_on_their_text(tmp_path, order):
    direct = train(tmp_path, zipf_corpus(3, 200), SPLIT, order=order, max_vocab=50)
    Ngrams(inputs=tmp_path / "train.txt", output=tmp_path / "counts", order=4, tokenizer="whitespace").run(SPLIT)
    LmTrain(inputs=tmp_path / "counts", output=tmp_path / "again", order=order, max_vocab=50).run(SPLIT)
    again = load(tmp_path / "again")
    assert again.summary == direct.summary
    assert all(again.table(name) == direct.table(name) for name in ("vocabulary", "contexts", "ngrams"))


def test_a_large_model_is_scored_by_partition_with_the_same_rows(tmp_path):
    model, others = train(tmp_path, zipf_corpus(4, 300), SPLIT, order=4), zipf_corpus(5, 300, 400)
    text = write_corpus(tmp_path / "test.txt", others)
    small, large = (
        LmPerplexity(inputs=text, model=model.path, output=tmp_path / name).run(flags)
        for name, flags in (("small", []), ("large", ["--block_bytes=900", "--partition_rows=20"]))
    )
    assert small == large == LmPerplexity(inputs=text, model=model.path).run(["--partition_rows=20"])
    rows = load(tmp_path / "large").table("documents")
    assert rows == load(tmp_path / "small").table("documents")
    assert rows["log10_probability"].to_pylist() == pytest.approx(model.score_batch(others))
    assert rows["tokens"].to_pylist() == [len(words) + 1 for words in others]
    known = set(model.vocabulary.words.to_pylist())
    assert rows["oov"].to_pylist() == [sum(word not in known for word in words) for words in others]
    scored = [pair for words in others for pair in model.score_tokens(words)]
    assert small["perplexity"] == pytest.approx(10 ** -np.mean([score for _, score in scored]))
    assert small["perplexity"] == pytest.approx(model.perplexity(others))
    assert small["perplexity_without_oov"] == pytest.approx(10 ** -np.mean([s for word, s in scored if word in known]))


@pytest.mark.parametrize(
    ("sentences", "options"),
    [(zipf_corpus(0, 4), {}), (zipf_corpus(0, 300) * 2, {}), (zipf_corpus(0, 300), {"max_vocab": 5})],
)
def test_discounts_out_of_range_fall_back_and_the_summary_says_so(tmp_path, sentences, options):
    summary = train(tmp_path, sentences, **options).summary
    assert summary["discounts"][summary["fallback_discounts_at_orders"][0] - 1] == [0.5, 1, 1.5]


def test_add_one_example(tmp_path):
    filler = [[f"f{number}"] for number in range(1446 - len(["want", "to", "</s>", "<unk>"]))]
    sentences = [["want", "to"]] * 608 + [["want"]] * (927 - 608) + filler
    assert dict(train(tmp_path, sentences, order=2, smoothing="add-k").next_words("want"))["to"] == pytest.approx(
        609 / 2373
    )
    assert train(tmp_path, sentences, order=2, smoothing="mle").next_words("want", 1) == [
        ("to", pytest.approx(608 / 927))
    ]


def test_a_given_vocabulary_is_the_models(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffw0\r\nw1\r\n\r\nabsent\r\n<unk>\r\n".encode())
    model = train(tmp_path, zipf_corpus(0, 50), vocabulary=tmp_path / "words.txt")
    assert model.vocabulary.words.to_pylist() == ["<unk>", "<s>", "</s>", "w0", "w1", "absent"]
    assert total(model, "w0") == pytest.approx(1)
    assert model.score("absent") > -math.inf
    LmTrain(inputs=tmp_path / "words.txt", output=tmp_path / "other", vocabulary=model.path).run()
    assert set(load(tmp_path / "other").vocabulary.words.to_pylist()) == set(model.vocabulary.words.to_pylist())
    (tmp_path / "words.txt").write_text("w0\t5\nw1\t3\n")
    with pytest.raises(InputError, match="line 1"):
        train(tmp_path, [["a"]], vocabulary=tmp_path / "words.txt")


def test_samples_are_seeded_and_follow_the_model(tmp_path):
    model = train(tmp_path, [["a", "b"]] * 3 + [["a", "c"]], smoothing="mle")
    samples = [" ".join(model.sample(seed=seed)) for seed in range(200)]
    assert samples[:5] == [" ".join(model.sample(seed=seed)) for seed in range(5)]
    assert set(samples) == {"a b", "a c"}
    assert 130 < samples.count("a b") < 170


def test_what_has_no_perplexity(tmp_path, corpusmill):
    text = write_corpus(tmp_path / "test.txt", [["b", "a"]])
    model = train(tmp_path, [["a", "b"]], smoothing="mle")
    summary = json.loads(corpusmill("lm", "perplexity", text, "--model", model.path, "--json")[1])
    assert (summary["perplexity"], summary["tokens_with_zero_probability"]) == (None, 3)
    with pytest.raises(UsageError, match="stupid back-off"):
        LmPerplexity(inputs=text, model=train(tmp_path, [["a"]], smoothing="stupid-backoff").path).run()


def test_kenlms_figures_on_wikitext(tmp_path, data):
    for name in ("valid", "test"):
        (tmp_path / name).write_text((data / f"wikitext2/{name}.txt").read_text().replace("<unk>", "UNK"))
    trained = LmTrain(inputs=tmp_path / "valid", output=tmp_path / "lm", tokenizer="whitespace").run()
    scored = LmPerplexity(inputs=tmp_path / "test", model=tmp_path / "lm").run()
    assert (trained["ngrams"], scored["tokens"], scored["oov"]) == ([13779, 96257, 167173], 244102, 11896)
    assert [scored["perplexity"], scored["perplexity_without_oov"]] == pytest.approx([379.251, 272.628], rel=1e-5)
