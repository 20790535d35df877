"""BLEU (Papineni et al. 2002), as sacreBLEU computes it.

A segment's statistics are its length, the closest reference length, then matches and totals by order.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Longs, arrow
from corpusmill.core.metrics.metric import CountingMetric, Summary, list_column, ratio
from corpusmill.core.metrics.overlap import ngram_matches, ngram_totals
from corpusmill.core.metrics.segments import by_side, present, rewrite, stack
from corpusmill.core.metrics.settings import SMOOTH_VALUES, BleuSettings
from corpusmill.core.metrics.tokenizers import bleu_tokens, mecab


class Bleu(BleuSettings, CountingMetric):
    def model_post_init(self, context: Any) -> None:
        if self.tokenizer.endswith("-mecab"):
            mecab(self.tokenizer)

    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Longs:
        texts = stack([hypotheses, *references])
        tokens = bleu_tokens(rewrite(texts, str.lower) if self.lowercase else texts, self.tokenizer)
        hypothesis, *sides = by_side(tokens.offsets, 1 + len(references))
        length = np.diff(hypothesis)
        # Ranking by (distance, length) in one integer: of two equally close references, the shorter wins.
        ranks = [
            np.where(present(texts), abs(np.diff(side) - length) * 2**32 + np.diff(side), 2**63 - 1)
            for side, texts in zip(sides, references, strict=True)
        ]
        matches = ngram_matches(tokens.ids, hypothesis, sides, self.order)
        return np.column_stack([length, np.min(ranks, 0) & 0xFFFFFFFF, matches, ngram_totals(hypothesis, self.order)])

    def scores(self, resampled: Longs) -> dict[str, Doubles]:
        return {"score": self._formula(resampled, self.effective_order)[0]}

    def summary(self, total: Longs) -> Summary:
        score, precisions, penalty = self._formula(total, self.effective_order)
        return {
            "score": float(score),
            "precisions": precisions.tolist(),
            "brevity_penalty": float(penalty),
            "hypothesis_length": int(total[0]),
            "reference_length": int(total[1]),
            "matches": total[2 : 2 + self.order].tolist(),
            "totals": total[2 + self.order :].tolist(),
        }

    def signature(self) -> str:
        smooth = self.smooth + (f"[{self._value:.2f}]" if self.smooth in SMOOTH_VALUES else "")
        name = mecab(self.tokenizer).signature() if self.tokenizer.endswith("-mecab") else self.tokenizer  # type: ignore[attr-defined]
        case, effective = "lc" if self.lowercase else "mixed", "yes" if self.effective_order else "no"
        order = f"|order:{self.order}" if self.order != 4 else ""
        return f"case:{case}|eff:{effective}|tok:{name}|smooth:{smooth}{order}"

    def rows(self, statistics: Longs) -> dict[str, pa.Array]:
        return {
            "score": arrow(self._formula(statistics, effective_order=True)[0]),
            "hypothesis_length": arrow(statistics[:, 0]),
            "reference_length": arrow(statistics[:, 1]),
            "matches": list_column(statistics[:, 2 : 2 + self.order]),
            "totals": list_column(statistics[:, 2 + self.order :]),
        }

    @property
    def _value(self) -> float:
        return SMOOTH_VALUES.get(self.smooth, 0.0) if self.smooth_value is None else self.smooth_value

    def _formula(self, statistics: Longs, effective_order: bool) -> tuple[Doubles, Doubles, Doubles]:
        """The score, the precisions in percent and the brevity penalty. Smoothing is Chen and Cherry's (2014)."""
        length, wanted = statistics[..., 0], statistics[..., 1]
        matches, totals = np.split(statistics[..., 2:].astype(float), 2, -1)
        penalty = np.where(length < wanted, np.exp(1 - ratio(wanted, length)) * (length > 0), 1.0)
        matched = matches.any(-1, keepdims=True)
        if self.smooth == "add-k":
            matches[..., 1:] += self._value
            totals[..., 1:] += self._value
        elif self.smooth != "none":
            floor = self._value if self.smooth == "floor" else 0.5 ** np.cumsum(matches == 0, -1)
            matches = np.where(matches == 0, floor, matches)
        precisions = ratio(100 * matches, totals) * matched
        used = (totals > 0) | (not effective_order) | ~matched
        logs = np.log(precisions, out=np.full_like(precisions, -np.inf), where=precisions > 0)
        return penalty * np.exp(logs.mean(-1, where=used)), precisions, penalty
