"""The `tfidf` artifact, loaded. Searches read a file at a time, and keep the files if they are few."""

import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Floats, Ints, Longs, arrow, numbers, offsets_of, whole
from corpusmill.core.artifact.loaded import read_part
from corpusmill.core.embed.space import WordSpace, best_first, normalize
from corpusmill.core.embed.sparse import assemble, save_npz
from corpusmill.core.errors import UsageError
from corpusmill.core.jit import kernel
from corpusmill.core.machine import usable_cores
from corpusmill.core.text.vocabulary import Vocabulary
from corpusmill.core.tfidf.settings import Weighting
from corpusmill.core.tfidf.terms import terms_of
from corpusmill.core.tfidf.vectorizer import Vectorizer, Weights

_KEPT_FILE_BYTES = 1 << 30


class WeightedTerms(WordSpace):
    """An artifact with a table of `terms`, which weighs new texts as its documents were."""

    made_by = "tfidf"
    word_column = ("terms", "term")

    @functools.cached_property
    def vectorizer(self) -> Vectorizer:
        counts, df, idf = map(numbers, self.table("terms", ["count", "df", "idf"]).columns)
        settings = Weighting(**self.details["weighting"])
        return Vectorizer(settings, Vocabulary(self.words, counts), df, idf, self.summary["mean_length"])

    def transform(self, texts: Iterable[str]) -> Any:
        """New documents, each of one sentence, as the rows of a CSR array."""
        if isinstance(texts, str):
            raise UsageError("transform takes a list of texts. Put this one in a list.")
        settings = self.vectorizer.settings
        terms = terms_of(self.tokenize(texts), settings.min_order, settings.order)
        weights = self.vectorizer.weigh(terms, np.arange(len(terms.offsets)))
        return self._assemble([weights], *weights.size)

    def search(self, query: str, limit: int = 10) -> pa.Table:
        """The documents that best match a text, with their scores. Those that score 0 or less are not listed."""
        score, read = self.scorer(self.transform([query])), self._read_documents

        def best_of(path: str) -> pa.Table:
            best = best_first(scores := score(rows := read(path)), limit)
            return pa.table({"document": rows["id"].take(arrow(best)), "score": arrow(scores[best])})

        with ThreadPoolExecutor(usable_cores()) as pool:
            found = pa.concat_tables(pool.map(best_of, self.files("documents")))
        return found.sort_by([("score", "descending")])[:limit]

    def scorer(self, query: Any) -> Callable[[pa.Table], Floats]:
        """For one row of weights, the function that scores rows of `documents`."""
        raise NotImplementedError

    @functools.cached_property
    def _read_documents(self) -> Callable[[str], pa.Table]:
        size = sum(file.bytes for file in self.manifest.tables["documents"].files)
        return functools.cache(read_part) if size <= _KEPT_FILE_BYTES else read_part

    def _assemble(self, parts: Iterable[Weights], documents: int, nonzeros: int) -> Any:
        def numbered() -> Iterator[tuple[Longs, Longs, Ints, Floats]]:
            first = 0
            for part in parts:
                yield np.arange(first, first := first + part.size[0]), np.diff(part.offsets), part.terms, part.values

        return assemble(numbered(), (documents, len(self.words)), nonzeros)


class TermDocumentMatrix(WeightedTerms):
    exports = ("npz",)

    def document_ids(self) -> pa.Array:
        return whole(self.table("documents", ["id"])["id"])

    def to_scipy(self) -> Any:
        """A float32 CSR array, with rows in the order of `document_ids()` and columns in that of `words`."""
        parts = map(_weights, self.parts("documents", ["terms", "weights"]))
        return self._assemble(parts, self.summary["documents"], self.summary["nonzeros"])

    def word_vectors(self) -> Any:
        return self.to_scipy().T.tocsr()

    def export(self, path: str, to: str, **options: Any) -> None:
        save_npz(path, self.to_scipy())

    def matrices(self) -> Iterator[tuple[pa.ChunkedArray, Any]]:
        """The document ids and the CSR array of each file."""
        for rows in self.parts("documents"):
            weights = _weights(rows)
            yield rows["id"], self._assemble([weights], *weights.size)

    def scorer(self, query: Any) -> Callable[[pa.Table], Floats]:
        """Cosines. With the formula bm25, the sum of the document's weights for the query's distinct terms."""
        is_bm25 = self.vectorizer.settings.formula == "bm25"
        target = (query.sign() if is_bm25 else normalize(query)).toarray()[0]
        return lambda rows: _products(*_weights(rows), target, not is_bm25)

    def keywords(self, document: str, limit: int = 10) -> pa.Table:
        """The terms of highest weight in the first document with this id."""
        for path in self.files("documents"):
            if (row := pc.index(read_part(path, ["id"])["id"], document).as_py()) >= 0:
                return self._top_terms(read_part(path)[row : row + 1], limit)
        example = self.head("documents", 1)["id"][0].as_py()
        raise UsageError(f"{self.path} has no document {document!r}. Its ids look like {example!r}.")

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        rows = self.head("documents", limit)
        terms = [self._top_terms(rows[row : row + 1], 8)["term"].to_pylist() for row in range(len(rows))]
        return {"terms": self.head("terms", limit), "documents": pa.table({"id": rows["id"], "top terms": terms})}

    def _top_terms(self, row: pa.Table, limit: int) -> pa.Table:
        weights = _weights(row)
        terms = pa.table({"term": self.words.take(arrow(weights.terms)), "weight": arrow(weights.values)})
        return terms.sort_by([("weight", "descending"), ("term", "ascending")])[:limit]


def _weights(rows: pa.Table) -> Weights:
    offsets = offsets_of(numbers(pc.list_value_length(rows["terms"])))
    return Weights(offsets, *(numbers(pc.list_flatten(rows[name])) for name in ("terms", "weights")))


@kernel
def _products(offsets: Longs, terms: Ints, values: Floats, target: Floats, unit_length: bool) -> Floats:
    """Each row times the dense `target`; with `unit_length`, over the row's length."""
    products = np.zeros(len(offsets) - 1, np.float32)
    for row in range(len(products)):
        total = squares = 0.0
        for cell in range(offsets[row], offsets[row + 1]):
            value = np.float64(values[np.uint64(cell)])
            total += value * target[np.uint32(terms[np.uint64(cell)])]
            squares += value * value
        products[row] = total / np.sqrt(squares) if unit_length and squares else total
    return products
