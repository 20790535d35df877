"""The panels of language models, their scores, and subword vocabularies."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corpusmill.core import storage
from corpusmill.core.artifact.loaded import Artifact
from corpusmill.core.errors import InputError
from corpusmill.pipelines.report import plots, scans
from corpusmill.pipelines.report.excerpts import find_texts
from corpusmill.pipelines.report.panels import Chip, Panel, chips, listing

_SAMPLES = (
    "The miller opened the sluice before sunrise.",
    "Unquestionably, 1,024 windmills outperformed hydroelectricity.",
    "Die Mühle klappert: 水车。",
)
_EXTREMES = 5


def lm(artifact: Artifact) -> Iterator[Panel]:
    orders = ({"order": str(order), "n-grams": size} for order, size in enumerate(artifact.summary["ngrams"], 1))
    yield listing("N-grams by order", orders, "n-grams")
    best = [row for row in scans.top(artifact, "vocabulary", ["log10_probability"], limit=7) if row["id"] != 1][:6]
    rows = ({"word": row["word"], "probability": 10 ** row["log10_probability"]} for row in best)
    yield listing("Likeliest words without context", rows, "probability")


def perplexity(artifact: Artifact) -> Iterator[Panel]:
    bins = scans.histogram(artifact, "documents", "perplexity", log=True)
    plot = plots.spread(bins, "perplexity", "documents", artifact.summary["perplexity"], log=True)
    yield Panel("plot", "Spread of perplexity", plot)
    signs = {"Best documents": np.negative, "Worst documents": np.positive}
    ends = {title: scans.top(artifact, "documents", ["perplexity"], sign, _EXTREMES) for title, sign in signs.items()}
    texts = find_texts(artifact, {row["id"] for rows in ends.values() for row in rows})
    for title, rows in ends.items():
        yield Panel("documents", title, [row | {"text": texts.get(row["id"])} for row in rows])


def bpe(artifact: Any, samples: Sequence[str] = ()) -> Iterator[Panel]:
    if merges := artifact.manifest.tables["merges"].rows:
        saved = np.cumsum(np.append(0, scans.values(artifact.table("merges", ["count"])["count"])))
        steps = np.unique(np.append(0, np.geomspace(1, merges, 300).round().astype(np.int64)))
        sizes, shares = steps + artifact.summary["vocabulary"] - merges, 100 * saved[steps] / artifact.summary["bytes"]
        plot = plots.curve(sizes, shares, "vocabulary size", "tokens saved per 100 bytes")
        yield Panel("plot", "Compression curve", plot, "Each merge saves one token wherever its pair occurs.")
    rows = ({name: row[name] for name in ("left", "right", "count")} for row in scans.first(artifact, "merges"))
    yield listing("First merges", rows, "count")
    texts, model = samples or _SAMPLES, artifact.model
    lines = ([Chip(model.pieces[one].as_py()) for one in ids] for ids in artifact.encode(texts))
    yield chips("Sample segmentations", zip(texts, lines, strict=True))


def bpe_ids(artifact: Artifact) -> Iterator[Panel]:
    """Pieces where the model is still at hand, and otherwise their ids."""
    from corpusmill.core.bpe.artifact import open_subwords

    pieces, path = None, artifact.settings["model"]
    with contextlib.suppress(InputError, OSError):
        if storage.is_local(path) and (model := open_subwords(path)).digest == artifact.details["pieces_digest"]:
            pieces = model.pieces
    rows = [row for row in scans.first(artifact, "documents", 20) if row["ids"]][:3]
    lines = ([Chip(pieces[one].as_py() if pieces else str(one)) for one in row["ids"][:200]] for row in rows)
    yield chips("The first documents", zip((row["id"] for row in rows), lines, strict=True))
