"""Which terms a term-document matrix has, and how they are weighted."""

import re
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from corpusmill.core.settings import Settings


class Weighting(Settings):
    formula: Literal["sklearn", "classic", "log", "bm25", "count"] = "sklearn"
    """sklearn: as TfidfVectorizer. classic: count / length x ln(N / df). log: (1 + log10 count) x log10(N / df).
    bm25: Okapi's, with Lucene's idf. count: raw counts."""
    min_df: int | float = 1
    """Leave out terms in fewer documents: a number such as 5, or a share such as 0.01."""
    max_df: int | float = 1.0
    """Leave out terms in more documents: a number such as 500, or a share such as 0.9."""
    max_vocab: PositiveInt | None = None
    """Of the terms that remain, keep this many, the most frequent."""
    order: int = Field(1, ge=1, le=8)
    """Terms are n-grams of up to this many words."""
    min_order: PositiveInt = 1
    """Terms are n-grams of at least this many words."""
    k1: float = Field(1.2, ge=0, allow_inf_nan=False)
    """For bm25: how slowly repeats of a term lose their worth."""
    b: float = Field(0.75, ge=0, le=1)
    """For bm25: how much a document's length counts against it."""

    @field_validator("min_df", "max_df", mode="before")
    @classmethod
    def _number_or_share(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"\d*\.?\d+(e-\d+)?", value):
            value = int(value) if value.isdecimal() else float(value)
        if not (value >= 1 if isinstance(value, int) else isinstance(value, float) and 0 <= value <= 1):
            raise ValueError("give a whole number of documents from 1, or a share from 0.0 to 1.0")
        return value

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if self.min_order > self.order:
            raise ValueError(f"min_order is {self.min_order}, above order {self.order}. Raise order")
        if type(self.min_df) is type(self.max_df) and self.min_df > self.max_df:
            raise ValueError(f"min_df is {self.min_df}, above max_df {self.max_df}. Swap them")
        for name in ("k1", "b"):
            if self.formula != "bm25" and getattr(self, name) != Weighting.model_fields[name].default:
                raise ValueError(f"{name} applies to the formula bm25 only. Leave it out")
        return self
