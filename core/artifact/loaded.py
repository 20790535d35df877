"""An artifact opened for use in process. Each kind adds its own queries in a subclass."""

import functools
import importlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import Manifest, read_manifest
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.scratch import load_once

if TYPE_CHECKING:
    from corpusmill.core.text.blocks import Tokens
    from corpusmill.core.text.settings import Tokenizing

Sentence = str | Sequence[str]
"""Text, which is tokenised as the artifact's own text was, or tokens."""

KINDS = {
    "tokens": "text.tokenized:TokenizedCorpus",
    "ngrams": "ngrams.counts:NgramCounts",
    "lm": "lm.model:LanguageModel",
    "tfidf": "tfidf.model:TermDocumentMatrix",
    "pmi": "pmi.model:TermTermMatrix",
    "vectors": "embed.model:WordVectors",
    "lsa": "embed.model:LatentSpace",
    "hmm": "hmm.model:HmmModel",
    "tagged": "hmm.tagged:TaggedCorpus",
    "bpe": "bpe.artifact:BpeVocabulary",
    "pcfg": "cky.model:PcfgModel",
    "parsed": "cky.parsed:ParsedCorpus",
}
"""The class of each kind, under `corpusmill.core`. A kind that is only tables needs no entry."""


class Artifact:
    exports: ClassVar[tuple[str, ...]] = ()
    """The formats that `export` writes."""

    def __init__(self, path: str, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self.kind, self.summary, self.settings = manifest.kind, manifest.summary, manifest.settings
        self.details = manifest.details

    def __repr__(self) -> str:
        return f"<{self.kind} artifact at {self.path}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the path and manifest travel to workers, and each process builds one copy."""
        return _shared, (type(self), self.path, self.manifest)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Like `load`, but refuses an artifact of another kind."""
        artifact = load(path)
        if not isinstance(artifact, cls):
            wanted = " or ".join(kind for kind, home in KINDS.items() if home.endswith(f":{cls.__name__}"))
            raise InputError(f"{artifact.path} is of kind {artifact.kind}. Give an artifact of kind {wanted}.")
        return artifact

    def files(self, table: str) -> list[str]:
        if table not in self.manifest.tables:
            raise UsageError(f"{self.path} has no table {table!r}. It has: {', '.join(self.manifest.tables)}.")
        return [f"{self.path}/{file.path}" for file in self.manifest.tables[table].files]

    def parts(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """A table, one file at a time."""
        return (read_part(path, columns) for path in self.files(table))

    def table(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A whole table, in memory."""
        return pa.concat_tables(self.parts(table, columns))

    def head(self, table: str, limit: int) -> pa.Table:
        rows = []
        for part in self.parts(table):
            rows.append(part[:limit])
            if (limit := limit - len(rows[-1])) <= 0:
                break
        return pa.concat_tables(rows)

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        """What `corpusmill show` prints, by heading."""
        return {name: self.head(name, limit) for name in self.manifest.tables}

    def export(self, path: str, to: str, **options: Any) -> None:
        """Write the file `path` in one of the formats in `exports`."""
        raise UsageError(f"An artifact of kind {self.kind} cannot be exported. Read its Parquet tables directly.")

    @functools.cached_property
    def text(self) -> "Tokenizing":
        """The text settings it was made with."""
        from corpusmill.core.text.settings import Tokenizing

        return Tokenizing.stored_in(self.path, self.manifest.text or {})

    def tokenize(self, sentences: Iterable[Sentence]) -> "Tokens":
        from corpusmill.core.text.blocks import Tokens
        from corpusmill.core.text.tokenizers import tokenize

        if isinstance(sentences, str):
            raise UsageError("This takes a list of sentences, and got one string. Put it in a list.")
        given = list(sentences)
        if not (texts := [sentence for sentence in given if isinstance(sentence, str)]):
            return Tokens.from_lists(given)
        tokens = tokenize(pa.array(texts, pa.large_string()), self.text)
        if len(texts) == len(given):
            return tokens
        split = iter(tokens.to_lists().to_pylist())
        return Tokens.from_lists([next(split) if isinstance(sentence, str) else sentence for sentence in given])


def load(path: str | os.PathLike[str]) -> Any:
    """Open any artifact, as the class of its kind."""
    folder = storage.absolute(path)
    manifest = read_manifest(folder)
    module, _, name = KINDS.get(manifest.kind, "artifact.loaded:Artifact").partition(":")
    return getattr(importlib.import_module(f"corpusmill.core.{module}"), name)(folder, manifest)


def read_part(path: str, columns: Sequence[str] | None = None, dictionaries: Sequence[str] = ()) -> pa.Table:
    """One file of a table. The columns named in `dictionaries` stay dictionary-encoded, one chunk a row group."""
    try:
        with pa.OSFile(path) if storage.is_local(path) else storage.open_file(path) as file:
            parquet = pq.ParquetFile(file, read_dictionary=list(dictionaries), pre_buffer=False)
            return parquet.read(columns, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run the job that made it again.") from None


def _shared(kind: type[Artifact], path: str, manifest: Manifest) -> Artifact:
    return load_once((path, manifest.run), lambda: kind(path, manifest))
