import numpy as np
import pytest

from corpusmill.core.lm.estimation import estimate_unigrams
from corpusmill.core.lm.settings import Smoothing
from corpusmill.core.lm.smoothing import fit_weights, make_rules


def test_katz_discounts_free_the_mass_of_the_singletons():
    tallies = np.array([[0, 1000, 400, 200, 110, 70, 50, 300]])
    _, notes = make_rules(Smoothing(smoothing="katz"), tallies, 5000)
    assert np.dot(notes["discounts"][0], tallies[0, 1:6]) == pytest.approx(1000)
    assert "fallback_discounts_at_orders" not in notes


def test_em_finds_the_weights_that_drew_the_tokens():
    random, words = np.random.default_rng(0), 50
    unigram, bigram = random.dirichlet(np.full(words, 0.2), 2)
    tokens = random.choice(words, 100_000, p=0.6 * bigram + 0.4 * (0.75 * unigram + 0.25 / words))
    assert fit_weights(np.array([unigram[tokens], bigram[tokens]]), 1 / words) == pytest.approx([0.75, 0.6], abs=0.02)


def test_a_count_of_three_billion_does_not_wrap():
    (rule,), _ = make_rules(Smoothing(smoothing="mle"), np.zeros((1, 8), np.int64), 3)
    counts = np.array([0, 0, 1_000_000_000, 3_000_000_000])
    assert estimate_unigrams(counts, 4, rule, uniform=False).tolist() == [0, 0, 0.25, 0.75]
