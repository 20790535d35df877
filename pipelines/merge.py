"""`merge`: the job that made some counts, run again with those counts as its input."""

import functools
from typing import TYPE_CHECKING, Any

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import Manifest, read_manifest
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.settings import Location, Locations
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Job, Summary

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results


class Merge(Job):
    """Add up ngrams artifacts, or pmi artifacts. They must have the same settings, and must not have been pruned."""

    kind = "counts"
    positional = ("inputs",)

    inputs: Locations
    """The artifacts, or globs that match them."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""

    def sources(self) -> list[str]:
        return [match for path in self.inputs for match in (not storage.exists(path) and storage.glob(path)) or [path]]

    @functools.cached_property
    def job(self) -> Job:
        paths = self.sources()
        manifests = [read_manifest(path) for path in paths]
        first = manifests[0]
        for path, manifest in zip(paths, manifests, strict=True):
            if manifest.kind != first.kind:
                raise InputError(f"{paths[0]} is of kind {first.kind}, and {path} of {manifest.kind}. Give one kind.")
        if len({manifest.run for manifest in manifests}) < len(paths):
            raise UsageError("An artifact is given twice, or with a copy of itself. Give each once.")
        if first.kind == "ngrams":
            from corpusmill.pipelines.ngrams import Ngrams

            _require_equal("order", paths, [len(manifest.summary["ngrams"]) for manifest in manifests])
            return Ngrams(inputs=paths, output=self.output, order=len(first.summary["ngrams"]))
        if first.kind == "pmi":
            from corpusmill.pipelines.pmi import Pmi

            for name in first.details["association"]:
                _require_equal(name, paths, [manifest.details["association"][name] for manifest in manifests])
            return Pmi(inputs=paths, output=self.output, min_count=1, **first.details["association"])
        raise InputError(f"{paths[0]} is of kind {first.kind}. Only ngrams and pmi artifacts can be merged.")

    def text(self) -> Tokenizing | None:
        return self.job.text()

    def manifest(self) -> Manifest:
        manifest = super().manifest()
        manifest.kind = self.job.kind
        return manifest

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        return self.job.build(pipeline, sink)

    def summarize(self, results: "Results") -> Summary:
        return self.job.summarize(results)


def _require_equal(setting: str, paths: list[str], values: list[Any]) -> None:
    for path, value in zip(paths, values, strict=True):
        if value != values[0]:
            raise InputError(f"{paths[0]} has {setting}={values[0]}, and {path} has {value}. Count them alike.")
