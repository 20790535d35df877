"""tf-idf beside scikit-learn, PMI beside DuckDB, and word vectors beside gensim's skip-gram."""

import sys
from pathlib import Path

from benchmarks.harness import CORPUSMILL, PEERS, Bench, Timing
from corpusmill.core import load


def tfidf(bench: Bench) -> None:
    peer, command = (bench.python("scikit-learn"), PEERS / "tfidf_sklearn.py", bench.corpus), ("tfidf", bench.corpus)
    ours = bench.ours(*command, "-o", "tfidf", "--tokenizer", "whitespace")
    bench.report("tfidf, `whitespace`", ours, {"scikit-learn, `str.split`": bench.peer(*peer, "whitespace")})
    bench.report("tfidf", bench.ours(*command, "-o", "tfidf"), {"scikit-learn": bench.peer(*peer)})


def pmi(bench: Bench) -> None:
    duckdb = bench.peer(bench.python("duckdb"), PEERS / "pmi_duckdb.py", bench.corpus)
    command = ("pmi", bench.corpus, "-o", "pmi", "--window", 5, "--min-count", 10, "--distance", "flat")
    bench.report("pmi, window 5", bench.ours(*command, "--tokenizer", "whitespace"), {"DuckDB": duckdb})
    bench.report("collocations", bench.ours("collocations", bench.corpus, "-o", "phrases"), {})


def embed(bench: Bench) -> None:
    """Ours alone: `skipgram` adds the peer, which takes minutes."""
    bench.report("pmi, then embed", _embed(bench), {})


def skipgram(bench: Bench) -> None:
    ours = _embed(bench)
    bench.once(CORPUSMILL, "tokenize", bench.corpus, "-o", "tokens")
    with open(bench.work / "tokens.txt", "w", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in load(bench.work / "tokens").sentences())
    gensim = bench.once(bench.python("gensim"), PEERS / "embed_gensim.py", "tokens.txt", *_similarity_files(bench))
    print(bench.output(), file=sys.stderr)
    bench.report("pmi, then embed", ours, {"gensim skip-gram": gensim})


def _embed(bench: Bench) -> Timing:
    timing = bench.ours("pmi", bench.corpus, "-o", "pmi").then(bench.once(CORPUSMILL, "embed", "pmi", "-o", "vectors"))
    if files := _similarity_files(bench):
        bench.once(CORPUSMILL, "wordsim", "vectors", *files)
        print(bench.output(), file=sys.stderr)
    return timing


def _similarity_files(bench: Bench) -> list[Path]:
    return sorted(bench.data.glob("wordsim/*sim*"))


CASES = {"tfidf": tfidf, "pmi": pmi, "embed": embed, "skipgram": skipgram}
