"""`run`: check a job file, find the steps that are out of date, and run them in order."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator, Sequence
from typing import Any

from corpusmill.core.errors import CorpusmillError
from corpusmill.core.reading.files import fingerprint
from corpusmill.core.reading.settings import Reading
from corpusmill.core.settings import Location
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines import runners
from corpusmill.pipelines.job import Command, CorpusJob, Job, Summary, TokenJob
from corpusmill.pipelines.jobfile import read_steps
from corpusmill.pipelines.sharing import SharedBlocks
from corpusmill.pipelines.steps import Step
from corpusmill.transforms.failures import explaining

_LOGGER = logging.getLogger("corpusmill.run")
_FIGURES_SHOWN = 4


class Run(Command):
    """Run the steps of a job file. A step whose inputs and settings are unchanged is skipped."""

    positional = ("file",)

    file: Location
    """The job file, in YAML."""
    set: list[str] | None = None
    """variable=value, or step.setting=value. Repeat the flag for each."""
    dry_run: bool = False
    """Show what would run and why, and do nothing."""
    force: bool = False
    """Run every step, even one that is up to date."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        with explaining():
            steps = read_steps(self.file, self.set or ())
        reasons = _plan(steps, force=self.force)
        jobs = [step for step in reasons if isinstance(step.command, Job)]
        if flags and jobs:
            runners.checked_options(flags, [path for step in jobs for path in (*step.sources, step.target) if path])
        report = {}
        with SharedBlocks() as shared:
            for step in steps:
                entry: Summary = {"status": "skipped", "reason": "it is up to date", "output": step.target}
                if step in reasons:
                    entry |= {"status": "would run" if self.dry_run else "ran", "reason": reasons[step]}
                if step in reasons and not self.dry_run:
                    later = jobs[jobs.index(step) + 1 :] if step in jobs else []
                    with shared.step(_worth_keeping(step.command, [other.command for other in later])):
                        entry["seconds"] = _run_step(step, reasons[step], flags)
                report[step.name] = entry | {"summary": step.summary}
                _LOGGER.debug("%s: %s", step.name, entry["status"], extra={"fields": {"step": step.name, **entry}})
        return {"steps": report}

    def display(self, summary: Summary) -> Summary:
        shown: Summary = {}
        for name, entry in summary["steps"].items():
            figures = [(key, value) for key, value in entry["summary"].items() if isinstance(value, int | float)]
            if entry["status"] == "would run":
                shown[name] = f"would run: {entry['reason']}"
            elif entry["output"] or figures == list(entry["summary"].items()):
                shown[name] = [f"{entry['status']:<7}", dict(figures[:_FIGURES_SHOWN])]
            else:
                shown |= {f"{name}: {key}": value for key, value in entry["summary"].items()}
        return shown


def _plan(steps: list[Step], *, force: bool) -> dict[Step, str]:
    """The steps that must run, and why."""
    reasons: dict[Step, str] = {}
    fingerprinter = functools.cache(fingerprint)
    for step in steps:
        with _naming(step):
            reason = "--force is given" if force else None
            reason = reason or next((f"step {other.name} runs" for other in step.needs if other in reasons), None)
            if reason := reason or step.why_stale(fingerprinter):
                step.check_places(list(reasons), fingerprinter)
                reasons[step] = reason
    return reasons


def _run_step(step: Step, reason: str, flags: Sequence[str]) -> float:
    _LOGGER.info("%s: running, as %s", step.name, reason, extra={"fields": {"step": step.name, "status": "running"}})
    started = time.monotonic()
    with _naming(step):
        step.run(flags)
    return round(time.monotonic() - started, 3)


@contextlib.contextmanager
def _naming(step: Step) -> Iterator[None]:
    try:
        with explaining():
            yield
    except CorpusmillError as error:
        raise type(error)(f"step {step.name}: {error}") from None


def _worth_keeping(job: Command, later: list[Command]) -> list[str]:
    """Which of a job's blocks, `text` or `tokens`, the later jobs may use. A model's own tokeniser is not yet known."""
    if not isinstance(job, CorpusJob):
        return []
    readers = [other for other in later if isinstance(other, CorpusJob) and _corpus(other) == _corpus(job)]
    alike = [_tokenizing(other) is not None and _tokenizing(other) == _tokenizing(job) for other in readers]
    return [*(["tokens"] if readers else []), *([] if all(alike) else ["text"])]


def _corpus(job: CorpusJob) -> Any:
    return job.inputs, Reading.of(job).model_dump()


def _tokenizing(job: CorpusJob) -> Any:
    return Tokenizing.of(job).model_dump() if isinstance(job, TokenJob) else None
