"""`cky train`, `cky parse`, `cky eval` and `cky projectivity`."""

import functools
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, PositiveInt, model_validator

from corpusmill.core.cky import MAX_LENGTH
from corpusmill.core.errors import InputError
from corpusmill.core.settings import Location, Locations
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Job, Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.cky.model import GrammarFile, PcfgModel
    from corpusmill.transforms.artifact import Results

# Parsing does far more work for each byte than other jobs, so its blocks are small.
_BLOCK_LIMITS = {"smallest": 1 << 13, "largest": 1 << 17}
_SCORED_TREES_PER_BLOCK = 250


class CkyTrain(Job):
    """Learn a PCFG from a treebank, or binarise a grammar file."""

    kind = "pcfg"
    positional = ("inputs",)
    reads = ("inputs", "grammar")

    inputs: Locations | None = None
    """Treebanks in Penn brackets."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    grammar: Location | None = None
    """A CFG or PCFG in NLTK's notation, in place of a treebank."""
    vertical: int = Field(2, ge=1, le=4)
    """Labels that a symbol holds: 1 is its own alone, 2 adds its parent's."""
    horizontal: int = Field(1, ge=0)
    """Siblings that binarisation remembers."""
    splits: bool = True
    """Mark finer kinds of Penn labels, such as finite verb phrases."""
    plain: bool = False
    """The treebank's own rules, with no annotation or markovisation."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.inputs) == bool(self.grammar):
            raise ValueError("Give either treebanks or --grammar FILE")
        names = ["vertical", "horizontal", "splits", *(["plain"] if self.grammar else [])]
        changed = [name for name in names if getattr(self, name) != type(self).model_fields[name].default]
        if changed and (self.grammar or self.plain):
            raise ValueError(f"{changed[0]} has no effect with --{'grammar' if self.grammar else 'plain'}. Drop one")
        return self

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.core.cky.model import GrammarFile
        from corpusmill.core.cky.training import PLAIN, Annotation
        from corpusmill.transforms.cky import LearnGrammar, ReadTrees, grammar_parts
        from corpusmill.transforms.plumbing import Fan, Process

        if self.grammar:
            file = GrammarFile(self.grammar)
            return pipeline | Fan(lambda _: [file]) | Process(lambda file: grammar_parts(file.parser.grammar))
        annotation = PLAIN if self.plain else Annotation(self.vertical, self.horizontal, self.splits)
        return pipeline | ReadTrees(self.inputs or []) | LearnGrammar(annotation)


class _ParserJob(Job):
    kind = "parsed"
    reads = ("inputs", "model", "grammar")

    model: Location | None = None
    """The folder that cky train wrote."""
    grammar: Location | None = None
    """A CFG or PCFG in NLTK's notation, in place of a model."""
    max_length: PositiveInt = MAX_LENGTH
    """Longer sentences get a flat tree and the status too_long, and are not scored."""

    @model_validator(mode="after")
    def _one_grammar(self) -> Self:
        if bool(self.model) == bool(self.grammar):
            raise ValueError("Give either --model DIR or --grammar FILE")
        return self

    @functools.cached_property
    def loaded(self) -> "PcfgModel | GrammarFile":
        from corpusmill.core.cky.model import GrammarFile, PcfgModel

        return PcfgModel.open(self.model) if self.model else GrammarFile(self.grammar or "")


class CkyParse(_ParserJob, TokenJob):
    """Give every sentence of a corpus its most probable tree."""

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""

    def text(self) -> Tokenizing:
        chosen = self.tokenized_inputs or "tokenizer" in self.model_fields_set
        return super().text().model_copy(update={} if chosen else {"tokenizer": self.loaded.text.tokenizer})

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.cky import ParseSentences

        blocks, _ = self.read_tokens(pipeline, sink, self.text(), **_BLOCK_LIMITS)
        return blocks | ParseSentences(self.loaded, max_length=self.max_length)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.text.vocabulary import require_tokens

        totals = results.totals()
        require_tokens(totals.get("tokens", 0))
        return totals


class CkyEval(_ParserJob):
    """Parse a treebank's words, and score the brackets as EVALB does with Collins's parameters."""

    positional = ("inputs",)

    inputs: Locations
    """Treebanks in Penn brackets."""
    output: Location | None = None
    """A folder for each sentence's tree and counts."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.cky import ReadTrees, ScoreParses

        blocks = pipeline | ReadTrees(self.inputs, block_items=_SCORED_TREES_PER_BLOCK)
        return blocks | ScoreParses(self.loaded, max_length=self.max_length)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.cky import evalb

        counts, outcomes = evalb.total(results.of(evalb.BracketCounts)), results.totals()
        if not counts.sentences:
            raise InputError(
                f"The treebanks hold no tree of 1 to {self.max_length} words. Check the paths, or raise --max-length."
            )
        results.details["counts"] = counts._asdict()
        coverage = outcomes["parsed"] / counts.sentences
        return evalb.scores(counts) | {"coverage": coverage, "sentences": counts.sentences} | outcomes


class CkyProjectivity(Job):
    """Check which dependency trees are projective."""

    kind = "projectivity"
    positional = ("inputs",)

    inputs: Locations
    """Treebanks in CoNLL-U."""
    output: Location | None = None
    """A folder for each sentence's answer."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.cky import CheckProjectivity
        from corpusmill.transforms.treebank import ReadTreebank

        return pipeline | ReadTreebank(self.inputs) | CheckProjectivity()

    def summarize(self, results: "Results") -> Summary:
        if not results.values:
            raise InputError("The treebanks hold no sentences. Check the paths.")
        return results.totals()
