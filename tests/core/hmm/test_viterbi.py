from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.core.arrays import offsets_of
from corpusmill.core.hmm.emissions import Candidates
from corpusmill.core.hmm.transitions import FORBIDDEN, UNIT, Transitions
from corpusmill.core.hmm.viterbi import decode


def random_model(rng, size, words=4):
    """A full trigram model. State 1 may follow anything, and every word may be in it."""
    scores = rng.integers(-6 * UNIT, 0, (size * size, size)).astype(np.int16)
    scores[:, 2:][rng.random((size * size, size - 2)) < 0.3] = FORBIDDEN
    choices = [[1, *rng.permutation(np.arange(2, size))[: rng.integers(size)]] for _ in range(words)]
    options = np.array([(state, rng.integers(-3 * UNIT, 3 * UNIT)) for row in choices for state in row], np.int16)
    following = np.arange(size * size, dtype=np.int32).reshape(size, size)
    return Transitions(scores, following), Candidates(offsets_of(list(map(len, choices))).astype(np.int32), options)


def options_of(candidates, word):
    return dict(candidates.options[candidates.offsets[word] : candidates.offsets[word + 1]].tolist())


def score_of(transitions, candidates, words, states):
    path = [0, 0, *states, 0]
    moves = [
        int(transitions.scores[transitions.following[a, b], c])
        for a, b, c in zip(path, path[1:], path[2:], strict=False)
    ]
    emitted = sum(options_of(candidates, word)[state] for word, state in zip(words, states, strict=True))
    return -np.inf if FORBIDDEN in moves else sum(moves) + emitted


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.integers(2, 5), st.lists(st.integers(0, 5), max_size=4))
def test_exact_decoding_equals_brute_force(seed, size, lengths):
    rng = np.random.default_rng(seed)
    model = random_model(rng, size)
    ids, offsets = rng.integers(0, 4, sum(lengths), np.int32), offsets_of(np.array(lengths, np.int64))
    exact, cut = decode(*model, ids, offsets, np.inf)
    greedy, _ = decode(*model, ids, offsets, 0)
    assert not cut.any()
    for part in map(slice, offsets, offsets[1:]):
        paths = product(*(options_of(model[1], word) for word in ids[part]))
        best = max(score_of(*model, ids[part], path) for path in paths)
        assert score_of(*model, ids[part], exact[part]) == best
        assert -np.inf < score_of(*model, ids[part], greedy[part]) <= best


def test_a_sentence_that_outgrows_the_lattice_is_cut_and_stays_valid():
    rng = np.random.default_rng(1)
    model = random_model(rng, 6)
    ids, offsets = rng.integers(0, 4, 3003, np.int32), np.array([0, 3000, 3003])
    whole, _ = decode(*model, ids, offsets, np.inf)
    pieces, cut = decode(*model, ids, offsets, np.inf, nodes=1000)
    assert cut.tolist() == [True, False]
    assert score_of(*model, ids[:3000], pieces[:3000]) > -np.inf
    assert (whole == pieces).mean() > 0.95
