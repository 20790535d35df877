"""`hmm train`, `hmm tag` and `hmm eval`."""

import functools
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from corpusmill.core.settings import Location, Locations
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Job, Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.hmm.model import HmmModel
    from corpusmill.transforms.artifact import Results

_CONFUSIONS_SHOWN = 5


class _TreebankJob(Job):
    positional = ("inputs",)

    inputs: Locations
    """Treebanks: CoNLL-U, column files, word/TAG lines or Penn brackets."""
    tags: str | None = None
    """The column of tags: upos, xpos or its number. By default upos in CoNLL-U, and a column file's last."""

    @field_validator("tags", mode="before")
    @classmethod
    def _column(cls, value: Any) -> str | None:
        from corpusmill.core.treebank.conllu import COLUMNS

        name = None if value is None else str(value).lower()
        if name is not None and name not in COLUMNS[2:] and not name.isdecimal():
            raise ValueError("give upos, xpos or a column's number")
        return name

    def read_treebank(self, pipeline: Any, tags: str | None) -> Any:
        from corpusmill.core.treebank.formats import read_sentences
        from corpusmill.transforms.treebank import ReadTreebank

        return pipeline | ReadTreebank(self.inputs, functools.partial(read_sentences, tags=tags))


class _TaggerJob(Job):
    kind = "tagged"

    model: Location
    """The folder that hmm train wrote."""
    exact: bool = False
    """Search without a beam."""

    @functools.cached_property
    def loaded(self) -> "HmmModel":
        from corpusmill.core.hmm.model import HmmModel

        return HmmModel.open(self.model)


class HmmTrain(_TreebankJob):
    """Train a tagger on a treebank: parts of speech, or any other tags such as BIO chunks and entities."""

    kind = "hmm"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    order: int = Field(3, ge=2, le=3)
    """3 for trigrams of tags, 2 for bigrams."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.hmm import CountTags

        return self.read_treebank(pipeline, self.tags) | CountTags()


class HmmTag(_TaggerJob, TokenJob):
    """Tag every sentence of a corpus. Without --tokenizer, text is cut by the tokeniser that hmm train reported."""

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""

    def text(self) -> Tokenizing:
        """Unless a tokeniser is given or the input is tokenised, the one that suits the model's treebank."""
        if self.tokenized_inputs or "tokenizer" in self.model_fields_set:
            return super().text()
        return super().text().model_copy(update={"tokenizer": self.loaded.text.tokenizer})

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.hmm import TagSentences

        blocks, _ = self.read_tokens(pipeline, sink, self.text())
        return blocks | TagSentences(self.loaded, exact=self.exact)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.text.vocabulary import require_tokens

        totals = results.totals()
        require_tokens(totals.get("tokens", 0))
        results.details["tags"] = self.loaded.tags
        return totals


class HmmEval(_TaggerJob, _TreebankJob):
    """Score a tagger against a treebank. The column of tags is by default the one it was trained on."""

    output: Location | None = None
    """A folder for the confusion table and each sentence's tags."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.hmm import ScoreTags

        blocks = self.read_treebank(pipeline, self.tags or self.loaded.settings["tags"])
        return blocks | ScoreTags(self.loaded, exact=self.exact)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.artifact.parts import Part
        from corpusmill.core.hmm.evaluation import Evaluation

        evaluation = sum(results.of(Evaluation), Evaluation())
        summary, table = evaluation.summary(self.loaded.tags), evaluation.tags.table()
        results.write(Part("confusion", 0, table))
        results.details["tags"] = self.loaded.tags
        ranked = table.sort_by([("count", "descending")]).to_pylist()
        wrong = [row for row in ranked if row["gold"] != row["predicted"]][:_CONFUSIONS_SHOWN]
        return summary | {"confusions": {f"{row['gold']} as {row['predicted']}": row["count"] for row in wrong}}
