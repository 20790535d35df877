import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.core.bpe.pretokens import count_pretokens, pretokenize
from corpusmill.core.bpe.settings import BpeOptions
from corpusmill.core.bpe.training import train_bpe
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.text.vocabulary import WordCounts

quick = settings(max_examples=150, deadline=None, derandomize=True)
GPT2 = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
PARTS = [*"  abé語1.'\t\n\0\xa0\x85\u2003\u3000”あ🙂▁", "'s", "'ll", "'ve", "<x>", "<x>>", "b" * 30]
texts = st.lists(st.lists(st.sampled_from(PARTS), max_size=40).map("".join), max_size=6)
word_counts = st.dictionaries(st.text("abc", min_size=1, max_size=14), st.integers(1, 4), min_size=1, max_size=12)


def train(counts, **options):
    table = WordCounts.of(pa.array(list(counts)), np.array(list(counts.values())))
    return train_bpe(table, BpeOptions(**{"vocab_size": 1000} | options))


def named(model):
    return [(row["left"], row["right"], row["count"]) for row in model.tables()["merges"].to_pylist()]


def merged(word, pair):
    result = []
    for symbol in word:
        if result and (result[-1], symbol) == pair:
            result[-1] += symbol
        else:
            result.append(symbol)
    return result


def naive_merges(counts, min_count=1, longest=16):
    words, symbols, merges = [(list(word), count) for word, count in counts.items()], sorted({*"".join(counts)}), []
    while True:
        pairs = Counter()
        for word, count in words:
            for pair in pairwise(word):
                pairs[pair] += count
        allowed = [pair for pair in pairs if pairs[pair] >= min_count and len("".join(pair)) <= longest]
        if not allowed:
            return merges
        best = min(allowed, key=lambda pair: (-pairs[pair], *map(symbols.index, pair)))
        merges.append((*best, pairs[best]))
        symbols.append("".join(best))
        words = [(merged(word, best), count) for word, count in words]


@quick
@given(word_counts, st.integers(1, 4), st.integers(1, 16), st.sampled_from(["sentencepiece", "byte"]))
def test_merges_equal_a_naive_trainers(counts, min_count, longest, style):
    model = train(counts, min_count=min_count, max_piece_length=longest, style=style)
    assert named(model) == naive_merges(counts, min_count, longest)


@quick
@given(word_counts, st.text("abc", max_size=60))
def test_encoding_equals_replaying_the_merges(counts, word):
    model, expected = train(counts, style="byte"), list(word)
    for left, right, _ in named(model):
        expected = merged(expected, (left, right))
    assert model.tokenize(pa.array([word])).to_lists().to_pylist() == [expected]


@quick
@given(word_counts, st.text("abc", max_size=60))
def test_longest_match_takes_the_longest_piece_each_time(counts, word):
    model = train(counts, style="byte")
    longest_first = "|".join(map(re.escape, sorted(model.pieces.to_pylist(), key=len, reverse=True)))
    assert model.tokenize(pa.array([word]), "longest-match").to_lists().to_pylist() == [re.findall(longest_first, word)]


@quick
@given(texts)
def test_byte_pretokens_are_gpt2s(lines):
    chunks, words = pretokenize(pa.array(["skipped", *lines])[1:], "byte", ["<x>", "<x>>"])
    expected = [
        [
            word
            for place, part in enumerate(re.split("(<x>>|<x>)", line))
            for word in ([part] if place % 2 else regex.findall(GPT2, part))
        ]
        for line in lines
    ]
    assert chunks.expand(words).to_lists().to_pylist() == expected


def test_sentencepiece_pretokens_keep_scripts_apart():
    chunks, words = pretokenize(pa.array(["Cafe\u0301s,  12% 東京タワーはtall▁да", ""]), "sentencepiece")
    expected = [" Cafe\u0301s", ",", " ", " 12%", " 東京タワーは", "tall", " да"]
    assert chunks.expand(words).to_lists().to_pylist() == [expected, []]


def test_the_textbook_example():
    model = train({"low_": 5, "lowest_": 2, "newer_": 6, "wider_": 3, "new_": 2})
    assert [left + right for left, right, _ in named(model)[:8]] == [
        "er",
        "er_",
        "ew",
        "new",
        "lo",
        "low",
        "newer_",
        "low_",
    ]


@pytest.mark.parametrize("line", ["aaaa aaa aa", "## #a# a#a#"])
def test_overlapping_pairs(line):
    counts = Counter(line.split())
    assert named(train(counts)) == naive_merges(counts)


def test_large_counts_do_not_wrap():
    assert named(train({"ab": 3_000_000_000, "abc": 3_000_000_000, "cd": 2**31 - 1})) == [
        ("a", "b", 6_000_000_000),
        ("ab", "c", 3_000_000_000),
        ("c", "d", 2**31 - 1),
    ]


@quick
@given(word_counts)
def test_word_order_and_truncation_change_nothing(counts):
    model = train(counts, style="byte")
    size = (256 + len(model)) // 2
    assert named(model.truncated(size)) == named(train(dict(reversed(counts.items())), style="byte", vocab_size=size))


def test_coverage_leaves_rare_characters_to_the_fallback():
    model = train({" aaaaaaaaa": 10, " é": 1}, character_coverage=0.9)
    assert model.tokenize(pa.array(["é"])).to_lists().to_pylist() == [["▁", "<0xC3>", "<0xA9>"]]
    assert "é" in train({" aaaaaaaaa": 10_000, " é": 1}, character_coverage=1).pieces.to_pylist()


@pytest.mark.parametrize("style", ["sentencepiece", "byte"])
def test_very_long_words_are_kept_whole(style):
    lines = ["".join(np.random.default_rng(0).choice(list("ACGT"), 300_000)), "a" * 70_000]
    model = train_bpe(count_pretokens(pa.array(lines), style), BpeOptions(vocab_size=2000, style=style))
    assert ("a", "a", 69_999) in named(model)
    assert model.decode(model.encode(lines)) == lines


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocab_size": 100}, "--vocab-size is 100"),
        ({"vocab_size": 261}, "alone need 262"),
        ({"max_piece_length": 0}, "max_piece_length"),
        ({"special_tokens": ("a b",)}, "without spaces"),
        ({"special_tokens": ("<s>",)}, "already"),
        ({"style": "byte", "byte_fallback": False}, "covers every character"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        train({"ab": 1}, **options)


def test_a_corpus_of_special_tokens_is_refused():
    with pytest.raises(InputError, match="only special tokens"):
        train({"<x>": 3}, special_tokens=("<x>",))
