"""The settings of `report`, and finding the artifacts that they name."""

from collections.abc import Sequence

from corpusmill.core import storage
from corpusmill.core.artifact.manifest import find_manifest
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.settings import Location, Locations
from corpusmill.pipelines.job import Command, Summary

_MOST_ARTIFACTS = 200


class Report(Command):
    """Write one self-contained HTML page for artifacts, or for a whole job's folder."""

    positional = ("inputs",)

    inputs: Locations
    """Artifacts, or folders that have artifacts directly inside."""
    output: Location
    """The .html file to write. An earlier one is replaced."""
    title: str = "Corpus report"
    """The page's heading."""
    sample: list[str] | None = None
    """A text for each BPE vocabulary to segment. Repeat the flag for each."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        if not self.output.lower().endswith((".html", ".htm")) or storage.children(self.output):
            raise UsageError(f"The output {self.output} is not an HTML file. Give a file name that ends in .html.")
        groups = [_artifacts_at(path) for path in self.inputs]
        if (count := len({path for group in groups for path in group})) > _MOST_ARTIFACTS:
            raise UsageError(f"A report holds at most {_MOST_ARTIFACTS} artifacts, and these are {count}. Give fewer.")
        from corpusmill.pipelines.report.page import render

        page = render(groups, self.title, self.sample or ()).encode(errors="replace")
        storage.make_folders(self.output.rpartition("/")[0] or "/")
        storage.write_file(self.output, [page])
        return {"file": self.output, "artifacts": count, "bytes": len(page)}


def _artifacts_at(path: str) -> list[str]:
    if find_manifest(path):
        return [path]
    inside = [f"{path}/{name}" for name in storage.children(path) if not name.startswith(".")]
    if found := list(filter(find_manifest, inside)):
        return found
    problem = "is no artifact and has none directly inside" if storage.exists(path) else "does not exist"
    raise InputError(f"{path} {problem}. Give a folder that a job wrote with -o, or a job file's output folder.")
