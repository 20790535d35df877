"""`bleu`, `chrf`, `rouge`, `wer` and `f1`: align, take statistics per block, sum, and apply the formula."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from corpusmill.core.errors import UsageError
from corpusmill.core.metrics.settings import (
    BleuSettings,
    ChrfSettings,
    F1Settings,
    Name,
    Names,
    RougeSettings,
    Sampling,
    WerSettings,
)
from corpusmill.core.reading.settings import Format, Reading
from corpusmill.core.settings import Location, Locations
from corpusmill.pipelines.job import Job, Summary

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.metrics.layout import Layout, Unit
    from corpusmill.core.metrics.metric import Metric
    from corpusmill.core.metrics.scoring import Scorer
    from corpusmill.transforms.artifact import Results


class _MetricJob(Sampling, Job):
    kind = "scores"
    positional = ("hyp",)
    reads = ("hyp", "ref", "baseline")

    hyp: Location
    """The system's output, a segment a line or a row: a file, a folder of shards, a glob in quotes, or a URL."""
    ref: Locations | None = None
    """The references, likewise. Repeat the flag for each set. Omit it if they are fields of HYP."""
    output: Location | None = None
    """A folder for the summary and a row for each segment."""
    hyp_field: Name | None = None
    """The field of a table that holds the hypotheses."""
    ref_field: Names | None = None
    """The field that holds the references. Repeat the flag for each set."""
    id_field: Name | None = None
    """Join the tables by this field, rather than by position."""
    baseline: Location | None = None
    """Another system's output, for a paired test."""
    baseline_field: Name | None = None
    """The field that holds the other system's output: in the baseline's table, or else in HYP."""
    format: Format | None = None
    """The format of every input. By default, each file's name decides."""
    encoding: str = "utf-8"
    """Such as cp1252, utf-16 or shift-jis."""
    separator: str | None = None
    """The character between the cells of a CSV file. By default, the header shows it."""
    quotes: bool | None = None
    """Whether double quotes enclose cells. They do in CSV, and in TSV that uses them in no other way."""

    def metric(self) -> "Metric[Any]":
        raise NotImplementedError

    def text_unit(self, path: str) -> "Unit":
        """What a segment is, in an input that is not a table."""
        return "line"

    @functools.cached_property
    def scorer(self) -> "Scorer":
        from corpusmill.core.metrics.scoring import Scorer

        return Scorer.of(self.metric(), self, paired=bool(self.baseline or self.baseline_field))

    @functools.cached_property
    def layout(self) -> "Layout":
        from corpusmill.core.metrics.layout import Side, lay_out

        if not (self.ref or self.ref_field):
            raise UsageError("No references are given. Give --ref FILE, or --ref-field NAME if HYP is a table.")
        systems = [Side(self.hyp, self.hyp_field, "--hyp-field")]
        if self.baseline or self.baseline_field:
            systems.append(Side(self.baseline or self.hyp, self.baseline_field or self.hyp_field, "--baseline-field"))
        fields: Sequence[str | None] = self.ref_field or ()
        references = [Side(path, field, "--ref-field") for path in self.ref or [self.hyp] for field in fields or [None]]
        self.scorer.check_references(len(references))
        return lay_out(systems, references, Reading.of(self), self.text_unit)

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.metrics import AlignSegments, ScoreSegments

        return pipeline | AlignSegments(self.layout) | ScoreSegments(self.scorer, with_rows=bool(self.output))

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.transforms.metrics import summarize_scores

        return summarize_scores(self.scorer, self.layout, results)


class Bleu(BleuSettings, _MetricJob):
    """Corpus BLEU, from 0 to 100, as sacreBLEU computes it."""

    def metric(self) -> "Metric[Any]":
        from corpusmill.core.metrics import bleu

        return bleu.Bleu.of(self)


class Chrf(ChrfSettings, _MetricJob):
    """Corpus chrF or chrF++, from 0 to 100, as sacreBLEU computes it."""

    def metric(self) -> "Metric[Any]":
        from corpusmill.core.metrics import chrf

        return chrf.Chrf.of(self)


class Rouge(RougeSettings, _MetricJob):
    """Mean ROUGE precision, recall and F, as fractions of 1."""

    def metric(self) -> "Metric[Any]":
        from corpusmill.core.metrics import rouge

        return rouge.Rouge.of(self)


class Wer(WerSettings, _MetricJob):
    """The word or character error rate, as a fraction, as jiwer computes it."""

    def metric(self) -> "Metric[Any]":
        from corpusmill.core.metrics import wer

        return wer.Wer.of(self)


class F1(F1Settings, _MetricJob):
    """Precision, recall, F1 and accuracy of class labels or of tagged spans, as fractions of 1."""

    columns: bool | None = None
    """Read text as column files, a word a line. By default this is told from the name or, for spans, the content."""

    def metric(self) -> "Metric[Any]":
        from corpusmill.core.metrics import classification

        return classification.F1.of(self)

    def text_unit(self, path: str) -> "Unit":
        from corpusmill.core.metrics.layout import is_column_file

        columns = is_column_file(path, spans=self.spans) if self.columns is None else self.columns
        return "line" if not columns else "sentence" if self.spans else "word"
