"""N-gram counts, beside DuckDB writing the same tables."""

from benchmarks.harness import PEERS, Bench


def ngrams(bench: Bench) -> None:
    duckdb = bench.peer(bench.python("duckdb"), PEERS / "ngrams_duckdb.py", bench.corpus)
    command = ("ngrams", bench.corpus, "-o", "counts", "--order", 3)
    bench.report("ngrams, order 3", bench.ours(*command, "--tokenizer", "whitespace"), {"DuckDB": duckdb})
    bench.report("ngrams, order 3, `words`", bench.ours(*command), {})


CASES = {"ngrams": ngrams}
