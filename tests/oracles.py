"""Obvious twins of the counting kernels, and corpora to compare them on."""

import random
from collections import Counter

from hypothesis import strategies as st

# Few words, one of them hot, so that n-grams repeat.
corpora = st.lists(
    st.lists(st.sampled_from(["the"] * 4 + ["a", "b", "é", "<s>", "</s>", "<unk>", "x" * 20]), min_size=1, max_size=9),
    min_size=1,
    max_size=25,
)


def naive_ngrams(sentences, order):
    return Counter(tuple(words[at : at + order]) for words in sentences for at in range(len(words) - order + 1))


def zipf_corpus(seed, sentences, words=300):
    generator = random.Random(seed)
    vocabulary, weights = [f"w{rank}" for rank in range(words)], [1 / (rank + 1) ** 1.1 for rank in range(words)]
    return [generator.choices(vocabulary, weights, k=generator.randint(1, 14)) for _ in range(sentences)]


def write_corpus(path, sentences):
    path.write_text("".join(" ".join(words) + "\n" for words in sentences))
    return path


def counts_of(artifact, order):
    rows = artifact.table(f"ngrams_{order}").to_pylist()
    counts = {tuple(row.values())[:-1]: row["count"] for row in rows}
    assert len(counts) == len(rows)
    return counts
