"""`tokenize`: read, tokenise, rank the words, and write each document as ids."""

from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt

from corpusmill.core.settings import Location
from corpusmill.pipelines.job import TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink


class Tokenize(TokenJob):
    """Turn text into token ids and a vocabulary. Other jobs take the result as their input."""

    kind = "tokens"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    min_count: PositiveInt = 1
    """Rarer words become <unk>."""
    max_vocab: PositiveInt | None = None
    """Words beyond this many become <unk>."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.tokenize import NumberTokens

        blocks, size = self.read_tokens(pipeline, sink, self.text())
        return blocks | NumberTokens(min_count=self.min_count, max_vocab=self.max_vocab, size=size)
