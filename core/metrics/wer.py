"""Word and character error rates: Levenshtein distance over the reference's length, as jiwer computes it.

Several alignments can have the least cost, and they differ in their counts. RapidFuzz chooses, as it does for jiwer.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from corpusmill.core.arrays import Doubles, Longs, arrow, offsets_of
from corpusmill.core.metrics.metric import Metric, Summary, weighted_sums
from corpusmill.core.metrics.segments import by_side, present, refuse_long, rewrite, stack
from corpusmill.core.metrics.settings import WerSettings
from corpusmill.core.metrics.tokenizers import split

MAX_TOKENS = 300_000
_COUNTS = ("hits", "substitutions", "deletions", "insertions")
_OPERATIONS = {"equal": "equal", "replace": "substitute", "delete": "delete", "insert": "insert"}
_STEP = pa.struct(dict.fromkeys(("operation", "reference", "hypothesis"), pa.string()))


class Edits(NamedTuple):
    counts: Longs
    """(segments, 4): hits, substitutions, deletions and insertions."""
    operations: list[Any]
    """Each segment's edit operations."""
    chosen: Longs
    """The reference that each segment is aligned with."""
    tokens: list[Sequence[Any]]
    """The hypotheses and then each side of references, as strings or as lists of places in `words`."""
    words: pa.Array | None


class Wer(WerSettings, Metric[Edits]):
    def measure(self, hypotheses: pa.Array, references: Sequence[pa.Array]) -> Edits:
        tokens, offsets, words = self._tokens(stack([hypotheses, *references]))
        size, (hypothesis, *sides) = len(hypotheses), by_side(offsets, 1 + len(references))
        for side in sides:
            refuse_long(hypothesis, side, MAX_TOKENS, "Split the text into shorter segments.")
        edits = [list(map(Levenshtein.editops, tokens[size * (i + 1) :], tokens[:size])) for i in range(len(sides))]
        distances, lengths = np.array([list(map(len, side)) for side in edits], np.int64), np.diff(sides)
        # The fewest errors win, and then the longest reference.
        chosen = np.where([present(side) for side in references], (distances << 32) - lengths, 2**62).argmin(0)
        operations = [edits[side][row] for row, side in enumerate(chosen.tolist())]
        hits = np.array([sum([run.size for run in each.as_matching_blocks()]) for each in operations], np.int64)
        distance, length = distances[chosen, np.arange(size)], lengths[chosen, np.arange(size)]
        insertions, deletions = distance - length + hits, distance - np.diff(hypothesis) + hits
        counts = np.column_stack([hits, length - hits - deletions, deletions, insertions])
        return Edits(counts, operations, chosen, tokens, words)

    def total(self, statistics: Edits) -> Longs:
        return np.asarray(statistics.counts.sum(0))

    def resample(self, statistics: Edits, weights: Doubles) -> Longs:
        return weighted_sums(statistics.counts, weights)

    def scores(self, resampled: Longs) -> dict[str, Doubles]:
        """Against empty references the rate is the number of insertions, as in jiwer."""
        return {"score": resampled[..., 1:].sum(-1) / resampled[..., :3].sum(-1).clip(1)}

    def summary(self, total: Longs) -> Summary:
        return {
            "score": float(self.scores(total)["score"]),
            "distance": int(total[1:].sum()),
            **dict(zip(_COUNTS, total.tolist(), strict=True)),
            "reference_length": int(total[:3].sum()),
        }

    def signature(self) -> str:
        return f"case:{'lc' if self.lowercase else 'mixed'}|unit:{self.unit}"

    def rows(self, statistics: Edits) -> dict[str, pa.Array]:
        counts, operations, chosen, tokens, words = statistics
        if words is not None:
            spelling = words.to_pylist()
            tokens = [[spelling[word] for word in segment] for segment in tokens]
        join = "".join if words is None else " ".join
        steps, sizes = [], []
        for row, (edits, side) in enumerate(zip(operations, chosen.tolist(), strict=True)):
            wanted, found, runs = tokens[(side + 1) * len(counts) + row], tokens[row], edits.as_opcodes().as_list()
            steps += [(_OPERATIONS[tag], join(wanted[a:b]), join(found[c:d])) for tag, a, b, c, d in runs]
            sizes.append(len(runs))
        return {
            "score": arrow(self.scores(counts)["score"]),
            **dict(zip(_COUNTS, map(arrow, counts.T), strict=True)),
            "alignment": pa.LargeListArray.from_arrays(arrow(offsets_of(np.array(sizes))), pa.array(steps, _STEP)),
        }

    def _tokens(self, texts: pa.Array) -> tuple[list[Sequence[Any]], Longs, pa.Array | None]:
        texts = rewrite(texts, str.lower) if self.lowercase else texts
        if self.unit == "char":
            stripped = [text.strip() for text in texts.to_pylist()]
            return stripped, offsets_of(np.array(list(map(len, stripped)))), None
        words, ids, offsets = split(texts, "jiwer")
        flat = ids.tolist()
        return [flat[start:end] for start, end in pairwise(offsets.tolist())], offsets, words
