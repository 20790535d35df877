"""The same work through each interface, a first run's compiling, and the loaded models."""

import json
import shutil
import sys
from pathlib import Path

from benchmarks.harness import CORPUSMILL, PEERS, Bench, Timing

_JOBS = ("ngrams", "lm train", "bpe train", "tfidf", "pmi")
_CALLS = 1000


def _megabyte(bench: Bench) -> Path:
    with open(bench.corpus, "rb") as corpus:
        (bench.work / "1mb.txt").write_bytes(b"".join(corpus.readlines(1_000_000)))
    return bench.work / "1mb.txt"


def interfaces(bench: Bench) -> None:
    """Here the "peers" are our other interfaces."""
    bare = bench.peer(sys.executable, "-c", "import apache_beam")
    for size, text in {"1 MB": _megabyte(bench), "whole corpus": bench.corpus}.items():
        for job in _JOBS:
            step = {"command": job, "inputs": str(text), "output": "out"}
            (bench.work / "job.yaml").write_text(json.dumps({"steps": {"only": step}}))
            others = {
                "job file": bench.ours("run", "job.yaml", "--force"),
                "PTransforms": bench.peer(sys.executable, PEERS / "own_pipeline.py", job, text),
            }
            if job == "ngrams":
                others["job file, unchanged"] = bench.ours("run", "job.yaml", "--set", "only.output=kept")
                others["from Beam's `ReadFromText`"] = bench.peer(
                    sys.executable, PEERS / "own_pipeline.py", job, text, "strings"
                )
                others |= {"`import apache_beam` alone": bare} if text != bench.corpus else {}
            bench.report(f"{job}, {size}", bench.ours(*job.split(), text, "-o", "out"), others)


def first_run(bench: Bench) -> None:
    """Each job starts from an empty cache of kernels. In use, jobs share many of them."""
    text, cache = _megabyte(bench), bench.work / "kernels"
    commands = {job: (*job.split(), text, "-o", "out") for job in _JOBS} | {"bleu": ("bleu", text, "--ref", text)}
    for job, arguments in commands.items():
        shutil.rmtree(cache, ignore_errors=True)
        first = bench.once("env", f"NUMBA_CACHE_DIR={cache}", CORPUSMILL, *arguments)
        bench.report(f"{job}, 1 MB", bench.ours(*arguments), {"its first run": first})


def loaded(bench: Bench) -> None:
    """Times inside the process, after loading and a first pass."""

    def timed(python: str | Path, name: str, model: str) -> list[Timing]:
        whole = bench.once(python, PEERS / "loaded_models.py", name, model, bench.held_out, _CALLS)
        return [whole._replace(seconds=float(seconds)) for seconds in bench.output().split()[-2:]]

    for arguments in (
        ("lm", "train", bench.corpus, "-o", "lm", "--tokenizer", "whitespace"),
        ("export", "lm", "lm.arpa", "--to", "arpa"),
        ("bpe", "train", bench.corpus, "-o", "bpe"),
        ("export", "bpe", "bpe.model", "--to", "sentencepiece"),
        ("hmm", "train", bench.data / "ewt/train.conllu", "-o", "hmm"),
    ):
        bench.once(CORPUSMILL, *arguments)
    peers = {
        "lm": {"the `kenlm` module": timed(bench.python("kenlm==0.3.0"), "kenlm", "lm.arpa")},
        "bpe": {"SentencePiece": timed(sys.executable, "sentencepiece", "bpe.model")},
        "hmm": {},
    }
    for kind, theirs in peers.items():
        for place, ours in enumerate(timed(sys.executable, kind, kind)):
            how = ("held-out text as a batch", f"{_CALLS:,} calls of a sentence")[place]
            bench.report(f"loaded {kind}, {how}", ours, {name: timings[place] for name, timings in theirs.items()})


CASES = {"interfaces": interfaces, "first-run": first_run, "loaded": loaded}
