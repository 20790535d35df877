"""A `bpe` artifact opened for use."""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.artifact.loaded import Artifact
from corpusmill.core.bpe.foreign import SentencePieceModel
from corpusmill.core.bpe.formats import FORMATS
from corpusmill.core.bpe.model import BpeModel, Subwords
from corpusmill.core.bpe.settings import Algorithm
from corpusmill.core.errors import InputError, UsageError


class BpeVocabulary(Artifact):
    exports = tuple(FORMATS)

    @functools.cached_property
    def model(self) -> BpeModel:
        return BpeModel.from_tables(self.settings["style"], self.table("pieces"), self.table("merges"))

    def encode(self, texts: Iterable[str], algorithm: Algorithm = "bpe") -> list[list[int]]:
        """The ids of each text."""
        return self.model.encode(texts, algorithm)

    def decode(self, lists: pa.Array | Iterable[Sequence[int]]) -> list[str]:
        """The text of each list of ids."""
        return self.model.decode(lists)

    def export(self, path: str, to: str, **options: Any) -> None:
        """`vocab_size` keeps only the first so many pieces."""
        if to not in FORMATS:
            raise UsageError(f"A BPE model exports to {' or '.join(FORMATS)}, not {to}.")
        model = self.model.truncated(options.get("vocab_size", len(self.model)))
        storage.write_file(storage.absolute(path), [FORMATS[to](model)])


def open_subwords(path: str | os.PathLike[str]) -> Subwords:
    """The model in a `bpe` artifact, or in a SentencePiece `.model` file."""
    path = storage.absolute(path)
    files = storage.find(path)
    if [file.path for file in files] != [path]:
        return BpeVocabulary.open(path).model
    if not 0 < files[0].size < 1 << 29:
        raise InputError(f"{path} has {files[0].size:,} bytes, so it is no SentencePiece model. Check the path.")
    return SentencePieceModel(storage.read_bytes(path), path)
