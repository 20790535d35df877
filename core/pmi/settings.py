"""What counts as a co-occurrence, and how counts become weights."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from corpusmill.core.settings import Settings

_WIDEST_HARMONIC = 16


class Pairing(Settings):
    context: Literal["window", "document"] = "window"
    """window counts pairs of nearby tokens of a sentence. document counts the documents that hold both words."""
    window: int = Field(5, ge=1, le=100)
    """Tokens on each side."""
    distance: Literal["flat", "linear", "harmonic"] = "flat"
    """What a pair d tokens apart counts for: 1, word2vec's (window + 1 - d) / window, or GloVe's 1 / d."""
    min_count: PositiveInt = 5
    """Rarer words are left out."""
    max_vocab: PositiveInt | None = None
    """Words beyond this many are left out."""
    rare: Literal["drop", "gap"] = "drop"
    """Words left out are dropped before windowing, so that the window reaches further, or leave a gap."""

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        for name in ("window", "distance", "rare"):
            if self.context == "document" and getattr(self, name) != Pairing.model_fields[name].default:
                raise ValueError(f"{name} has no effect when the context is the document. Leave it out")
        if self.distance == "harmonic" and self.window > _WIDEST_HARMONIC:
            raise ValueError(
                f"Harmonic counts are exact up to a window of {_WIDEST_HARMONIC}. Narrow it, or use linear"
            )
        return self

    @property
    def unit(self) -> int:
        """The integer that stands for a count of 1, so that weighted counts add up exactly."""
        if self.distance == "harmonic":
            return math.lcm(*range(1, self.window + 1))
        return self.window if self.distance == "linear" else 1

    def steps(self) -> dict[int, int]:
        """The weight, in `unit`s, of the token at each offset from a word."""
        return {
            step: {"flat": 1, "linear": self.window + 1 - abs(step), "harmonic": self.unit // abs(step)}[self.distance]
            for step in range(-self.window, self.window + 1)
            if step
        }


class Association(Settings):
    measure: Literal["ppmi", "pmi", "npmi"] = "ppmi"
    """PMI in bits: with negative values at 0 (ppmi), as it is (pmi), or over -log2 P(word, context) (npmi)."""
    smoothing: Annotated[float, Field(gt=0, le=1)] | None = None
    """The power that context counts are raised to. By default 0.75, and for npmi 1, which is no smoothing."""
    shift: float = Field(1, ge=1, allow_inf_nan=False)
    """Take log2 of this off every PMI, as skip-gram with this many negative samples does."""
    min_pair_count: PositiveInt = 1
    """Rarer pairs are not written. They still count towards the totals."""

    @model_validator(mode="after")
    def _check_shift(self) -> Self:
        if self.measure == "npmi" and self.shift != 1:
            raise ValueError("shift applies to pmi and ppmi, not npmi. Leave it out")
        return self

    @property
    def power(self) -> float:
        return self.smoothing or (1.0 if self.measure == "npmi" else 0.75)
