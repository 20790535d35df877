"""A step of a job file: what it reads and writes, and whether it is up to date."""

import fnmatch
import json
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from corpusmill.core import storage
from corpusmill.core.artifact.checking import listing_faults
from corpusmill.core.artifact.folder import abandoned_folders, refuse_foreign
from corpusmill.core.artifact.manifest import FORMAT_VERSION, Fingerprint, Manifest, find_manifest
from corpusmill.core.errors import UsageError
from corpusmill.core.reading.files import fingerprint
from corpusmill.pipelines.commands import command_name
from corpusmill.pipelines.job import Command, Job, Summary

Fingerprinter = Callable[[str], Fingerprint]


class Step:
    """A job keeps the record of its last run in its manifest. A command that writes a file keeps it under `folder`."""

    def __init__(self, name: str, command: Command, earlier: Sequence["Step"], folder: str | None) -> None:
        self.name, self.command, self.summary = name, command, Summary()
        self.target: str | None = getattr(command, "output", None) or (
            None if isinstance(command, Job) else getattr(command, "file", None)
        )
        self._record = folder and f"{folder}/.steps/{name}.json"
        self.sources = self._sources()
        if folder in self.sources and not isinstance(command, Job):
            # To a command such as `report`, the job's folder stands for the artifacts that earlier steps put there.
            targets = [step.target for step in earlier if step.target and isinstance(step.command, Job)]
            self.sources = [path for path in self.sources if path != folder]
            self.sources += [target for target in targets if target.startswith(f"{folder}/")]
        self.needs = [step for step in earlier if any(map(step.feeds, self.sources))]
        for step in earlier:
            if self.target and step.target and _overlap(self.target, step.target):
                raise UsageError(f"output {self.target} overlaps that of step {step.name}. Give each step its own.")
        for step in (*earlier, self):
            if path := next(filter(self.feeds, step.sources), None):
                raise UsageError(
                    f"output {self.target} would change {path}, which step {step.name} reads. "
                    "Give another output, or put the step that writes first."
                )

    def feeds(self, source: str) -> bool:
        """Whether this step writes something that the path or glob `source` stands for."""
        if not self.target:
            return False
        parts, pattern = self.target.split("/"), source.split("/")
        return _overlap(source, self.target) or (
            len(pattern) <= len(parts) and all(map(fnmatch.fnmatchcase, parts, pattern))
        )

    def check_places(self, pending: Sequence["Step"], fingerprinter: Fingerprinter) -> None:
        """Raise if an input is missing that no `pending` step will write, or if the output cannot be replaced."""
        for path in self._present_sources():
            if not any(step.feeds(path) for step in pending):
                fingerprinter(path)
        if self.target and isinstance(self.command, Job):
            refuse_foreign(self.target)

    def why_stale(self, fingerprinter: Fingerprinter) -> str | None:
        """Why the step must run, given that no earlier one does. If it need not, `summary` is its last."""
        last = self._last_run()
        if not self.target or last is None:
            return "it has no output yet" if self.target else "it writes nothing, so it always runs"
        wanted = self._request(fingerprinter)
        if last.format_version != FORMAT_VERSION:
            return "the format version changed"
        if last.command != wanted.command:
            return "the command changed"
        names = {name for name, value in wanted.settings.items() if last.settings.get(name, ...) != value}
        if names := names or set(last.given) ^ set(wanted.given):
            return f"the settings changed: {', '.join(sorted(names))}"
        if paths := {one.path for one in set(last.inputs) ^ set(wanted.inputs)}:
            return f"the input changed: {min(paths)}"
        if fault := self._fault(self.target, last):
            return f"its output is not whole: {fault}"
        self.summary = last.summary
        return None

    def run(self, flags: Sequence[str]) -> None:
        if isinstance(self.command, Job) or not (self.target and self._record):
            self.summary = self.command.run(flags)
            return
        record = self._request(fingerprint)
        storage.make_folders(self._record.rpartition("/")[0])
        record.summary = self.summary = self.command.run(flags)
        record.details = {"stamp": storage.stamp(self.target)}
        storage.write_file(self._record, [record.encode()])

    def _sources(self) -> list[str]:
        if isinstance(self.command, Job):
            return list(dict.fromkeys([*Job.sources(self.command), *self.command.sources()]))
        values: list[Any] = [value for _, value in self.command if value != self.target]
        texts = [str(one) for value in values for one in (value if isinstance(value, list) else [value])]
        return [text for text in texts if text.startswith(("/", *(f"{scheme}://" for scheme in storage.SCHEMES)))]

    def _present_sources(self) -> list[str]:
        return self.command.sources() if isinstance(self.command, Job) else self.sources

    def _request(self, fingerprinter: Fingerprinter) -> Manifest:
        if isinstance(self.command, Job):
            return self.command.request(fingerprinter)
        settings, inputs = self.command.model_dump(mode="json"), list(map(fingerprinter, self.sources))
        return Manifest(kind="file", command=command_name(type(self.command)), settings=settings, inputs=inputs)

    def _last_run(self) -> Manifest | None:
        if isinstance(self.command, Job):
            return find_manifest(self.target) if self.target else None
        try:
            return msgspec.convert(json.loads(storage.read_bytes(self._record)), Manifest) if self._record else None
        except (FileNotFoundError, ValueError):
            return None

    def _fault(self, target: str, last: Manifest) -> str | None:
        if not isinstance(self.command, Job):
            return None if storage.stamp(target) == last.details.get("stamp") else f"{target} was changed or removed"
        if storage.is_local(target) and abandoned_folders(target):
            return "a run did not finish"
        return next(listing_faults(target, last), None)


def _overlap(first: str, second: str) -> bool:
    return f"{first}/".startswith(f"{second}/") or f"{second}/".startswith(f"{first}/")
