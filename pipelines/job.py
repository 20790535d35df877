"""What every command is made from. Its settings class gives its flags, job-file entry, Python call and manifest."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from corpusmill.core import storage
from corpusmill.core.artifact.folder import hold_output
from corpusmill.core.artifact.manifest import Fingerprint, Manifest, find_manifest
from corpusmill.core.errors import RunError, UsageError
from corpusmill.core.reading.files import fingerprint
from corpusmill.core.reading.settings import Reading
from corpusmill.core.settings import Location, Locations, Settings
from corpusmill.core.text.settings import STORED_TOKENIZER, Tokenizing
from corpusmill.pipelines import runners
from corpusmill.pipelines.commands import command_name
from corpusmill.pipelines.sharing import Blocks, Recipe, confirm_kept, share
from corpusmill.transforms.failures import explaining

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

    def display(self, summary: Summary) -> Summary:
        """The summary as a person gets it."""
        return summary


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

    def request(self, fingerprinter: Callable[[str], Fingerprint] = fingerprint) -> Manifest:
        """What is asked for. An artifact whose manifest says the same is up to date."""
        return Manifest(
            kind=self.kind,
            command=command_name(type(self)),
            settings=self.model_dump(mode="json", exclude={"output"}),
            given=sorted(self.model_fields_set - {"output"}),
            inputs=[fingerprinter(path) for path in self.sources()],
        )

    def manifest(self) -> Manifest:
        """The manifest as it is known before the run."""
        manifest, text = self.request(), self.text()
        manifest.text = text.model_dump(mode="json") if text else None
        return manifest

    def run(self, flags: Sequence[str] = ()) -> Summary:
        """Run on the runner that Beam's `flags` name, by default on this machine's cores, and give the summary."""
        with explaining():
            sources = self.sources()
            for path in sources:
                if self.output and f"{path}/".startswith(f"{self.output}/"):
                    raise UsageError(f"The output {self.output} would replace the input {path}. Give another output.")
            manifest = self.manifest()
            with (
                runners.prepared(flags, [*sources, self.output] if self.output else sources) as pipeline,
                hold_output(self.output),
            ):
                return self._run_pipeline(pipeline, manifest)

    def _run_pipeline(self, pipeline: Any, manifest: Manifest) -> Summary:
        from apache_beam.options.pipeline_options import GoogleCloudOptions, TestOptions

        from corpusmill.core.artifact.sink import Sink
        from corpusmill.transforms.artifact import WriteArtifact
        from corpusmill.transforms.workspace import Workspace

        workspace = Workspace.of(pipeline)
        sink = Sink(self.output, manifest, workspace.scratch)
        with contextlib.ExitStack() as clean_up:
            clean_up.callback(sink.abandon)
            _attach_subword_model(self.text(), sink)
            self.build(pipeline, sink) | WriteArtifact(sink, self.summarize)
            outcome = runners.execute(pipeline)
            if workspace.runner == "dataflow":
                if pipeline.options.view_as(TestOptions).dry_run:
                    return {"graph_bytes": outcome.job.proto_pipeline.ByteSize()}
                if template := pipeline.options.view_as(GoogleCloudOptions).template_location:
                    clean_up.pop_all()
                    Workspace.keep(pipeline)
                    return {"template": template}
            if (result := sink.result()) is None:
                raise RunError("The runner ended without committing the result. See the runner's own log.")
            confirm_kept(workspace.scratch)
            return result.summary


class CorpusJob(Reading, Job):
    """A job over documents."""

    positional = ("inputs",)

    inputs: Locations
    """Files, folders, globs, gs:// or s3:// URLs, or tokenize artifacts."""

    def read_text(self, pipeline: Any, sink: "Sink", **block_limits: int) -> Blocks:
        """The inputs as `TextBlock`s, and about their size in bytes."""
        from corpusmill.transforms.reading import ReadText

        def read() -> Blocks:
            reader = ReadText(self.inputs, Reading.of(self), keep_blank=False, **block_limits)
            return pipeline | reader, reader.size

        return share(self._recipe("text", sink, None), block_limits, pipeline, read)

    def read_tokens(self, pipeline: Any, sink: "Sink", text: Tokenizing, **block_limits: int) -> tuple[Any, int]:
        """The inputs as `TokenBlock`s, and about their size in bytes. Tokenised inputs must agree with `text`."""
        from corpusmill.transforms.text import ReadTokens, Tokenize

        def tokenize() -> Blocks:
            blocks, size = self.read_text(pipeline, sink, **block_limits)
            return blocks | Tokenize(text), size

        if not self.tokenized_inputs:
            return share(self._recipe("tokens", sink, text.model_dump()), block_limits, pipeline, tokenize)
        _require_same_text(self.tokenized_inputs, text)
        reader = ReadTokens(*self.inputs)
        return pipeline | reader, reader.size

    def _recipe(self, level: str, sink: "Sink", settings: Any) -> Recipe:
        fingerprints = [one for one in sink.manifest.inputs if one.path in self.inputs]
        return Recipe(level, self.inputs, (fingerprints, Reading.of(self).model_dump(), settings))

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
        return self.agreed_text(self.tokenized_inputs)

    def agreed_text(self, stored: dict[str, Tokenizing]) -> Tokenizing:
        """The job's text settings, given those that each input artifact was made with."""
        text = Tokenizing.of(self)
        if stored:
            text = Tokenizing(**next(iter(stored.values())).model_dump() | text.model_dump(exclude_unset=True))
        _require_same_text(stored, text)
        return text

    def sources(self) -> list[str]:
        return super().sources() + ([self.subword_model] if self.subword_model else [])


def _require_same_text(stored: dict[str, Tokenizing], text: Tokenizing) -> None:
    for path, theirs in stored.items():
        for name, value in _identity(text).items():
            if _identity(theirs)[name] != value:
                raise UsageError(
                    f"{path} was made with {name}={getattr(theirs, name)}, and this job needs {getattr(text, name)}. "
                    "Make it again with that setting."
                )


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
        name = f"{STORED_TOKENIZER}-{sink.run}{'' if find_manifest(text.subword_model) else '.model'}"
        sink.manifest.text["tokenizer"] = name
        for info in storage.find(text.subword_model):
            sink.attach(name + info.path.removeprefix(text.subword_model), storage.read_bytes(info.path))
