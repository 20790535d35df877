"""Equality with sacreBLEU, rouge-score, jiwer, scikit-learn and seqeval, on awkward generated segments."""

import random
import warnings

import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF
from seqeval import metrics as seqeval
from sklearn import metrics as sklearn

from corpusmill.core.metrics.bleu import Bleu
from corpusmill.core.metrics.functions import bleu, chrf, f1, rouge, score_segments, wer
from corpusmill.core.metrics.segments import as_strings
from corpusmill.core.metrics.tokenizers import bleu_tokens
from corpusmill.core.metrics.wer import Wer

PIECES = [
    *"   ..,,--12ab'\"(&$\n\t\xa0\u2028\x1c\u3000中文。€—½٣éΣİ\u212a😀\U00020000\u0301",
    *["The ", "cat ", "cats ", "running ", "dying ", "раз ", "&amp;", "&quot;", "lt;", "<skipped>", "3.5"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def close(value):
    return pytest.approx(value, abs=1e-11)


@st.composite
def corpora(draw):
    """Hypotheses, and sets of references that share text with them. Later sets have gaps."""
    hypotheses = draw(st.lists(texts, min_size=1, max_size=4))
    like = [st.one_of(texts, texts.map(text.__add__), texts.map(text[1:].__add__)) for text in hypotheses]
    references = [[draw(text) for text in like]]
    references += [[draw(st.none() | text) for text in like] for _ in range(draw(st.integers(0, 2)))]
    return hypotheses, references


def long_texts(seed, count, length):
    chance = random.Random(seed)
    words = ["a", "b", "c", "d", "e", "f", "g\n"]
    return [" ".join(chance.choices(words, [50] * 6 + [3], k=chance.randrange(length))) for _ in range(count)]


@pytest.mark.parametrize("name", ["13a", "intl", "zh", "char", "none"])
def test_tokenizers(name):
    chance = random.Random(1)
    lines = ["".join(chance.choices(pool, k=chance.randrange(12))) for pool in (PIECES, "1.,- a") for _ in range(3000)]
    points = [*range(0xD800), *range(0xE000, 0x20100), *range(0x20100, 0x110000, 997)]
    lines += ["a".join(map(chr, points[start : start + 64])) for start in range(0, len(points), 64)]
    theirs = BLEU(tokenize=name).tokenizer
    ours = bleu_tokens(as_strings(lines), name).to_lists().to_pylist()
    for line, tokens in zip(lines, ours, strict=True):
        assert tokens == theirs(line.rstrip()).split(), line


@quick
@given(
    corpora(), st.sampled_from(["exp", "floor", "add-k", "none"]), st.booleans(), st.booleans(), st.integers(1, 5),
    st.sampled_from(["13a", "char", "intl"]),
)  # fmt: skip
def test_bleu(corpus, smooth, lowercase, effective, order, tokenizer):
    hypotheses, references = corpus
    shared = {"lowercase": lowercase, "effective_order": effective}
    peer = BLEU(tokenize=tokenizer, smooth_method=smooth, max_ngram_order=order, **shared)
    theirs = peer.corpus_score(hypotheses, references)
    ours = bleu(hypotheses, *references, tokenizer=tokenizer, smooth=smooth, order=order, **shared)
    assert ours["score"] == close(theirs.score)
    assert ours["precisions"] == close(theirs.precisions)
    assert (ours["brevity_penalty"], ours["reference_length"]) == (close(theirs.bp), theirs.ref_len)
    assert ours["signature"].startswith(str(peer.get_signature()).partition("|version")[0])


@quick
@given(corpora())
def test_sentence_bleu(corpus):
    hypotheses, references = corpus
    peer = BLEU(effective_order=True)
    theirs = [peer.sentence_score(text, others).score for text, *others in zip(hypotheses, *references, strict=True)]
    assert score_segments(Bleu(), hypotheses, *references)["score"].to_pylist() == close(theirs)


@quick
@given(corpora(), st.integers(1, 7), st.integers(0, 2), st.integers(1, 3), st.booleans(), st.booleans(), st.booleans())
def test_chrf(corpus, char_order, word_order, beta, lowercase, whitespace, eps):
    hypotheses, references = corpus
    options = {"char_order": char_order, "word_order": word_order, "beta": beta}
    options |= {"lowercase": lowercase, "whitespace": whitespace, "eps_smoothing": eps}
    theirs, ours = CHRF(**options).corpus_score(hypotheses, references), chrf(hypotheses, *references, **options)
    assert (ours["score"], ours["name"]) == (theirs.score, theirs.name)


def test_long_segments_grow_the_ngram_table():
    hypotheses, *references = (long_texts(seed, 3, 6000) for seed in range(3))
    assert bleu(hypotheses, *references, order=7)["matches"] == (
        BLEU(max_ngram_order=7).corpus_score(hypotheses, references).counts
    )


def check_rouge(hypotheses, references, **options):
    variants = ["1", "2", "4", "L", "Lsum"]
    peer = RougeScorer([f"rouge{variant}" for variant in variants], use_stemmer=options.get("stem", False))
    rows = zip(hypotheses, *references, strict=True)
    theirs = [peer.score_multi([other for other in others if other is not None], text) for text, *others in rows]
    ours = rouge(hypotheses, *references, variants=variants, **options)
    for name in theirs[0]:
        means = [sum(row[name][part] for row in theirs) / len(theirs) for part in range(3)]
        assert list(ours[name].values()) == pytest.approx(means, abs=1e-14), name


@quick
@given(corpora(), st.booleans())
def test_rouge(corpus, stem):
    check_rouge(*corpus, tokenizer="rouge-score", stem=stem)


def test_rouge_across_machine_words_and_sentences():
    check_rouge(long_texts(0, 12, 260), [long_texts(1, 12, 260), long_texts(2, 12, 260)])


def test_rouge_on_summaries(data):
    sides = [(data / "realsumm" / name).read_text().splitlines()[:40] for name in ("out.txt", "ref.txt")]
    hypotheses, references = ([text.replace("<t>", "\n").replace("</t>", "\n") for text in side] for side in sides)
    check_rouge(hypotheses, [references], tokenizer="rouge-score", stem=True)
    assert rouge(*sides, sentence_marks=["<t>", "</t>"])["rougeLsum"] == rouge(hypotheses, references)["rougeLsum"]


@quick
@given(corpora(), st.sampled_from(["word", "char"]))
def test_wer(corpus, unit):
    hypotheses, (references, *_) = corpus
    theirs = (jiwer.process_words if unit == "word" else jiwer.process_characters)(references, hypotheses)
    ours = wer(hypotheses, references, unit=unit)
    assert ours["score"] == (theirs.wer if unit == "word" else theirs.cer)
    for name in ("hits", "substitutions", "deletions", "insertions"):
        assert ours[name] == getattr(theirs, name)
    join = (" " if unit == "word" else "").join
    rows = score_segments(Wer(unit=unit), hypotheses, references)["alignment"].to_pylist()
    for steps, runs, wanted, found in zip(rows, theirs.alignments, theirs.references, theirs.hypotheses, strict=True):
        assert [tuple(step.values()) for step in steps] == [
            (r.type, join(wanted[r.ref_start_idx : r.ref_end_idx]), join(found[r.hyp_start_idx : r.hyp_end_idx]))
            for r in runs
        ]


@settings(quick, max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "", "не", "1"])] * 2), min_size=1, max_size=12))
def test_labels(pairs):
    predicted, gold = map(list, zip(*pairs, strict=True))
    ours = f1(predicted, gold)
    assert ours["accuracy"] == close(sklearn.accuracy_score(gold, predicted))
    for average, scores in (("micro", ours), ("macro", ours["macro"]), ("weighted", ours["weighted"])):
        theirs = sklearn.precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)
        assert [scores[name] for name in ("precision", "recall", "f1")] == close(theirs[:3])
    theirs = sklearn.precision_recall_fscore_support(gold, predicted, zero_division=0)
    for scores, row in zip(ours["classes"].values(), zip(*theirs, strict=True), strict=True):
        assert list(scores.values()) == close(row)


tags = st.sampled_from(["O", "O", "B-X", "I-X", "B-人", "I-人", "E-X", "S-X", "I-a-b", "B", "I"])


@quick
@given(st.lists(st.lists(st.tuples(tags, tags) | tags.map(lambda tag: (tag, tag)), max_size=8), max_size=4))
def test_spans(sentences):
    sentences = [*sentences, [("O", "B-X")]]
    predicted, gold = ([[pair[side] for pair in sentence] for sentence in sentences] for side in range(2))
    ours = f1(predicted, gold, spans=True)
    with warnings.catch_warnings(action="ignore"):
        report = seqeval.classification_report(gold, predicted, output_dict=True)
    assert ours["accuracy"] == close(seqeval.accuracy_score(gold, predicted))
    found = {"micro avg": ours, "macro avg": ours["macro"], "weighted avg": ours["weighted"], **ours["classes"]}
    assert found.keys() == report.keys()
    for name, row in report.items():
        assert [found[name][part] for part in ("precision", "recall", "f1")] == close(list(row.values())[:3])
