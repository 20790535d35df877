"""Time and memory on ten times the corpus. The "peer" is the same job on the corpus itself, times ten."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.bpe import GIGATOKEN, SIZE
from benchmarks.harness import CORPUSMILL, PEERS, Bench
from corpusmill.core.arrays import string_buffers
from corpusmill.core.text.whitespace import split_whitespace

_WHITESPACE = ("--tokenizer", "whitespace")
_JOBS = {
    "ngrams, order 3": ("ngrams", "--order", 3, *_WHITESPACE),
    "tfidf": ("tfidf", *_WHITESPACE),
    "pmi, window 5": ("pmi", "--window", 5, "--min-count", 10, *_WHITESPACE),
    "bpe train, byte style": ("bpe", "train", "--vocab-size", SIZE, "--style", "byte"),
    "lm train, order 5": ("lm", "train", "--order", 5, *_WHITESPACE),
}


def enlarge(corpus: Path, target: Path) -> Path:
    """Plain copies would add no n-grams. Each permutes the words within each band of frequencies, by its own seed."""
    tokens = split_whitespace(pa.array(corpus.read_text().split("\n"), pa.large_string()))
    bands, space, newline = np.log2(tokens.counts()).astype(int), *pa.array([" ", "\n"], pa.large_string())
    with open(target, "wb") as file:
        for seed in range(10):
            shuffled = np.empty(len(bands), np.int64)
            shuffled[np.argsort(bands)] = np.lexsort((np.random.default_rng(seed).random(len(bands)), bands))
            lines = pc.binary_join(tokens._replace(words=tokens.words.take(shuffled)).to_lists(), space)
            file.write(string_buffers(pc.binary_join_element_wise(lines, newline, pa.scalar("", lines.type)))[0])
    return target


def tenfold(bench: Bench) -> None:
    large = enlarge(bench.corpus, bench.work / "large.txt")
    for name, job in _JOBS.items():
        shutil.rmtree(bench.work / "large", ignore_errors=True)
        small, ours = bench.ours(*job, bench.corpus, "-o", "small"), bench.once(CORPUSMILL, *job, large, "-o", "large")
        peers = {"ten times the corpus's time": small.scaled(10)}
        if job[0] == "bpe":
            peers["gigatoken"] = bench.peer(bench.python(*GIGATOKEN), PEERS / "bpe_train.py", "gigatoken", large, SIZE)
        bench.report(f"{name}, tenfold", ours, peers)
        if job[0] == "bpe":
            _encode(bench, large)
    small = bench.ours("lm", "perplexity", bench.corpus, "--model", "small")
    ours = bench.once(CORPUSMILL, "lm", "perplexity", large, "--model", "large")
    bench.report("lm perplexity, tenfold", ours, {"ten times the corpus's time": small.scaled(10)})


def _encode(bench: Bench, large: Path) -> None:
    bench.once(CORPUSMILL, "export", "large", "tokenizer.json", "--to", "huggingface")
    ours = bench.ours("bpe", "encode", large, "-o", "ids", "--model", "large")
    theirs = bench.peer(bench.python(*GIGATOKEN), PEERS / "bpe_encode.py", "gigatoken", "tokenizer.json", large)
    bench.report("bpe encode, byte style, tenfold", ours, {"gigatoken": theirs})


CASES = {"tenfold": tenfold}
