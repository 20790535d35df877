"""Learning a BPE vocabulary from blocks of text, and encoding and decoding with one."""

import os
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.arrays import string_buffers
from corpusmill.core.artifact.loaded import Artifact, read_part
from corpusmill.core.artifact.parts import Part
from corpusmill.core.bpe.artifact import open_subwords
from corpusmill.core.bpe.documents import document_texts, encode_documents
from corpusmill.core.bpe.model import Subwords
from corpusmill.core.bpe.pretokens import count_pretokens
from corpusmill.core.bpe.settings import Algorithm, BpeOptions
from corpusmill.core.bpe.training import train_bpe
from corpusmill.core.bpe.word_counts import count_table, table_files
from corpusmill.core.errors import InputError
from corpusmill.core.scratch import load_once
from corpusmill.core.text.blocks import TextBlock
from corpusmill.core.text.vocabulary import WordCounts
from corpusmill.transforms.plumbing import Fan, Gather, Process
from corpusmill.transforms.text import MergeWords, merged_words


class CountPretokens(beam.PTransform):
    """`TextBlock`s to pairs: a block's number of documents, and its pre-tokens as `WordCounts`."""

    def __init__(self, options: BpeOptions) -> None:
        super().__init__()
        self._options = options

    def expand(self, blocks: Any) -> Any:
        style, special_tokens = self._options.style, self._options.special_tokens

        def count(block: TextBlock) -> Iterator[tuple[int, WordCounts]]:
            yield block.documents.size, count_pretokens(document_texts(block), style, special_tokens)

        return blocks | Process(count)


class ReadWordCounts(beam.PTransform):
    """Tables of words and counts, as the pairs that `CountPretokens` gives."""

    def __init__(self, inputs: Sequence[str], options: BpeOptions) -> None:
        super().__init__()
        self._inputs, self._options = [storage.absolute(path) for path in inputs], options

    def expand(self, begin: Any) -> Any:
        inputs, options = self._inputs, self._options
        return (
            begin
            | "read" >> Fan(lambda _: table_files(inputs))
            | Process(lambda path: [(0, count_table(path, options))])
        )


class TrainBpe(beam.PTransform):
    """Counted pre-tokens to the `Part`s of the tables `pieces` and `merges`, and a dict of figures.

    Workers add up the counts by hash partition; one then learns the merges. `size` is about the corpus's bytes.
    """

    def __init__(self, options: BpeOptions, *, size: int = 0) -> None:
        super().__init__()
        self._options, self._size = options, size

    def expand(self, counted: Any) -> Any:
        options = self._options

        def learn(merged: list[tuple[int, Any]]) -> Iterator[Any]:
            documents, pretokens = merged_words(merged)
            model = train_bpe(pretokens, options)
            yield from (Part(name, 0, table) for name, table in model.tables().items())
            yield {
                "documents": sum(documents),
                "bytes": int(np.diff(string_buffers(pretokens.words)[1]) @ pretokens.counts[:, 0]),
                "pretokens": int(pretokens.counts.sum()),
                "distinct_pretokens": len(pretokens.words),
                "vocabulary": len(model),
                "merges": len(model.merges),
            }

        return counted | MergeWords(lambda pair: pair, size=self._size) | "learn" >> Gather(learn)


class EncodeBpe(beam.PTransform):
    """`TextBlock`s to the `Part`s of the table `documents`, dicts of figures, and the model's digest.

    `model` is the path of a `bpe` artifact or of a SentencePiece model.
    """

    def __init__(self, model: str | os.PathLike[str], *, algorithm: Algorithm = "bpe") -> None:
        super().__init__()
        self._model, self._algorithm = _SharedModel(model), algorithm

    def expand(self, blocks: Any) -> Any:
        model, algorithm = self._model, self._algorithm

        def encode(block: TextBlock) -> Iterator[Any]:
            rows, figures = encode_documents(block, model.get(), algorithm)
            yield from (
                Part("documents", block.index, rows, packed=("ids.list.element",), has_nulls=False),
                figures,
                model.get().digest,
            )

        return blocks | Process(encode)


class DecodeBpe(beam.PTransform):
    """The documents that `bpe encode` wrote, as `Part`s with their text, and dicts of figures."""

    def __init__(self, encoded: Artifact, model: str | os.PathLike[str]) -> None:
        super().__init__()
        self._encoded, self._model = encoded, _SharedModel(model)
        if encoded.details["pieces_digest"] != self._model.get().digest:
            raise InputError(
                f"{model} did not encode {encoded.path}. Give the model that did: {encoded.settings['model']}."
            )

    def expand(self, begin: Any) -> Any:
        encoded, model = self._encoded, self._model

        def decode(task: tuple[int, str]) -> Iterator[Any]:
            rows = read_part(task[1])
            texts = pa.array(model.get().decode(rows["ids"]), pa.large_string())
            yield Part("documents", task[0], pa.table({"id": rows["id"], "text": texts}))
            yield {"documents": len(rows)}

        return begin | "read" >> Fan(lambda _: enumerate(encoded.files("documents"))) | Process(decode)


class _SharedModel:
    """A model that travels as its path and loads once per process. A bad path is refused before the run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._key = storage.absolute(path), uuid.uuid4()
        self.get()

    def get(self) -> Subwords:
        return load_once(self._key, lambda: open_subwords(self._path))
