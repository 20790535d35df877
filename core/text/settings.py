"""How sentences become tokens. A model stores these settings and applies them itself."""

import os
from typing import Any, Self

import pydantic

from corpusmill.core import storage
from corpusmill.core.settings import Settings

TOKENIZERS = {"words": "words:split_words", "whitespace": "whitespace:split_whitespace"}
"""The function of each named tokeniser, under `corpusmill.core.text`."""
STORED_TOKENIZER = "tokenizer"
"""Where an artifact keeps its copy of the subword model it was made with."""


class Tokenizing(Settings):
    tokenizer: str = "words"
    """words, whitespace, or the path of a BPE artifact or SentencePiece model."""
    lowercase: bool = False
    """Put tokens in lower case."""

    @pydantic.field_validator("tokenizer", mode="before")
    @classmethod
    def _name_or_path(cls, value: Any) -> Any:
        if isinstance(value, str) and value in TOKENIZERS:
            return value
        if isinstance(value, os.PathLike) or "/" in str(value) or os.path.exists(str(value)):
            return storage.absolute(value)
        raise ValueError(f"choose from {', '.join(TOKENIZERS)}, or give the path of a subword model")

    @property
    def subword_model(self) -> str | None:
        return None if self.tokenizer in TOKENIZERS else self.tokenizer

    @classmethod
    def stored_in(cls, artifact: str, stored: dict[str, Any]) -> Self:
        """The settings in an artifact's manifest, where a subword model's path is relative to the artifact."""
        name = stored.get("tokenizer", "words")
        return cls(**stored | {"tokenizer": name if name in TOKENIZERS else f"{artifact}/{name}"})
