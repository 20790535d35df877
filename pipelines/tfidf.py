"""`tfidf`, and the queries on documents: `search` and `keywords`."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt

from corpusmill.core.errors import UsageError
from corpusmill.core.settings import Location
from corpusmill.core.text.settings import Tokenizing
from corpusmill.core.tfidf.settings import Weighting
from corpusmill.pipelines.job import Command, Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.tfidf.model import TermDocumentMatrix
    from corpusmill.transforms.artifact import Results


class Tfidf(Weighting, TokenJob):
    """Write the term-document matrix: each document's terms and weights, and each term's document frequency and idf."""

    kind = "tfidf"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    model: Location | None = None
    """An earlier tfidf artifact, whose terms, idf and settings are applied to these documents."""

    @functools.cached_property
    def loaded(self) -> "TermDocumentMatrix":
        from corpusmill.core.tfidf.model import TermDocumentMatrix

        model = TermDocumentMatrix.open(self.model)
        for name, value in Weighting.of(self).model_dump(exclude_unset=True).items():
            if value != (fitted := model.details["weighting"][name]):
                raise UsageError(f"{self.model} was fitted with {name}={fitted}, not {value}. Leave the setting out.")
        return model

    def text(self) -> Tokenizing:
        return self.agreed_text({self.model: self.loaded.text}) if self.model else super().text()

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.tfidf import ApplyTfidf, FitTfidf

        weighting = self._weighting()
        blocks, size = self.read_tokens(pipeline, sink, self.text(), largest=(1 << 23) // weighting.order)
        return blocks | (ApplyTfidf(self.loaded) if self.model else FitTfidf(weighting, size=size))

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.text.vocabulary import require_tokens

        totals = results.totals()
        require_tokens(totals.get("tokens", 0))
        results.details["weighting"] = self._weighting().model_dump()
        return {key: totals[key] for key in _FIGURES}

    def _weighting(self) -> Weighting:
        return Weighting(**self.loaded.details["weighting"]) if self.model else Weighting.of(self)


_FIGURES = ("documents", "empty_documents", "tokens", "mean_length", "vocabulary", "nonzeros")


class Search(Command):
    """List the documents that best match a text: by cosine, or by BM25 if that is the artifact's formula."""

    positional = ("artifact", "query")

    artifact: Location
    """The folder that tfidf wrote, or that embed made of one."""
    query: str
    """The text to look for."""
    limit: PositiveInt = 10
    """How many to list."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        from corpusmill.core.tfidf.model import WeightedTerms

        index = WeightedTerms.open(self.artifact)
        terms = index.words.take(index.transform([self.query]).indices).to_pylist()
        return {"query_terms": terms, "documents": index.search(self.query, self.limit)}


class Keywords(Command):
    """List a document's terms of highest weight."""

    positional = ("artifact", "document")

    artifact: Location
    """The folder that tfidf wrote."""
    document: str
    """The document's id, such as news.txt:12."""
    limit: PositiveInt = 10
    """How many to list."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        from corpusmill.core.tfidf.model import TermDocumentMatrix

        return {"terms": TermDocumentMatrix.open(self.artifact).keywords(self.document, self.limit)}
