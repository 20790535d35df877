"""The options of each metric and of the bootstrap. They are both keyword arguments and flags."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from corpusmill.core.settings import Settings

BleuTokenizer = Literal["13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab"]
RougeTokenizer = Literal["unicode", "rouge-score"]
Variant = Literal["1", "2", "3", "4", "5", "6", "7", "8", "9", "L", "Lsum"]
MAX_ORDER = 32
SMOOTH_VALUES = {"floor": 0.1, "add-k": 1.0}


def _as_names(value: Any) -> Any:
    values = [value] if isinstance(value, str | int) else value
    return [str(name) for name in values] if isinstance(values, list | tuple) else values


Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Names = Annotated[list[Name], BeforeValidator(_as_names)]


class BleuSettings(Settings):
    tokenizer: BleuTokenizer = "13a"
    """One of sacreBLEU's: zh for Chinese, and char or ja-mecab for Japanese."""
    lowercase: bool = False
    """Ignore case."""
    order: int = Field(default=4, ge=1, le=MAX_ORDER)
    """The longest n-grams."""
    smooth: Literal["exp", "floor", "add-k", "none"] = "exp"
    """What an order without matches counts for."""
    smooth_value: float | None = Field(default=None, ge=0, le=1000)
    """By default 0.1 for floor, and 1 for add-k."""
    effective_order: bool = False
    """Leave out orders that have no n-grams. The score of a single segment always does."""

    @model_validator(mode="after")
    def _check_smoothing(self) -> Self:
        if self.smooth_value is not None and self.smooth not in SMOOTH_VALUES:
            raise ValueError(f"The smoothing {self.smooth} takes no value. Choose floor or add-k, or omit the value")
        return self


class ChrfSettings(Settings):
    char_order: int = Field(default=6, ge=1, le=MAX_ORDER)
    """The longest n-grams of characters."""
    word_order: int = Field(default=0, ge=0, le=MAX_ORDER)
    """The longest n-grams of words. 2 gives chrF++."""
    beta: float = Field(default=2, ge=0, le=1000)
    """How many times recall outweighs precision."""
    lowercase: bool = False
    """Ignore case."""
    whitespace: bool = False
    """Keep white space in the n-grams of characters."""
    eps_smoothing: bool = False
    """Average F over all orders, as chrF++.py, NLTK and Moses do."""


class RougeSettings(Settings):
    variants: Annotated[list[Variant], BeforeValidator(_as_names)] = Field(
        default=["1", "2", "L", "Lsum"], min_length=1
    )
    """Repeat the flag for each one."""
    tokenizer: RougeTokenizer = "unicode"
    """unicode reads any script. rouge-score drops all but ASCII letters and digits, as that package does."""
    stem: bool = False
    """Stem words of over three characters."""
    language: str = "english"
    """The stemmer's language: Porter's for English, and otherwise Snowball's."""
    sentence_marks: Names = Field(default=[])
    """Text that ends a sentence for Lsum, as a newline does, such as '<n>'. Repeat the flag for each one."""

    @model_validator(mode="after")
    def _check_language(self) -> Self:
        if self.language != "english":
            import Stemmer

            if self.language not in Stemmer.algorithms():
                raise ValueError(f"No stemmer is called {self.language}. Choose from {', '.join(Stemmer.algorithms())}")
            if not self.stem:
                raise ValueError("The language only chooses the stemmer. Add stem, or omit the language")
        return self


class WerSettings(Settings):
    unit: Literal["word", "char"] = "word"
    """char gives the character error rate."""
    lowercase: bool = False
    """Ignore case."""


class F1Settings(Settings):
    spans: bool = False
    """Score the spans of BIO, IOBES or BILOU tags, rather than single labels."""


class Sampling(Settings):
    bootstrap: int | None = Field(default=None, ge=100, le=100_000)
    """Give 95% confidence intervals from this many resamples. A baseline implies 1000."""
    seed: int = 12345
    """The seed of the resamples."""
