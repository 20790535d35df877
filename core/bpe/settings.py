"""What to learn."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from corpusmill.core.settings import Settings

Style = Literal["sentencepiece", "byte"]
Algorithm = Literal["bpe", "longest-match"]

MARK = "▁"
_COVERAGE = 0.9995


class BpeOptions(Settings):
    # The segmenter packs an id into 21 bits.
    vocab_size: int = Field(32_000, gt=0, le=2_000_000)
    """Pieces in all, with the reserved ones and the alphabet."""
    style: Style = "sentencepiece"
    """sentencepiece: characters, with ▁ for a space. byte: GPT-2's bytes and pre-tokeniser."""
    special_tokens: tuple[str, ...] = ()
    """Strings that are one token wherever they occur. Repeat the flag for each."""
    min_count: int = Field(1, gt=0, le=1 << 62)
    """Stop before a merge that is rarer than this."""
    max_piece_length: int | None = Field(None, gt=0, le=512)
    """In characters, by default 16. In byte style it is in bytes, by default 256."""
    character_coverage: float = Field(_COVERAGE, gt=0, le=1)
    """The share of the text that the alphabet covers, in sentencepiece style."""
    byte_fallback: bool = True
    """Spell other characters as bytes, in sentencepiece style. Without it they become <unk>."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        taken = Counter(self.special_tokens)
        if self.style == "sentencepiece":
            taken.update(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256 * self.byte_fallback))])
        elif self.character_coverage != _COVERAGE or not self.byte_fallback:
            raise ValueError("Byte style covers every character. Leave out --character-coverage and --no-byte-fallback")
        for token in self.special_tokens:
            if len(token) < 2 or not token.isprintable() or " " in token or MARK in token:
                raise ValueError(f"Special token {token!r} must be two or more printable characters, without spaces")
            if taken[token] > 1:
                raise ValueError(f"Special token {token!r} is in the vocabulary already. Leave it out")
        if self.vocab_size < (least := len(taken) + (256 if self.style == "byte" else 1)):
            raise ValueError(f"--vocab-size is {self.vocab_size}, and bytes and reserved pieces need {least}. Raise it")
        return self
