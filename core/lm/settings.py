"""How counts become probabilities."""

from typing import Literal, Self

import pydantic

from corpusmill.core.settings import Settings


class Smoothing(Settings):
    smoothing: Literal["kneser-ney", "katz", "interpolation", "add-k", "mle", "stupid-backoff"] = "kneser-ney"
    """kneser-ney is interpolated and modified, as in KenLM. interpolation needs --held-out."""
    k: float = pydantic.Field(1.0, gt=0, allow_inf_nan=False)
    """What add-k adds to each count."""
    prune: list[pydantic.NonNegativeInt] | None = None
    """For each order, drop the n-grams seen at most this often, as in `--prune 0 0 1`. The last value repeats."""

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.k != 1 and self.smoothing != "add-k":
            raise ValueError("k has no effect on this smoothing. Add --smoothing add-k, or leave k out")
        if self.prune and self.prune != sorted(self.prune):
            raise ValueError(f"prune is {self.prune}, but must not fall from one order to the next")
        if any(self.prune or ()) and self.smoothing == "mle":
            raise ValueError("mle has no lower order to give pruned counts to. Leave prune out")
        return self

    def threshold(self, order: int) -> int:
        return self.prune[:order][-1] if self.prune else 0
