"""BPE training and encoding, beside SentencePiece, Hugging Face's tokenizers and gigatoken."""

import sys
from pathlib import Path

from benchmarks.harness import PEERS, Bench, Timing
from corpusmill.core import load

SIZE = 32_000
GIGATOKEN = ("gigatoken==0.10.0", "pyarrow")


def train(bench: Bench) -> None:
    def peer(python: str | Path, name: str) -> Timing:
        return bench.peer(python, PEERS / "bpe_train.py", name, bench.corpus, SIZE)

    command = ("bpe", "train", bench.corpus, "-o", "model", "--vocab-size", SIZE)
    bench.report("bpe train", bench.ours(*command), {"SentencePiece": peer(sys.executable, "sentencepiece")})
    peers = {
        "gigatoken": peer(bench.python(*GIGATOKEN), "gigatoken"),
        "tokenizers 0.23": peer(bench.python("tokenizers==0.23.3"), "tokenizers"),
    }
    bench.report("bpe train, byte style", bench.ours(*command, "--style", "byte"), peers)


def encode(bench: Bench) -> None:
    """Each peer runs our export, and must give as many tokens as we do."""

    def ours(style: str, file: str, to: str) -> Timing:
        bench.ours("bpe", "train", bench.corpus, "-o", "model", "--vocab-size", SIZE, "--style", style)
        load(bench.work / "model").export(str(bench.work / file), to)
        return bench.ours("bpe", "encode", bench.corpus, "-o", "ids", "--model", "model")

    def peer(python: str | Path, name: str, file: str) -> Timing:
        timing = bench.peer(python, PEERS / "bpe_encode.py", name, file, bench.corpus)
        theirs, tokens = int(bench.output().split()[-1]), load(bench.work / "ids").summary["tokens"]
        if theirs != tokens:
            raise RuntimeError(f"{name} gave {theirs:,} tokens, and corpusmill {tokens:,}.")
        return timing

    timing = ours("sentencepiece", "ours.model", "sentencepiece")
    bench.report("bpe encode", timing, {"SentencePiece": peer(sys.executable, "sentencepiece", "ours.model")})
    timing = ours("byte", "tokenizer.json", "huggingface")
    peers = {
        "tokenizers 1.0": peer(bench.python("tokenizers==1.0.1", "numpy", "pyarrow"), "tokenizers", "tokenizer.json"),
        "gigatoken": peer(bench.python(*GIGATOKEN), "gigatoken", "tokenizer.json"),
    }
    bench.report("bpe encode, byte style", timing, peers)


CASES = {"bpe-train": train, "bpe-encode": encode}
