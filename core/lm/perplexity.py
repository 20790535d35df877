"""Token scores in; totals that add up exactly in any order, the perplexities, and a row for each document out."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Floats, Ints, Longs, arrow, offsets_of
from corpusmill.core.jit import kernel
from corpusmill.core.lm.vocabulary import UNKNOWN_ID
from corpusmill.core.ngrams.records import Windows
from corpusmill.core.text.blocks import Documents

_UNITS = 1 << 26
"""Log probabilities are summed as whole multiples of one part in this many."""


def add_up(scores: Floats, words: Ints) -> dict[str, int]:
    zeros, oov, total, oov_total, oov_zeros = _add_up(scores, words)
    return {
        "tokens": len(scores),
        "oov": oov,
        "zeros": zeros,
        "oov_zeros": oov_zeros,
        "log": total,
        "oov_log": oov_total,
    }


def summarize(totals: dict[str, int]) -> dict[str, Any]:
    """Tokens count `</s>` and not `<s>`. A perplexity is None, for infinite, if a token has no probability."""
    tokens, oov, zeros = totals["tokens"], totals["oov"], totals["zeros"]
    log, known_log = totals["log"] / _UNITS, (totals["log"] - totals["oov_log"]) / _UNITS
    return {
        "documents": totals["documents"],
        "tokens": tokens,
        "oov": oov,
        "oov_rate": oov / tokens,
        "log10_probability": None if zeros else log,
        "bits_per_token": None if zeros else -log / tokens * math.log2(10),
        "perplexity": None if zeros else 10 ** (-log / tokens),
        "perplexity_without_oov": None if zeros > totals["oov_zeros"] else 10 ** (-known_log / (tokens - oov)),
    } | ({"tokens_with_zero_probability": zeros} if zeros else {})


class DocumentSizes(NamedTuple):
    """A block's documents, with the number of scored tokens and of OOVs in each."""

    documents: Documents
    tokens: Longs
    oov: Longs

    @classmethod
    def of(cls, documents: Documents, windows: Windows, offsets: Longs) -> "DocumentSizes":
        bounds = record_offsets(offsets)[documents.offsets]
        oov = np.diff(np.searchsorted(np.flatnonzero(windows.words() == UNKNOWN_ID), bounds))
        return cls(documents, np.diff(bounds), oov)

    def owners(self) -> Ints:
        """The document of each record."""
        return np.repeat(np.arange(len(self.tokens), dtype=np.int32), self.tokens)

    def rows(self, owners: Ints, scores: Floats) -> pa.Table:
        """From the document and score of each record, in any order: rounded to whole units, they add up exactly."""
        logs = np.bincount(owners, np.rint(scores * np.float32(_UNITS)), len(self.tokens)) / _UNITS
        with np.errstate(all="ignore"):
            perplexities = pc.if_else(arrow(self.tokens > 0), arrow(10 ** (-logs / self.tokens)), None)
        columns = [self.documents.ids(), arrow(self.tokens), arrow(self.oov), arrow(logs), perplexities]
        return pa.Table.from_arrays(columns, ["id", "tokens", "oov", "log10_probability", "perplexity"])


def record_offsets(offsets: Longs) -> Longs:
    """Each sentence's offset among the records."""
    return offsets + offsets_of(np.diff(offsets) > 0)


@kernel
def _add_up(scores: Floats, words: Ints) -> tuple[int, int, int, int, int]:
    zeros = oov = total = oov_total = oov_zeros = 0
    for token in range(len(scores)):
        is_zero, is_unknown = scores[token] == -np.inf, words[token] == UNKNOWN_ID
        units = 0 if is_zero else int(np.rint(np.float64(scores[token]) * _UNITS))
        zeros, oov, total = zeros + is_zero, oov + is_unknown, total + units
        oov_total, oov_zeros = oov_total + units * is_unknown, oov_zeros + (is_zero & is_unknown)
    return zeros, oov, total, oov_total, oov_zeros
