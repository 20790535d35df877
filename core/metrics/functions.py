"""Each metric as a plain function of segments in memory. The result is the summary that the command prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.metrics.bleu import Bleu
from corpusmill.core.metrics.chrf import Chrf
from corpusmill.core.metrics.classification import F1
from corpusmill.core.metrics.metric import Metric, Summary
from corpusmill.core.metrics.rouge import Rouge
from corpusmill.core.metrics.scoring import Aligned, Scorer, Tally
from corpusmill.core.metrics.segments import SegmentError, Texts, as_strings
from corpusmill.core.metrics.settings import Sampling
from corpusmill.core.metrics.wer import Wer


def bleu(hypotheses: Texts, *references: Texts, **options: Any) -> Summary:
    """Corpus BLEU. `options` are those of `Bleu` and of `score`."""
    return _score_with(Bleu, hypotheses, references, options)


def chrf(hypotheses: Texts, *references: Texts, **options: Any) -> Summary:
    """Corpus chrF, or chrF++ with `word_order=2`. `options` are those of `Chrf` and of `score`."""
    return _score_with(Chrf, hypotheses, references, options)


def rouge(hypotheses: Texts, *references: Texts, **options: Any) -> Summary:
    """Mean ROUGE. `options` are those of `Rouge` and of `score`."""
    return _score_with(Rouge, hypotheses, references, options)


def wer(hypotheses: Texts, *references: Texts, **options: Any) -> Summary:
    """The word error rate, or the character error rate with `unit="char"`. `options` are those of `Wer` and `score`."""
    return _score_with(Wer, hypotheses, references, options)


def f1(predicted: Texts, gold: Texts, **options: Any) -> Summary:
    """F1 over labels or, with `spans=True`, over sentences of tags. `options` are those of `F1` and of `score`."""
    return _score_with(F1, predicted, [gold], options)


def score(
    metric: Metric[Any],
    hypotheses: Texts,
    *references: Texts,
    baseline: Texts | None = None,
    **sampling: Any,
) -> Summary:
    """Each of `references` has one text a hypothesis, or None where it has none.

    `sampling` is `bootstrap`, a number of resamples, and `seed`. A `baseline` system adds a paired test.
    """
    scorer = Scorer.of(metric, Sampling(**sampling), paired=baseline is not None)
    return scorer.summary(_tally(scorer, [hypotheses] if baseline is None else [hypotheses, baseline], references))


def score_segments(metric: Metric[Any], hypotheses: Texts, *references: Texts) -> pa.Table:
    """One row a segment."""
    rows: list[pa.Table] = []
    _tally(Scorer(metric), [hypotheses], references, rows)
    return pa.concat_tables(rows)


def _score_with(kind: Any, hypotheses: Texts, references: Sequence[Texts], options: dict[str, Any]) -> Summary:
    sampling = {name: options.pop(name) for name in ("baseline", *Sampling.model_fields) if name in options}
    return score(kind(**options), hypotheses, *references, **sampling)


def _tally(
    scorer: Scorer, systems: Sequence[Texts], references: Sequence[Texts], rows: list[pa.Table] | None = None
) -> Tally:
    scorer.check_references(len(references))
    if any(isinstance(side, str) for side in (*systems, *references)):
        raise UsageError("A string was given in place of a list of segments. Put a single segment in a list.")
    sides = [_segments(side, scorer.metric.takes_tags) for side in (*systems, *references)]
    sides = [pa.chunked_array([side]) for side in sides]
    size = len(sides[0])
    for place, side in enumerate(sides):
        if len(side) != size:
            other = "baseline hypotheses" if place < len(systems) else "references"
            raise InputError(f"There are {size:,} hypotheses and {len(side):,} {other}. Give one for each segment.")
    if not size:
        raise InputError("There are no segments to score. Give at least one hypothesis and its reference.")
    try:
        return scorer.tally(
            Aligned(np.arange(size, dtype=np.uint64), sides[: len(systems)], sides[len(systems) :]), rows
        )
    except SegmentError as error:
        raise InputError(f"The segment at index {error.segment}: {error}") from None


def _segments(side: Any, tags: bool) -> pa.Array:
    if isinstance(side, pa.Array | pa.ChunkedArray):
        return as_strings(side)
    texts = []
    for text in side:
        if not isinstance(text, str):
            if isinstance(text, list | tuple | np.ndarray):
                if not tags:
                    raise UsageError("A segment is a list. Give texts, and each set of references as its own argument.")
                text = " ".join(text)
            # Data frames mark a missing value with NaN, which is unequal to itself.
            text = None if text is None or text != text else str(text)
        texts.append(text)
    return as_strings(texts)
