"""Language models, beside KenLM."""

from benchmarks.harness import Bench, Timing
from benchmarks.kenlm import programs


def _lmplz(bench: Bench, order: int) -> Timing:
    """With enough memory to sort without merging from disk. More only makes it slower to start."""
    options = ("-o", order, "-S", "4G", "-T", bench.work, "--skip_symbols", "--discount_fallback")
    return bench.peer(programs(bench) / "lmplz", *options, "--text", bench.corpus, "--arpa", "kenlm.arpa")


def _train(bench: Bench, order: int) -> Timing:
    return bench.ours("lm", "train", bench.corpus, "-o", "lm", "--order", order, "--tokenizer", "whitespace")


def trigrams(bench: Bench) -> None:
    bench.report("lm train, order 3", _train(bench, 3), {"lmplz": _lmplz(bench, 3)})


def fivegrams(bench: Bench) -> None:
    kenlm, train, lmplz = programs(bench), _train(bench, 5), _lmplz(bench, 5)
    bench.report("lm train, order 5", train, {"lmplz": lmplz})
    export = bench.ours("export", "lm", "ours.arpa", "--to", "arpa")
    bench.report("lm train, order 5, and export to ARPA", train.then(export), {"lmplz": lmplz})
    (bench.work / "ours.arpa").unlink()
    binary = bench.peer(kenlm / "build_binary", "kenlm.arpa", "kenlm.binary")
    (bench.work / "kenlm.arpa").unlink()

    def score(text: object) -> tuple[Timing, Timing]:
        query = bench.peer("sh", "-c", 'exec "$0" -v summary kenlm.binary < "$1"', kenlm / "query", str(text))
        return bench.ours("lm", "perplexity", str(text), "--model", "lm"), query

    ours, query = score(bench.held_out)
    whole = {"lmplz, build_binary, query": lmplz.then(binary).then(query)}
    bench.report("text to held-out perplexity, order 5", train.then(ours), whole)
    bench.report("lm perplexity, held-out text", ours, {"query": query})
    ours, query = score(bench.corpus)
    bench.report("lm perplexity, whole corpus", ours, {"query": query})


CASES = {"lm3": trigrams, "lm5": fivegrams}
