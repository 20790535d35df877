"""Timing whole processes, ours beside the peers', one at a time."""

import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PEERS = Path(__file__).parent / "peers"
HOME = Path(__file__).parents[1] / ".bench"
CORPUSMILL = Path(sys.executable).with_name("corpusmill")
_REPEAT_BELOW_SECONDS = 20

Argument = str | int | Path


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int

    def then(self, other: "Timing") -> "Timing":
        """This process and then another."""
        return Timing(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))

    def scaled(self, factor: float) -> "Timing":
        """For a slow peer that was run on a sample, `1 / factor` of the work."""
        return self._replace(seconds=self.seconds * factor)


@dataclass
class Bench:
    corpus: Path
    """Plain UTF-8 text, a sentence a line."""
    held_out: Path
    """More of the same, smaller."""
    data: Path
    """The folder of public corpora: treebanks, translations and so on."""
    work: Path
    """For inputs made on the way, and outputs. It is emptied after each case."""

    def ours(self, *arguments: Argument) -> Timing:
        """The faster of two runs of `corpusmill`. The first may have to compile."""
        return min(self.once(CORPUSMILL, *arguments), self.once(CORPUSMILL, *arguments))

    def peer(self, *command: Argument) -> Timing:
        """The faster of two runs, or one run of a slow command."""
        first = self.once(*command)
        return min(first, self.once(*command)) if first.seconds < _REPEAT_BELOW_SECONDS else first

    def once(self, *command: Argument) -> Timing:
        os.sync()
        stopwatch = [sys.executable, "-S", PEERS / "stopwatch.py", self.work / "timing.txt"]
        with open(self.work / "log.txt", "wb") as log:
            if subprocess.call(list(map(str, [*stopwatch, *command])), stdout=log, stderr=log, cwd=self.work):
                raise RuntimeError(f"{command} failed:\n{self.output()[-2000:]}")
        seconds, peak = stopwatch[-1].read_text().split()
        return Timing(float(seconds), int(peak))

    def output(self) -> str:
        """What the last process printed."""
        return (self.work / "log.txt").read_text(errors="replace")

    def python(self, *requirements: str) -> Path:
        """The interpreter of an environment that holds just these packages, made on first use."""
        folder = HOME / "-".join("".join(c if c.isalnum() else "_" for c in name) for name in requirements)
        if not (folder / "ready").exists():
            venv.create(folder, with_pip=True, clear=True)
            subprocess.run([folder / "bin/python", "-Im", "pip", "install", "--quiet", *requirements], check=True)
            (folder / "ready").touch()
        return folder / "bin/python"

    def report(self, job: str, ours: Timing, peers: dict[str, Timing]) -> None:
        """Print one Markdown row for each peer."""
        for name, theirs in peers.items() or [("", None)]:
            versus = f"{_cells(theirs)} | {theirs.seconds / ours.seconds:.3g}x" if theirs else " | | "
            print(f"| {job} | {_cells(ours)} | {name} | {versus} |", flush=True)


def _cells(timing: Timing) -> str:
    seconds = format(timing.seconds, ",.1f" if timing.seconds >= 1 else ".2g")
    return f"{seconds} s | {timing.peak_bytes / 1e9:.1f} GB"
