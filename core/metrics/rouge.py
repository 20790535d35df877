"""ROUGE-N, ROUGE-L and ROUGE-Lsum (Lin 2004): the mean over segments of precision, recall and F.

A segment's statistics are a 1, to count it, and each score in fixed point as two 31-bit integers.
Integers add exactly, so the means do not depend on the order of the sum.
"""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Doubles, Flags, Longs, arrow, numbers, string_buffers
from corpusmill.core.jit import kernel
from corpusmill.core.metrics.f1 import MEASURES
from corpusmill.core.metrics.metric import CountingMetric, Summary
from corpusmill.core.metrics.overlap import lcs_lengths, ngram_matches, union_lcs_lengths
from corpusmill.core.metrics.segments import as_strings, by_side, present, refuse_long, stack
from corpusmill.core.metrics.settings import RougeSettings
from corpusmill.core.metrics.tokenizers import rouge_tokens
from corpusmill.core.text.blocks import Tokens

MAX_TOKENS = 50_000
_UNIT = float(2**31)


class Rouge(RougeSettings, CountingMetric):
    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Longs:
        tokens, sentences = self._tokens(stack([hypotheses, *references]))
        ids, vocabulary, count = tokens.ids, len(tokens.words), 1 + len(references)
        hypothesis, *sides = by_side(tokens.offsets[sentences], count)
        own, *others = by_side(sentences, count)
        order = max((int(variant) for variant in self.variants if variant.isdigit()), default=0)
        lost = np.array([int(variant) - 1 if variant.isdigit() else 0 for variant in self.variants])
        statistics = np.ones((len(hypotheses), 1 + 6 * len(lost)), np.int64)
        best = np.full((len(hypotheses), len(lost)), -1.0)
        for side, other, texts in zip(sides, others, references, strict=True):
            matches = dict(zip("123456789", ngram_matches(ids, hypothesis, [side], order).T, strict=False))
            if {"L", "Lsum"} & set(self.variants):
                refuse_long(hypothesis, side, MAX_TOKENS, "Split the text, or leave out the variants L and Lsum.")
                matches["L"] = matches["Lsum"] = lcs_lengths(ids, vocabulary, hypothesis, side)
            if "Lsum" in self.variants and len(sentences) < len(tokens.offsets):
                matches["Lsum"] = union_lcs_lengths(ids, vocabulary, tokens.offsets, own, other)
            chosen = np.stack([matches[variant] for variant in self.variants])
            _keep_best(np.ascontiguousarray(chosen), lost, hypothesis, side, present(texts), best, statistics)
        return statistics

    def scores(self, resampled: Longs) -> dict[str, Doubles]:
        return {name: means[2] for name, means in self._means(resampled).items()}

    def summary(self, total: Longs) -> Summary:
        return {name: dict(zip(MEASURES, means.tolist(), strict=True)) for name, means in self._means(total).items()}

    def signature(self) -> str:
        stemmer = "no" if not self.stem else "porter" if self.language == "english" else self.language
        marks = f"|marks:{' '.join(self.sentence_marks)}" if self.sentence_marks else ""
        return f"tok:{self.tokenizer}|stem:{stemmer}{marks}"

    def rows(self, statistics: Longs) -> dict[str, pa.Array]:
        means = self._means(statistics).items()
        return {f"{name}_{part}": arrow(rows[i]) for name, rows in means for i, part in enumerate(MEASURES)}

    def _means(self, statistics: Longs) -> dict[str, Doubles]:
        """For each variant, its (3, ...) precision, recall and F."""
        means = ((statistics[..., 1::2] + statistics[..., 2::2] / _UNIT) / _UNIT / statistics[..., :1].clip(1)).T
        return {f"rouge{variant}": means[3 * i : 3 * i + 3] for i, variant in enumerate(self.variants)}

    def _tokens(self, texts: pa.Array) -> tuple[Tokens, Longs]:
        """The tokens of each sentence, and the offsets of each segment's sentences."""
        for mark in self.sentence_marks:
            texts = pc.replace_substring(texts, mark, "\n")
        sentences = np.arange(len(texts) + 1)
        if (string_buffers(texts)[0] == ord("\n")).any():
            lists = pc.split_pattern(texts, "\n")
            texts, sentences = lists.values, numbers(lists.offsets).astype(np.int64)
        tokens = rouge_tokens(texts, self.tokenizer)
        if self.stem:
            tokens = tokens.rename(as_strings(_stems(tokens.words.to_pylist(), self.language)))
        return tokens, sentences


def _stems(words: list[str], language: str) -> list[str]:
    """Words of up to three characters are left alone, as in the original ROUGE."""
    if language == "english":
        return [_porter(word) if len(word) > 3 else word for word in words]
    import Stemmer

    stem = Stemmer.Stemmer(language, 0).stemWord
    return [stem(word) if len(word) > 3 else word for word in words]


@functools.lru_cache(maxsize=1 << 18)
def _porter(word: str) -> str:
    """rouge-score uses NLTK's variant of Porter's stemmer, which differs from Snowball's."""
    from nltk.stem.porter import PorterStemmer  # type: ignore[import-untyped]

    return str(PorterStemmer().stem(word))


@kernel
def _keep_best(
    matches: Longs, lost: Longs, hypothesis: Longs, reference: Longs, given: Flags, best: Doubles, statistics: Longs
) -> None:
    """Record the scores wherever this reference has a higher F than those before it.

    `matches` is (variants, segments). A segment has `lost[variant]` fewer n-grams than tokens.
    """
    for row in range(len(given)):
        for variant in range(len(lost) if given[row] else 0):
            precision = matches[variant, row] / max(hypothesis[row + 1] - hypothesis[row] - lost[variant], 1)
            recall = matches[variant, row] / max(reference[row + 1] - reference[row] - lost[variant], 1)
            f = 2 * precision * recall / max(precision + recall, 1e-300)
            if f > best[row, variant]:
                best[row, variant] = f
                for part, score in enumerate((precision, recall, f)):
                    fixed = np.int64(score * _UNIT * _UNIT)
                    statistics[row, 6 * variant + 2 * part + 1] = fixed >> 31
                    statistics[row, 6 * variant + 2 * part + 2] = fixed & 0x7FFFFFFF
