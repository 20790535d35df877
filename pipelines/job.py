"""What every command is made from. Its settings class gives its flags, job-file entry, Python call and manifest."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import Fingerprint, Manifest, find_manifest
from corpusmill.core.errors import RunError, UsageError
from corpusmill.core.reading.files import fingerprint
from corpusmill.core.reading.settings import Reading
from corpusmill.core.settings import Location, Locations, Settings
from corpusmill.core.text.settings import STORED_TOKENIZER, Tokenizing
from corpusmill.pipelines import runners
from corpusmill.pipelines.commands import command_name

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results

Summary = dict[str, Any]


class Command(Settings):
    """Work done in this process. In the summary, an Arrow table is printed as a table and other values as figures."""

    positional: ClassVar[tuple[str, ...]] = ()
    """The settings that the command line takes without a flag."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        raise NotImplementedError


class Job(Command):
    """Work done by a Beam pipeline, which writes one artifact."""

    kind: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ("inputs", "model")
    """The settings that name files, folders or artifacts to read. Those that a job lacks are passed over."""

    output: Location | None
    """The artifact's folder. An earlier artifact there is replaced."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        """One or several PCollections of `Part`s and small statistics. Import transforms here: they import Beam."""
        raise NotImplementedError

    def summarize(self, results: "Results") -> Summary:
        """Runs once, in a worker, when all else is done."""
        return results.totals()

    def text(self) -> Tokenizing | None:
        """The text settings that the artifact stores."""
        return None

    def sources(self) -> list[str]:
        values = (getattr(self, name, None) for name in self.reads)
        return [path for value in values if value for path in ([value] if isinstance(value, str) else value)]

    def manifest(self) -> Manifest:
        """The manifest as it is known before the run."""
        text, settings = self.text(), self.model_dump(mode="json", exclude={"output"})
        stored = text.model_dump(mode="json") if text else None
        if text and stored and text.subword_model:
            stored["tokenizer"] = STORED_TOKENIZER + ("" if find_manifest(text.subword_model) else ".model")
        inputs: list[Fingerprint] = [fingerprint(path) for path in self.sources()]
        return Manifest(kind=self.kind, command=command_name(type(self)), settings=settings, text=stored, inputs=inputs)

    def run(self, flags: Sequence[str] = ()) -> Summary:
        """Run on the runner that Beam's `flags` name, by default on this machine's cores, and give the summary."""
        for path in self.sources():
            if self.output and f"{path}/".startswith(f"{self.output}/"):
                raise UsageError(f"The output {self.output} would replace the input {path}. Give another output.")
        manifest = self.manifest()
        with runners.prepared(flags) as pipeline:
            from corpusmill.core.artifact.sink import Sink, hold_output
            from corpusmill.transforms.artifact import WriteArtifact
            from corpusmill.transforms.workspace import Workspace

            with hold_output(self.output):
                sink = Sink(self.output, manifest, Workspace.of(pipeline).scratch)
                try:
                    _attach_subword_model(self.text(), sink)
                    self.build(pipeline, sink) | WriteArtifact(sink, self.summarize)
                    runners.execute(pipeline)
                    result = sink.result()
                finally:
                    sink.abandon()
        if result is None:
            raise RunError("The runner ended without committing the result. See the runner's own log.")
        return result.summary


class CorpusJob(Reading, Job):
    """A job over documents."""

    positional = ("inputs",)

    inputs: Locations
    """Files, folders, globs, gs:// or s3:// URLs, or tokenize artifacts."""

    def read_text(self, pipeline: Any, sink: "Sink", **block_limits: int) -> tuple[Any, int]:
        """The inputs as `TextBlock`s, and about their size in bytes."""
        from corpusmill.transforms.reading import ReadText

        reader = ReadText(self.inputs, Reading.of(self), **block_limits)
        return pipeline | reader, reader.size

    def read_tokens(self, pipeline: Any, sink: "Sink", text: Tokenizing, **block_limits: int) -> tuple[Any, int]:
        """The inputs as `TokenBlock`s, and about their size in bytes. Tokenised inputs must agree with `text`."""
        from corpusmill.transforms.text import ReadTokens, Tokenize

        if not self.tokenized_inputs:
            blocks, size = self.read_text(pipeline, sink, **block_limits)
            return blocks | Tokenize(text), size
        for path, theirs in self.tokenized_inputs.items():
            if _identity(theirs) != _identity(text):
                raise UsageError(
                    f"{path} was tokenised with {theirs}, and this job needs {text}. Give the text itself."
                )
        reader = ReadTokens(*self.inputs)
        return pipeline | reader, reader.size

    @functools.cached_property
    def tokenized_inputs(self) -> dict[str, Tokenizing]:
        """The text settings of each input that is a `tokenize` artifact."""
        manifests = {path: find_manifest(path) for path in self.inputs}
        found = {
            path: Tokenizing.stored_in(path, manifest.text or {})
            for path, manifest in manifests.items()
            if manifest and manifest.kind == "tokens"
        }
        if found and len(found) < len(manifests):
            raise UsageError(f"{next(iter(found))} is tokenised and other inputs are not. Give inputs of one sort.")
        if found and (given := sorted(Reading.of(self).model_dump(exclude_defaults=True))):
            raise UsageError(
                f"{given[0]} has no effect on {next(iter(found))}, which is tokenised. Give it to tokenize."
            )
        return found


class TokenJob(Tokenizing, CorpusJob):
    """A job that tokenises by settings of its own. Those not given are taken from a tokenised input."""

    def text(self) -> Tokenizing:
        own = Tokenizing.of(self)
        inherited = next(iter(self.tokenized_inputs.values()), None)
        return Tokenizing(**inherited.model_dump() | own.model_dump(exclude_unset=True)) if inherited else own

    def sources(self) -> list[str]:
        return super().sources() + ([self.subword_model] if self.subword_model else [])


def _identity(text: Tokenizing) -> dict[str, Any]:
    """Text settings, with a subword model named by its content: artifacts hold copies of it."""
    model = text.subword_model
    if model is None:
        return text.model_dump()
    manifest = find_manifest(model)
    content = [file.xxh3 for file in manifest.files()] if manifest else storage.read_bytes(model)
    return text.model_dump() | {"tokenizer": content}


def _attach_subword_model(text: Tokenizing | None, sink: "Sink") -> None:
    """Copy the model into the artifact, which then works wherever it is moved and whatever becomes of the original."""
    if text and text.subword_model and sink.manifest.text:
        for info in storage.find(text.subword_model):
            name = sink.manifest.text["tokenizer"] + info.path.removeprefix(text.subword_model)
            sink.attach(name, storage.read_bytes(info.path))
