"""Commands that take any artifact."""

from collections.abc import Sequence

from pydantic import PositiveInt

from corpusmill.core import load, storage
from corpusmill.core.errors import UsageError
from corpusmill.core.settings import Location
from corpusmill.pipelines.job import Command, Summary


class Show(Command):
    """Print an artifact's summary and first rows."""

    positional = ("artifact",)

    artifact: Location
    """The artifact's folder."""
    limit: PositiveInt = 10
    """Rows of each table."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        artifact = load(self.artifact)
        tables = artifact.preview(self.limit)
        named = {f"{name} (rows)" if name in artifact.summary else name: table for name, table in tables.items()}
        return {"kind": artifact.kind, **artifact.summary, **named}


class Export(Command):
    """Write an artifact in another tool's format."""

    positional = ("artifact", "file")

    artifact: Location
    """The artifact's folder."""
    file: Location
    """The file to write."""
    to: str
    """arpa, sentencepiece, huggingface, tiktoken, npz, word2vec, conllu or ptb, as the artifact's kind allows."""
    vocab_size: PositiveInt | None = None
    """For a BPE model: keep only this many pieces."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        artifact = load(self.artifact)
        if artifact.exports and self.to not in artifact.exports:
            raise UsageError(
                f"An artifact of kind {artifact.kind} exports to {' or '.join(artifact.exports)}, not {self.to}."
            )
        if self.vocab_size and artifact.kind != "bpe":
            raise UsageError("vocab_size applies to BPE models only. Leave it out.")
        if f"{self.file}/".startswith(f"{self.artifact}/manifest.json/") or storage.find(self.file)[1:]:
            raise UsageError(f"{self.file} is a folder or a manifest. Give the name of a file to write.")
        if storage.is_local(self.file) and not storage.exists(folder := self.file.rpartition("/")[0] or "/"):
            raise UsageError(f"The folder {folder} does not exist. Make it first.")
        artifact.export(self.file, self.to, **({"vocab_size": self.vocab_size} if self.vocab_size else {}))
        return {"file": self.file, "bytes": storage.find(self.file)[0].size}
