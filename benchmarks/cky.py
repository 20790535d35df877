"""Exact parsing with GUM's grammar, beside disco-dop with the same rules and word probabilities."""

import math
import random
import subprocess
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import HOME, PEERS, Bench
from corpusmill.core import load
from corpusmill.core.cky import MAX_LENGTH

SENTENCES = 20_000
SAMPLE = 100
LEAST_TAG_SHARE = 1e-6


def cky(bench: Bench) -> None:
    python = _discodop()
    with open(bench.corpus, "rb") as file:
        lines = (line for line in file if 0 < len(line.split()) <= MAX_LENGTH)
        (bench.work / "sentences.txt").write_bytes(b"".join(islice(lines, SENTENCES)))
    bench.report("cky train, GUM", bench.ours("cky", "train", bench.data / "gum/train.ptb", "-o", "pcfg"), {})
    ours = bench.ours("cky", "parse", "sentences.txt", "--model", "pcfg", "-o", "parsed", "--tokenizer", "whitespace")

    # Time grows with the cube of the length, so the sample takes the middle of each equal band of lengths.
    rows = list(load(bench.work / "parsed").rows())
    random.Random(0).shuffle(rows)
    step = max(len(rows) // SAMPLE, 1)
    sample = sorted(rows, key=lambda row: len(row["words"]))[step // 2 :: step]
    _write_for_discodop(bench.work, sample)
    command = (python, PEERS / "cky_discodop.py", "rules.txt", "lexicon.txt")
    start_up = bench.peer(*command, "nothing.txt", "peer.txt")
    theirs = bench.once(*command, "sample.txt", "peer.txt")
    for row, line in zip(sample, (bench.work / "peer.txt").read_text().splitlines(), strict=True):
        if not math.isclose(float(line.partition("\t")[0] or 1), row["log_probability"] or 1, abs_tol=1e-3):
            raise RuntimeError(f"disco-dop gives {line!r}, and we give {row}.")
    parsing = theirs._replace(seconds=theirs.seconds - start_up.seconds).scaled(len(rows) / len(sample))
    peer = f"disco-dop, from {len(sample)} sentences"
    bench.report(f"cky parse, {len(rows):,} sentences", ours, {peer: start_up.then(parsing)})


def _write_for_discodop(folder: Path, rows: list[dict[str, Any]]) -> None:
    """Symbols and words are numbered, since disco-dop reads meaning into some of their characters.

    We try every tag for every word, which would double its time, so it is spared the tags that are all but impossible.
    """
    sentences = [row["words"] for row in rows]
    used = {pair for row in rows for pair in zip(row["words"], row["tags"], strict=True)}
    parser = load(folder / "pcfg").parser
    names = {symbol: f"N{number}" for number, symbol in enumerate(parser.compiled.symbols)} | {"ROOT": "ROOT"}
    rules = [
        [rule["probability"], *(names[rule[side]] for side in ("parent", "left", "right") if rule[side])]
        for rule in parser.grammar.rules.to_pylist()
    ]
    words = {word: f"w{number}" for number, word in enumerate(sorted({word for row in sentences for word in row}))}
    # It refuses a tag that no word has.
    lexicon = [["unused", *(f"{names[tag]} 0.5" for tag in parser.tags)]]
    for word, scores in zip(words, parser.lexicon.emissions(list(words)), strict=True):
        shares = np.exp(scores + parser.lexicon.priors)
        likely = shares >= LEAST_TAG_SHARE * shares.sum()
        kept = (tag for tag in range(len(scores)) if likely[tag] or (word, parser.compiled.labels[tag]) in used)
        lexicon.append([words[word], *(f"{names[parser.tags[tag]]} {math.exp(scores[tag])}" for tag in kept)])
    sample = [[words[word] for word in row] for row in sentences]
    for name, table in {"rules": rules, "lexicon": lexicon, "sample": sample, "nothing": []}.items():
        (folder / f"{name}.txt").write_text("".join("\t".join(map(str, row)) + "\n" for row in table))


def _discodop() -> Path:
    """disco-dop 0.5.2 builds only on an old Python, which micromamba takes from conda-forge."""
    folder = HOME / "discodop"
    if not (folder / "ready").exists():
        packages = ["python=3.6", "cython<3", "numpy", "pip", "setuptools", "wheel"]
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages], check=True)
        for arguments in (["roaringbitmap"], ["--no-build-isolation", "disco-dop==0.5.2"]):
            subprocess.run([folder / "bin/pip", "install", "--quiet", *arguments], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


CASES = {"cky": cky}
