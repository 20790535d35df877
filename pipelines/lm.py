"""`lm train`, `lm perplexity` and `lm import`."""

from typing import TYPE_CHECKING, Any, Self

import pydantic
from pydantic import PositiveInt

from corpusmill.core.lm.settings import Smoothing
from corpusmill.core.settings import Location
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import CorpusJob, Job, Summary
from corpusmill.pipelines.ngrams import NgramJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results


class LmTrain(Smoothing, NgramJob):
    """Train an n-gram language model, on text or on ngrams artifacts."""

    kind = "lm"
    reads = ("inputs", "held_out", "vocabulary")

    min_count: PositiveInt = 1
    """Rarer words are trained as <unk>."""
    max_vocab: PositiveInt | None = None
    """Words beyond this many are trained as <unk>."""
    vocabulary: Location | None = None
    """Exactly the words to model: a file of words, or an lm or tokenize artifact."""
    held_out: Location | None = None
    """Other text, read like the inputs, on which interpolation fits its weights."""

    @pydantic.model_validator(mode="after")
    def _check_training(self) -> Self:
        if (self.held_out is None) == (self.smoothing == "interpolation"):
            raise ValueError("--smoothing interpolation and --held-out go together. Give both or neither")
        if len(self.prune or ()) > self.order:
            raise ValueError(f"prune has more values than the model has orders ({self.order})")
        if self.vocabulary and (self.max_vocab or self.min_count > 1):
            raise ValueError("vocabulary fixes the words. Leave out min_count and max_vocab")
        return self

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        import apache_beam as beam

        from corpusmill.core.lm.vocabulary import read_word_list
        from corpusmill.core.reading.settings import Reading
        from corpusmill.transforms.lm import TrainLanguageModel

        blocks, size = self.read_ngrams(pipeline, sink)
        held_out = None
        if self.held_out:
            reader = CorpusJob(inputs=self.held_out, output=None, **Reading.of(self).model_dump(exclude_unset=True))
            read = beam.ptransform_fn(lambda begin: reader.read_tokens(begin, sink, self.text())[0])
            held_out = pipeline | "held-out text" >> read()
        return blocks | TrainLanguageModel(
            self.order,
            Smoothing.of(self),
            min_count=self.min_count,
            max_vocab=self.max_vocab,
            vocabulary=read_word_list(self.vocabulary) if self.vocabulary else None,
            held_out=held_out,
            sentences=self.corpus_size().get("sentences"),
            size=size,
        )

    def summarize(self, results: "Results") -> Summary:
        return _model_summary(results) | self.corpus_size()


class LmPerplexity(CorpusJob):
    """Score text with a language model. With -o, also write a row for each document."""

    kind = "perplexity"

    model: Location
    """An lm artifact. Its own text settings apply."""
    output: Location | None = None
    """The folder for the rows."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.core.lm.model import LanguageModel
        from corpusmill.transforms.perplexity import ScoreText

        model = LanguageModel.open(self.model)
        model.require_probabilities()
        blocks, size = self.read_tokens(pipeline, sink, model.text)
        return blocks | ScoreText(model, rows=self.output is not None, size=size)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.lm.perplexity import summarize
        from corpusmill.core.text.vocabulary import require_tokens

        totals = results.totals()
        require_tokens(totals.get("tokens", 0))
        return summarize(totals)


class LmImport(Tokenizing, Job):
    """Read another tool's ARPA file, compressed or not. The text settings say how its training text was tokenised."""

    kind = "lm"
    positional = reads = ("arpa",)

    arpa: Location
    """The ARPA file."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    tokenizer: str = "whitespace"
    """As for other jobs. KenLM and SRILM split at white space."""

    def text(self) -> Tokenizing:
        return Tokenizing(**self.model_dump(include=set(Tokenizing.model_fields)))

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.arpa import ImportArpa

        return pipeline | ImportArpa(self.arpa)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.lm.arpa_import import require_size
        from corpusmill.transforms.ngrams import NgramFacts

        summary, declared = _model_summary(results), results.of(NgramFacts)[0].summary["ngrams"]
        for order in range(2, len(declared) + 1):
            require_size(self.arpa, order, declared[order - 1], summary["ngrams"][order - 1])
        return summary


def _model_summary(results: "Results") -> Summary:
    from corpusmill.transforms.ngrams import NgramFacts

    (facts,) = results.of(NgramFacts)
    results.details.update(facts.details)
    return facts.summary | {"ngrams": [facts.summary["vocabulary"], *results.totals()["ngrams"].tolist()]}
