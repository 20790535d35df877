"""F1 as a metric over segments: a segment is one class label, or one sentence's tags with spaces between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Doubles, Longs, arrow
from corpusmill.core.metrics.f1 import (
    Confusion,
    Pairs,
    macro_average,
    pair_labels,
    pair_spans,
    precision_recall_f1,
)
from corpusmill.core.metrics.metric import Metric, Summary, ratio, weighted_sums
from corpusmill.core.metrics.segments import SegmentError, as_strings, by_side, stack
from corpusmill.core.metrics.settings import F1Settings
from corpusmill.core.metrics.tokenizers import split


@dataclass(frozen=True)
class Resamples:
    tags: Longs
    """(resamples, 2): correct and all."""
    classes: dict[str, Longs]
    """(resamples, 3) for each class: matched, predicted and gold."""

    def __add__(self, other: "Resamples") -> "Resamples":
        added = {label: counts + self.classes.get(label, 0) for label, counts in other.classes.items()}
        return Resamples(self.tags + other.tags, self.classes | added)


class F1(F1Settings, Metric[Pairs]):
    many_references: ClassVar[bool] = False

    @property
    def takes_tags(self) -> bool:
        return self.spans

    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Pairs:
        if not self.spans:
            tabbed = pc.match_substring(predicted := pc.utf8_trim_whitespace(hypotheses), "\t")
            for row in pc.indices_nonzero(tabbed)[:1].to_pylist():
                raise SegmentError(
                    "The label holds a tab. For a file with a word and its tag a line, add --columns.", row
                )
            return pair_labels(predicted, pc.utf8_trim_whitespace(references[0]))
        words, ids, offsets = split(stack([hypotheses, *references]), "none")
        found, wanted = (np.diff(side) for side in by_side(offsets, 2))
        for row in np.flatnonzero(found != wanted)[:1]:
            raise SegmentError(f"{found[row]:,} tags against {wanted[row]:,} gold tags. Give each word one tag.", row)
        tags = words.take(arrow(ids))
        return pair_spans(tags[: len(ids) // 2], tags[len(ids) // 2 :], offsets[: len(found) + 1])

    def total(self, statistics: Pairs) -> Confusion:
        return statistics.confusion()

    def resample(self, statistics: Pairs, weights: Doubles) -> Resamples:
        from scipy.sparse import coo_array

        labels, gold, predicted, segment, items, correct = statistics
        parts = []
        for ids in (np.where(gold == predicted, gold, -1), predicted, gold):
            places = ids[ids >= 0], segment[ids >= 0]
            parts.append(coo_array((np.ones(len(places[0])), places), (len(labels), len(items))).tocsr() @ weights)
        classes = dict(zip(labels, np.stack(parts, -1).astype(np.int64), strict=True))
        return Resamples(weighted_sums(np.column_stack([correct, items]), weights), classes)

    def scores(self, resampled: Resamples) -> dict[str, Doubles]:
        rows = [resampled.classes[label] for label in sorted(resampled.classes)]
        counts = np.array(rows, np.int64).reshape(len(rows), len(resampled.tags), 3).swapaxes(0, 1)
        return {
            "f1": precision_recall_f1(counts.sum(1))[:, 2],
            "macro_f1": macro_average(counts)[:, 2],
            "accuracy": ratio(*resampled.tags.T),
        }

    def summary(self, total: Confusion) -> Summary:
        return total.summary()

    def signature(self) -> str:
        return f"unit:{'span' if self.spans else 'label'}"

    def rows(self, statistics: Pairs) -> dict[str, pa.Array]:
        labels, gold, predicted, segment, items, correct = statistics
        if not self.spans:
            names = as_strings(labels)
            columns = names.take(arrow(gold)), names.take(arrow(predicted)), arrow(correct > 0)
            return dict(zip(("gold", "predicted", "correct"), columns, strict=True))
        kinds = {"matched_spans": gold == predicted, "predicted_spans": predicted >= 0, "gold_spans": gold >= 0}
        counts = {name: arrow(np.bincount(segment[kept], minlength=len(items))) for name, kept in kinds.items()}
        return {**counts, "tags": arrow(items), "correct_tags": arrow(correct)}

    def tables(self, total: Confusion) -> dict[str, pa.Table]:
        score = pa.float64()
        schema = pa.schema(
            {"label": pa.string(), "precision": score, "recall": score, "f1": score, "support": pa.int64()}
        )
        rows = [{"label": label, **scores} for label, scores in total.summary()["classes"].items()]
        return {"confusion": total.table(), "classes": pa.Table.from_pylist(rows, schema)}
