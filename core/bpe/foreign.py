"""Anyone's SentencePiece `.model`, run by the sentencepiece library."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Flags, Ints, Longs, numbers
from corpusmill.core.bpe.model import Subwords
from corpusmill.core.bpe.settings import Algorithm
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.text.blocks import Tokens


class SentencePieceModel(Subwords):
    """The model's own normalisation may join or split words, so it is given whole texts."""

    def __init__(self, content: bytes, path: str) -> None:
        import sentencepiece

        self._path, self._library = path, sentencepiece.SentencePieceProcessor()
        try:
            self._library.LoadFromSerializedProto(content)
        except (RuntimeError, ValueError, OSError) as error:
            raise InputError(
                f"{path} is not a SentencePiece model. Give a .model file, or the folder that `bpe train` wrote."
            ) from error

    @cached_property
    def pieces(self) -> pa.LargeStringArray:
        return pa.array(self._library.id_to_piece(list(range(len(self._library)))), pa.large_string())

    @cached_property
    def is_fallback(self) -> Flags:
        return np.array([self._library.is_byte(id) or self._library.is_unknown(id) for id in range(len(self._library))])

    def tokenize(self, texts: pa.Array, algorithm: Algorithm = "bpe") -> Tokens:
        if algorithm != "bpe":
            raise UsageError(f"--algorithm {algorithm} needs a model from `bpe train`, and {self._path} is not one.")
        lists = pa.array(self._library.encode(texts.to_pylist(), num_threads=1), pa.large_list(pa.int32()))
        return Tokens(self.pieces, numbers(lists.values), numbers(lists.offsets))

    def _join(self, ids: Ints, offsets: Longs) -> list[str]:
        return [self._library.decode(ids[start:end].tolist()) for start, end in pairwise(offsets.tolist())]
