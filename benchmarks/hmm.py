"""Tagging, beside NLTK's TnT on a sample. TnT's time leaves out its start and its training, and it writes nothing."""

from benchmarks.harness import PEERS, Bench

_SAMPLE_BYTES = 3_000_000


def hmm(bench: Bench) -> None:
    treebank, sample = bench.data / "ewt/train.conllu", bench.work / "sample.txt"
    with open(bench.corpus, "rb") as corpus:
        sample.write_bytes(b"".join(corpus.readlines(_SAMPLE_BYTES)))
    factor = bench.corpus.stat().st_size / sample.stat().st_size
    for tags, column in (("upos", 3), ("xpos", 4)):
        training = bench.ours("hmm", "train", treebank, "-o", tags, "--tags", tags)
        bench.report(f"hmm train, EWT {tags}", training, {})
        ours = bench.ours("hmm", "tag", bench.corpus, "--model", tags, "-o", "tagged", "--tokenizer", "whitespace")
        tnt = bench.once(bench.python("nltk"), PEERS / "hmm_tnt.py", treebank, column, sample)
        tagging = tnt._replace(seconds=float(bench.output().split()[-1])).scaled(factor)
        bench.report(f"hmm tag, EWT {tags}", ours, {"NLTK TnT, from a sample": tagging})


CASES = {"hmm": hmm}
