"""Precision, recall, F1 and accuracy, for class labels and for tagged spans.

The additive statistic is a `Confusion`: count each block with `count_labels` or `count_spans`, add the results,
and call `summary`. Labels agree with scikit-learn, spans with seqeval's default mode (which follows conlleval).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.core.arrays import Doubles, numbers
from corpusmill.core.errors import InputError
from corpusmill.core.metrics.segments import SegmentError, as_strings

Integers = NDArray[np.integer[Any]]
MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Confusion:
    """Counts by (gold, predicted) label. A missed span is (type, None) and a spurious one is (None, type)."""

    cells: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    items: int = 0
    """How many labels or tags were compared."""
    correct: int = 0

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.cells + other.cells, self.items + other.items, self.correct + other.correct)

    @property
    def accuracy(self) -> float:
        return self.correct / max(self.items, 1)

    def by_class(self) -> tuple[list[str], Integers]:
        """The sorted labels, and their (classes, 3) counts: matched, predicted, gold."""
        labels = sorted({label for cell in self.cells for label in cell if label is not None})
        counts = {label: [0, 0, 0] for label in (*labels, None)}
        for (gold, predicted), count in self.cells.items():
            counts[gold][0] += count * (gold == predicted)
            counts[predicted][1] += count
            counts[gold][2] += count
        return labels, np.array([counts[label] for label in labels], np.int64).reshape(-1, 3)

    def summary(self) -> dict[str, Any]:
        """Accuracy, and micro (at the top level), macro, weighted and per-class scores, as fractions of 1."""
        labels, counts = self.by_class()
        scores, support = precision_recall_f1(counts), counts[:, 2]
        return {
            **_named(precision_recall_f1(counts.sum(0))),
            "accuracy": self.accuracy,
            "macro": _named(macro_average(counts)),
            "weighted": _named((scores * support[:, None]).sum(0) / max(support.sum(), 1)),
            "classes": {
                label: {**_named(row), "support": int(size)}
                for label, row, size in zip(labels, scores, support, strict=True)
            },
        }

    def table(self) -> pa.Table:
        """The confusion table: one row (gold, predicted, count) for each pair that occurs, sorted."""
        schema = pa.schema({"gold": pa.string(), "predicted": pa.string(), "count": pa.int64()})
        rows = [dict(zip(schema.names, (*cell, count), strict=True)) for cell, count in self.cells.items()]
        return pa.Table.from_pylist(rows, schema).sort_by([("gold", "ascending"), ("predicted", "ascending")])


class Pairs(NamedTuple):
    """Gold and predicted classes side by side, as indices into `labels`; -1 where a span has no partner."""

    labels: list[str]
    gold: Integers
    predicted: Integers
    segment: Integers
    """The segment of each pair."""
    items: Integers
    """Per segment, how many labels or tags it has."""
    correct: Integers

    def confusion(self) -> Confusion:
        names = [None, *self.labels]
        keys, counts = np.unique((self.gold + np.int64(1)) * len(names) + self.predicted + 1, return_counts=True)
        cells = [(names[key // len(names)], names[key % len(names)]) for key in keys.tolist()]
        counted = Counter(dict(zip(cells, counts.tolist(), strict=True)))
        return Confusion(counted, int(self.items.sum()), int(self.correct.sum()))


def precision_recall_f1(counts: Integers) -> Doubles:
    """(..., 3) counts of matched, predicted and gold items to (..., 3) scores. Nothing over nothing is 0."""
    matched, predicted, gold = np.moveaxis(counts, -1, 0)
    wholes = np.stack([predicted, gold, predicted + gold], -1).clip(1)
    return np.asarray(np.stack([matched, matched, 2 * matched], -1) / wholes)


def macro_average(counts: Integers) -> Doubles:
    """(..., classes, 3) counts to (..., 3) mean scores, over the classes that occur on either side."""
    scores: Doubles = precision_recall_f1(counts).sum(-2) / counts.any(-1).sum(-1)[..., None].clip(1)
    return scores


def count_labels(predicted: Sequence[str] | pa.Array, gold: Sequence[str] | pa.Array) -> Confusion:
    """Compare one label an item. Arrow arrays may be dictionary-encoded."""
    return pair_labels(predicted, gold).confusion()


def count_spans(predicted: Sequence[str] | pa.Array, gold: Sequence[str] | pa.Array, offsets: Integers) -> Confusion:
    """Compare BIO, IOBES or BILOU tags. Sentence i holds the tags from `offsets[i]` to `offsets[i + 1]`."""
    return pair_spans(predicted, gold, offsets).confusion()


def pair_labels(predicted: Sequence[str] | pa.Array, gold: Sequence[str] | pa.Array) -> Pairs:
    labels, predicted_ids, gold_ids = _encode(predicted, gold)
    correct = (predicted_ids == gold_ids).astype(np.int64)
    return Pairs(labels, gold_ids, predicted_ids, np.arange(len(correct)), np.ones_like(correct), correct)


def pair_spans(predicted: Sequence[str] | pa.Array, gold: Sequence[str] | pa.Array, offsets: Integers) -> Pairs:
    tags, predicted_ids, gold_ids = _encode(predicted, gold)
    sentence = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    unknown = [i for i, tag in enumerate(tags) if tag != "O" and tag[:2].rstrip("-") not in tuple("BIESLU")]
    if len(wrong := np.flatnonzero(np.isin(predicted_ids, unknown) | np.isin(gold_ids, unknown))):
        tag = tags[gold_ids[wrong[0]] if gold_ids[wrong[0]] in unknown else predicted_ids[wrong[0]]]
        message = f"{tag!r} is not a span tag. Use O, or B-, I-, E-, S-, L- or U- and a type, in capitals."
        raise SegmentError(message, int(sentence[wrong[0]]))
    types = sorted({tag[2:] or "_" for tag in tags if tag != "O"})
    index = {name: i for i, name in enumerate(types)}
    kinds = np.array([-1 if tag == "O" else index[tag[2:] or "_"] for tag in tags], np.int64)
    opens, closes = (np.array([tag[:1] in letters for tag in tags], bool) for letters in ("BSU", "ESLU"))

    def spans(ids: Integers) -> tuple[Integers, Integers]:
        """Per token, the type and last token of the span that starts there, or -1."""
        kind = kinds[ids]
        cut = np.ones(len(ids) + 1, bool)
        cut[1:-1] = opens[ids[1:]] | closes[ids[:-1]] | (kind[1:] != kind[:-1]) | (sentence[1:] != sentence[:-1])
        last = np.full(len(ids), -1)
        last[cut[:-1]] = np.flatnonzero(cut[1:])
        return np.where(cut[:-1], kind, -1), last

    (found, found_last), (wanted, wanted_last) = spans(predicted_ids), spans(gold_ids)
    same = (found == wanted) & (found_last == wanted_last)
    golden, spurious = np.flatnonzero(wanted >= 0), np.flatnonzero((found >= 0) & ~same)
    return Pairs(
        types,
        np.concatenate([wanted[golden], np.full(len(spurious), -1)]),
        np.concatenate([np.where(same, found, -1)[golden], found[spurious]]),
        sentence[np.concatenate([golden, spurious])],
        np.diff(offsets),
        np.bincount(sentence[predicted_ids == gold_ids], minlength=len(offsets) - 1),
    )


def _encode(
    predicted: Sequence[str] | pa.Array, gold: Sequence[str] | pa.Array
) -> tuple[list[str], Integers, Integers]:
    if len(predicted) != len(gold):
        raise InputError(f"There are {len(predicted):,} predicted labels and {len(gold):,} gold ones. Give one each.")
    both = pa.concat_arrays([as_strings(predicted), as_strings(gold)]).dictionary_encode()
    if both.null_count:
        raise InputError(f"{both.null_count:,} labels are missing. Give every item a label.")
    ids = numbers(both.indices)
    return both.dictionary.to_pylist(), ids[: len(gold)], ids[len(gold) :]


def _named(scores: Doubles) -> dict[str, float]:
    return dict(zip(MEASURES, scores.tolist(), strict=True))
