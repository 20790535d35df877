"""The reader: each format beside plain lines, the tokenisers beside NLTK's, and Wikipedia beside gensim."""

import bz2
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import PEERS, Bench

_SAMPLE = 20
_WIKI_COPIES = 20


def _lines(bench: Bench, limit: int = -1) -> list[str]:
    with open(bench.corpus, encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n") for line in file.readlines(limit)]


def _write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def formats(bench: Bench) -> None:
    """A ratio of 0.67x here means 1.5 times the time of plain lines."""
    lines = _lines(bench)
    table = pa.table({"id": range(len(lines)), "text": lines})
    _write(bench.work / "corpus.jsonl", [json.dumps({"id": number, "text": line}) for number, line in enumerate(lines)])
    pyarrow.csv.write_csv(table, bench.work / "corpus.csv")
    pq.write_table(table, bench.work / "corpus.parquet")
    del lines, table
    options = ("-o", "counts", "--order", 3, "--tokenizer", "whitespace")
    plain = bench.ours("ngrams", bench.corpus, *options)
    for name, ending in {"JSON Lines": "jsonl", "CSV": "csv", "Parquet": "parquet"}.items():
        bench.report(f"ngrams from {name}", bench.ours("ngrams", f"corpus.{ending}", *options), {"from lines": plain})


def small_files(bench: Bench) -> None:
    lines = _lines(bench, 50_000_000)
    (bench.work / "small").mkdir()
    for number in range(10_000):
        _write(bench.work / f"small/{number}.txt", lines[number::10_000])
    one = bench.ours("ngrams", _write(bench.work / "one.txt", lines), "-o", "counts", "--order", 3)
    many = bench.ours("ngrams", "small", "-o", "counts", "--order", 3)
    bench.report("ngrams from 10,000 files", many, {"from one file": one})


def tokenizers(bench: Bench) -> None:
    """NLTK is timed on a sample. Its start-up is counted once."""
    lines, python = _lines(bench, 100_000_000), bench.python("nltk")
    corpus, sample = _write(bench.work / "corpus.txt", lines), _write(bench.work / "sample.txt", lines[::_SAMPLE])
    for name in ("tweet", "treebank"):
        start_up = bench.peer(python, PEERS / "reading_nltk.py", name, _write(bench.work / "empty.txt", []))
        sampled = bench.peer(python, PEERS / "reading_nltk.py", name, sample)
        nltk = sampled.scaled(_SAMPLE).then(start_up.scaled(1 - _SAMPLE))
        ours = bench.ours("tokenize", corpus, "-o", "tokens", "--tokenizer", name)
        bench.report(f"tokenize, `{name}`", ours, {f"NLTK, from 1/{_SAMPLE} of the lines": nltk})


def wikipedia(bench: Bench) -> None:
    """The sample's pages, repeated as a multistream dump. gensim's time is scaled to our number of alphabetic words."""
    text = bz2.decompress(next((bench.data / "mediawiki").glob("*.xml.bz2")).read_bytes())
    first, last = text.index(b"<page>"), text.rindex(b"</mediawiki>")
    head, pages, tail = map(bz2.compress, (text[:first], text[first:last], text[last:]))
    (dump := bench.work / "dump.xml.bz2").write_bytes(head + pages * _WIKI_COPIES + tail)
    gensim = bench.once(bench.python("gensim"), PEERS / "reading_gensim.py", dump)
    their_words = int(bench.output().split()[-1])
    ours = bench.ours("tokenize", dump, "-o", "tokens", "--lowercase")
    vocabulary = pq.read_table(bench.work / "tokens/vocabulary")
    words = pc.sum(vocabulary["count"].filter(pc.match_substring_regex(vocabulary["word"], r"^\pL{2,15}$"))).as_py()
    bench.report("tokenize a Wikipedia dump", ours, {"gensim WikiCorpus, per word": gensim.scaled(words / their_words)})


CASES = {"formats": formats, "small-files": small_files, "tokenizers": tokenizers, "wikipedia": wikipedia}
