"""Token blocks to the tables of a `tfidf` artifact."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import apache_beam as beam

from corpusmill.core.artifact.parts import Part
from corpusmill.core.text.blocks import Documents, TokenBlock, Tokens
from corpusmill.core.tfidf.bags import frequencies
from corpusmill.core.tfidf.settings import Weighting
from corpusmill.core.tfidf.terms import terms_of
from corpusmill.core.tfidf.vectorizer import Vectorizer
from corpusmill.transforms.plumbing import Fan, Process
from corpusmill.transforms.text import Planned, TakeCensus

if TYPE_CHECKING:
    from corpusmill.core.tfidf.model import TermDocumentMatrix


class _TermBlock(NamedTuple):
    index: int  # type: ignore[assignment]
    tokens: Tokens
    documents: Documents
    length: int
    """The number of tokens that the terms were made from."""

    @classmethod
    def of(cls, block: TokenBlock, settings: Weighting) -> "_TermBlock":
        terms = terms_of(block.tokens, settings.min_order, settings.order)
        return cls(block.index, terms, block.documents, len(block.tokens.ids))


class FitTfidf(beam.PTransform):
    """`TokenBlock`s to the `Part`s of the tables `documents` and `terms`, and dicts of figures."""

    def __init__(self, settings: Weighting | None = None, *, size: int = 0) -> None:
        super().__init__()
        self._settings, self._size = settings or Weighting(), size

    def expand(self, blocks: Any) -> Any:
        settings = self._settings
        census = TakeCensus(
            lambda census: Vectorizer.fit(settings, census.ranked, census.documents),
            tally=lambda block: frequencies(block.tokens, block.documents.offsets),
            size=self._size * settings.order**2,
        )

        def weigh(planned: Planned) -> Iterator[Any]:
            yield from _document_rows(planned.plan, planned.block)
            yield from _term_rows(planned.plan) if planned.first else ()

        terms = blocks | "terms" >> Process(lambda block: [_TermBlock.of(block, settings)])
        return terms | census | "weigh" >> Process(weigh)


class ApplyTfidf(beam.PTransform):
    """Like `FitTfidf`, with the terms and idf of an earlier artifact. It gives two PCollections."""

    def __init__(self, model: "TermDocumentMatrix") -> None:
        super().__init__()
        self._model = model

    def expand(self, blocks: Any) -> Any:
        model = self._model

        def weigh(block: TokenBlock) -> Iterator[Any]:
            return _document_rows(model.vectorizer, _TermBlock.of(block, model.vectorizer.settings))

        terms = blocks.pipeline | Fan(lambda _: [0]) | "terms" >> Process(lambda _: _term_rows(model.vectorizer))
        return blocks | "weigh" >> Process(weigh), terms


def _document_rows(vectorizer: Vectorizer, block: _TermBlock) -> Iterator[Any]:
    weights = vectorizer.weigh(block.tokens, block.documents.offsets)
    yield Part("documents", block.index, weights.table(block.documents.ids()), "none", has_nulls=False)
    empty = int((weights.offsets[1:] == weights.offsets[:-1]).sum())
    figures = {"documents": block.documents.size, "empty_documents": empty, "tokens": block.length}
    yield figures | {"nonzeros": len(weights.terms)}


def _term_rows(vectorizer: Vectorizer) -> Iterator[Any]:
    yield Part("terms", 0, vectorizer.table(), packed=("id", "count", "df"), has_nulls=False)
    yield {"vocabulary": len(vectorizer.vocabulary), "mean_length": vectorizer.mean_length}
