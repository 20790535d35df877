"""chrF and chrF++ (Popović 2015, 2017), as sacreBLEU computes them.

A segment's statistics are, for each order of characters and then of words, the n-grams of the hypothesis,
of its best reference, and of both.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Ints, Longs, arrow
from corpusmill.core.metrics.metric import CountingMetric, Summary, ratio
from corpusmill.core.metrics.overlap import ngram_matches, ngram_totals
from corpusmill.core.metrics.segments import by_side, present, rewrite, stack
from corpusmill.core.metrics.settings import ChrfSettings
from corpusmill.core.metrics.tokenizers import characters, chrf_words

_EPSILON = 1e-16


class Chrf(ChrfSettings, CountingMetric):
    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Longs:
        texts = stack([hypotheses, *references])
        texts = rewrite(texts, str.lower) if self.lowercase else texts
        counts = _count(*characters(texts, spaces=self.whitespace), len(references), self.char_order)
        if self.word_order:
            words = chrf_words(texts)
            counts = np.concatenate([counts, _count(words.ids, words.offsets, len(references), self.word_order)], -1)
        if len(references) == 1:
            return counts.reshape(counts.shape[1:])
        best = np.where([present(side) for side in references], self._formula(counts)[0], -1).argmax(0)
        chosen: Longs = counts[best, np.arange(len(best))]
        return chosen

    def scores(self, resampled: Longs) -> dict[str, Doubles]:
        return {"score": self._formula(resampled)[0]}

    def summary(self, total: Longs) -> Summary:
        scores = dict(zip(("score", "precision", "recall"), map(float, self._formula(total)), strict=True))
        return {**scores, "name": f"chrF{self.beta:g}" + "+" * self.word_order}

    def signature(self) -> str:
        case, effective = "lc" if self.lowercase else "mixed", "no" if self.eps_smoothing else "yes"
        space, beta = "yes" if self.whitespace else "no", f"|beta:{self.beta:g}" if self.beta != 2 else ""
        return f"case:{case}|eff:{effective}|nc:{self.char_order}|nw:{self.word_order}|space:{space}{beta}"

    def rows(self, statistics: Longs) -> dict[str, pa.Array]:
        return dict(zip(("score", "precision", "recall"), map(arrow, self._formula(statistics)), strict=True))

    def _formula(self, statistics: Longs) -> tuple[Doubles, Doubles, Doubles]:
        """F, precision and recall in percent.

        Sums run left to right, as sacreBLEU's do: the last bit decides between references that nearly tie.
        """
        found, wanted, matches = (np.moveaxis(statistics[..., part::3], -1, 0) for part in range(3))
        factor, used = self.beta**2, ((found > 0) & (wanted > 0)).sum(0)
        precisions, recalls = ratio(matches, found), ratio(matches, wanted)
        precision, recall = ratio(sum(precisions), used), ratio(sum(recalls), used)
        if self.eps_smoothing:
            precisions, recalls = np.where(found, precisions, _EPSILON), np.where(wanted, recalls, _EPSILON)
            below = factor * precisions + recalls
            each = np.where(below > 0, ratio((1 + factor) * precisions * recalls, below), _EPSILON)
            return np.asarray(100 * sum(each) / len(each)), 100 * precision, 100 * recall
        score = ratio((1 + factor) * precision * recall, factor * precision + recall)
        return 100 * score, 100 * precision, 100 * recall


def _count(ids: Ints, offsets: Longs, references: int, order: int) -> Longs:
    """(references, segments, 3 * order). An order that the reference is too short for counts nothing."""
    hypothesis, *sides = by_side(offsets, 1 + references)
    counts = np.empty((references, len(hypothesis) - 1, 3 * order), np.int64)
    for side, out in zip(sides, counts, strict=True):
        out[:, 1::3] = wanted = ngram_totals(side, order)
        out[:, 0::3] = ngram_totals(hypothesis, order) * (wanted > 0)
        out[:, 2::3] = ngram_matches(ids, hypothesis, [side], order)
    return counts
