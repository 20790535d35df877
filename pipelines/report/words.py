"""The panels of artifacts that count words: tokens, n-grams, matrices, collocations and vectors."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from corpusmill.core.artifact.loaded import Artifact
from corpusmill.pipelines.report import plots, scans
from corpusmill.pipelines.report.panels import ROWS, Panel, listing

_ORDERS = 5
_NEIGHBOURHOOD = 20_000


def tokens(artifact: Artifact) -> Iterator[Panel]:
    yield _zipf(artifact, "vocabulary")
    rows = scans.first(artifact, "vocabulary")
    yield listing("Most frequent words", ({"word": row["word"], "count": row["count"]} for row in rows), "count")


def ngrams(artifact: Any) -> Iterator[Panel]:
    yield _zipf(artifact, "ngrams_1")
    for order in range(1, min(artifact.order, _ORDERS) + 1):
        if artifact.manifest.tables[f"ngrams_{order}"].rows:
            rows = [list(row.values()) for row in artifact.top(order, ROWS).to_pylist()]
            joined = ({f"{order}-gram": " ".join(words), "count": count} for *words, count in rows)
            yield listing(f"Most frequent {order}-grams", joined, "count")


def _zipf(artifact: Artifact, table: str) -> Panel:
    size, plot = artifact.manifest.tables[table].rows, None
    if size:
        ranks = np.unique(np.geomspace(1, size, 400).round().astype(np.int64))
        counts = scans.column_at(artifact, table, "count", (ranks - 1).tolist())
        points = np.array([(place + 1, count) for place, count in counts.items() if count], np.float64)
        plot = plots.zipf(*points.T) if len(points) else None
    return Panel("plot", "Zipf plot", plot)


def tfidf(artifact: Artifact) -> Iterator[Panel]:
    most = max(5, artifact.summary["documents"] // 100)
    best = scans.top(
        artifact, "terms", ["count", "df", "idf"], lambda n, df, idf: np.where(df <= most, n * idf, np.nan)
    )
    rows = ({"term": row["term"], "documents": row["df"], "count × idf": row["count"] * row["idf"]} for row in best)
    yield listing("Top terms", rows, "count × idf", f"Among the terms that are in at most {most:,} documents.")
    documents = [row for row in scans.first(artifact, "documents", 100) if row["terms"]][:6]
    ids = [[row["terms"][at] for at in np.argsort(np.negative(row["weights"]), kind="stable")[:5]] for row in documents]
    terms = scans.column_at(artifact, "terms", "term", (one for some in ids for one in some))
    keywords = (" · ".join(terms[one] for one in some) for some in ids)
    yield listing(
        "Keywords of the first documents",
        ({"document": row["id"], "terms": words} for row, words in zip(documents, keywords, strict=True)),
    )


def pmi(artifact: Artifact) -> Iterator[Panel]:
    measure = artifact.details["association"]["measure"]
    floor = int(np.clip(artifact.summary["tokens"] // 50_000, 2, 100))
    best = scans.top(
        artifact, "pairs", ["count", measure], lambda count, value: np.where(count >= floor, value, np.nan), 4 * ROWS
    )
    pairs: dict[frozenset[str], scans.Row] = {}
    for row in best:
        if row["word"] != row["context"]:
            pairs.setdefault(frozenset((row["word"], row["context"])), row)
    note = f"Among the pairs of different words with a count of at least {floor}."
    yield listing("Strongest associations", list(pairs.values())[:ROWS], measure, note)


def collocations(artifact: Artifact) -> Iterator[Panel]:
    for score, name in (("llr", "log-likelihood ratio"), ("phrase", "phrase score")):
        best = scans.top(artifact, "phrases", [score])
        rows = ({"words": f"{row['first']} {row['second']}", "count": row["count"], score: row[score]} for row in best)
        yield listing(f"Collocations by {name}", rows, score)


def vectors(artifact: Any) -> Iterator[Panel]:
    from corpusmill.core.embed.space import best_first, normalize

    if singular := artifact.details.get("singular_values"):
        plot = plots.curve(
            np.arange(1, len(singular) + 1, dtype=np.float64), np.array(singular), "dimension", "singular value"
        )
        yield Panel("plot", "Singular values", plot)
    table, column = artifact.word_column
    rows = artifact.head(table, _NEIGHBOURHOOD).combine_chunks()
    words = rows[column].to_pylist()
    if not (plain := [place for place, word in enumerate(words) if word.isalpha() and len(word) != 1]):
        return
    units, lines = normalize(rows["vector"].chunk(0).flatten().to_numpy().reshape(len(words), -1).copy()), []
    for rank in np.unique(np.geomspace(1 + min(200, len(plain) // 20), min(3000, len(plain)), 8).astype(int)):
        cosines = units @ units[place := plain[rank - 1]]
        cosines[place] = 0
        lines.append({"word": words[place], "nearest": " · ".join(words[at] for at in best_first(cosines, 4))})
    yield listing("Neighbours", lines, note=f"By cosine, among the {len(words):,} most frequent words.")
