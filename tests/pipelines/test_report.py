import html
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill import pipelines
from corpusmill.core import load
from corpusmill.core.artifact.manifest import Manifest
from corpusmill.core.artifact.parts import Part
from corpusmill.core.artifact.sink import Sink
from corpusmill.core.scratch import Scratch
from corpusmill.core.treebank.brackets import parse_tree
from corpusmill.pipelines.report import scans
from corpusmill.pipelines.report.syntax import lay_out
from tests.fixtures.make_artifacts import FOLDER

MARKUP = ["<script>document.title=1</script>", "<img/src=x.png>", "</style></svg><b>", r"$\frac{a$", "{{7*7}}&lt;"]


def report(tmp_path, *inputs, **settings):
    pipelines.Report(inputs=list(inputs), output=tmp_path / "report.html", **settings).run()
    return (tmp_path / "report.html").read_text()


def panel(page, title):
    """The pieces of text in the first panel with this heading."""
    body = page.split(f"<h3>{title}</h3>")[1].split("</article>")[0]
    return [html.unescape(text.strip()) for text in re.split("<[^>]*>", body) if text.strip()]


def write_artifact(folder, kind, tables, summary=None, details=None):
    """Each table is a list of parts."""
    sink = Sink(str(folder / "made"), Manifest(kind=kind), Scratch(str(folder)))
    for name, parts in tables.items():
        for index, rows in enumerate(parts):
            sink.write(Part(name, index, rows))
    sink.commit(summary or {}, details or {})
    return load(folder / "made")


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A job's folder in which words, tags, labels, file names and rejects all look like markup."""
    root = tmp_path_factory.mktemp("marked-up")
    out, corpus, tags, trees = root / "out", root / "<i>.jsonl", root / "tags.tsv", root / "trees.ptb"
    texts = [" ".join([*MARKUP[start:], "x" * 500, "a\u202eb\x1b"]) for start in range(5)]
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts) + MARKUP[0] + "\n")
    tags.write_text("".join(f"{word}\t{word}\n" for word in MARKUP) + "\n")
    trees.write_text("(ROOT (<u> " + " ".join(f"(<em> {word})" for word in MARKUP) + "))\n")
    reading = {"inputs": corpus, "max_bad_records": 1}
    pipelines.Tokenize(**reading, output=out / "<b>tokens", tokenizer="whitespace").run()
    pipelines.LmTrain(inputs=out / "<b>tokens", output=out / "lm", order=2).run()
    pipelines.LmPerplexity(**reading, model=out / "lm", output=out / "perplexity").run()
    pipelines.F1(hyp=tags, hyp_field="1", ref_field="2", bootstrap=100, output=out / "f1").run()
    pipelines.CkyTrain(inputs=trees, output=out / "pcfg").run()
    pipelines.CkyEval(inputs=trees, model=out / "pcfg", output=out / "parsed").run()
    return out


def test_every_kind_gets_its_panels_with_the_artifacts_own_figures(tmp_path):
    page = report(tmp_path, FOLDER, sample=["The miller"])
    assert page.count("<section") == len(list(FOLDER.glob("*/manifest.json"))) + 1
    for title in ("Zipf plot", "Compression curve", "Spread of perplexity", "Singular values", "Spread over segments"):
        assert re.search(f'<h3>{title}</h3>\\s*<div class="plot"><svg', page)
    for title in ("Top terms", "Strongest associations", "Neighbours", "Collocations by phrase score", "Time per step"):
        assert len(panel(page, title)) > 10
    assert panel(page, "Most frequent 2-grams")[2:4] == [", and", str(load(FOLDER / "ngrams").count(", and"))]
    assert "".join(panel(page, "Sample segmentations")[1:]) == "▁The▁miller"
    assert panel(page, "Commonest mistakes")[3:] == ["PROPN", "PRON", "1"]
    assert {"ROOT", "baker", "VBD"} <= set(panel(page, "Parse tree"))
    assert "reading-tweets.jsonl" in panel(page, "Rejected records")
    interval = load(FOLDER / "scores").summary["confidence"]["score"]
    assert "{low:.4g} to {high:.4g}".format(**interval) in panel(page, "Confidence intervals")
    assert page == report(tmp_path, FOLDER, FOLDER / "lm", sample=["The miller"])


@pytest.mark.parametrize("tokenized", [False, True])
def test_the_best_and_worst_documents_have_their_text_until_the_corpus_changes(tmp_path, tokenized):
    (corpus := tmp_path / "corpus.txt").write_text("stone old lifted\n\nThe miller weighs the wheat .\n")
    if tokenized:
        pipelines.Tokenize(inputs=corpus, output=(corpus := tmp_path / "tokens")).run()
    pipelines.LmPerplexity(inputs=corpus, model=FOLDER / "lm", output=tmp_path / "scores").run()
    page = report(tmp_path, tmp_path / "scores")
    assert panel(page, "Best documents")[1:3] == ["The miller weighs the wheat .", "corpus.txt:3"]
    assert panel(page, "Worst documents")[1:3] == ["stone old lifted", "corpus.txt:1"]
    shutil.rmtree(corpus) if tokenized else corpus.write_text("Other\ntext\nnow\n")
    assert panel(report(tmp_path, tmp_path / "scores"), "Best documents")[1] == "corpus.txt:3"


def test_corpus_text_stays_text_and_no_folder_is_named(tmp_path, marked_up):
    page, tags, texts = report(tmp_path, marked_up, FOLDER / "bpe", title=MARKUP[2], sample=MARKUP), [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed(page)
    assert not {"script", "img", "u", "em", "link"} & {name for name, _ in tags}
    assert all(value[0] == "#" for _, pairs in tags for key, value in pairs if key.endswith(("href", "src")))
    assert {*MARKUP, "<b>tokens", "<u>", "a<U+202E>b␛"} <= set(texts)
    assert "x" * 300 not in page and str(marked_up.parent) not in page and "://" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_runs_nothing_and_fits_the_page_to_a_phone_and_a_desktop(tmp_path, marked_up):
    # Each frame gets a script that its policy must stop.
    page = report(tmp_path, marked_up, FOLDER) + "<script id=probe>document.title = 'ran'</script>"
    frames = "".join(f'<iframe width={width} srcdoc="{html.escape(page)}"></iframe>' for width in (360, 1280))
    (tmp_path / "frames.html").write_text(f"""<meta charset=utf-8>{frames}<script>
        const found = [...document.querySelectorAll("iframe")];
        onload = () => document.body.textContent = JSON.stringify(found.map(frame => {{
            const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
            all("details").forEach(one => one.open = true);
            return {{
                title: page.title,
                overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
                foreign: all("script:not(#probe), img, u, em").length,
                loaded: frame.contentWindow.performance.getEntriesByType("resource").length,
                drawn: all("svg").length > 5 && all("svg").every(one => one.getBoundingClientRect().height > 50),
            }};
        }}));</script>""")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.check_output([*command, (tmp_path / "frames.html").as_uri()], text=True, timeout=90)
    wanted = {"title": "Corpus report", "overflow": 0, "foreign": 0, "loaded": 0, "drawn": True}
    assert json.loads(re.search("<body>(.*)</body>", dom)[1]) == [wanted, wanted]


def test_an_unknown_kind_shows_its_figures_and_first_rows(tmp_path):
    tables = {
        "things": [pa.table({"name": ["sieve"], "size": [None]})],
        "none": [pa.table({"a": [1]})[:0]],
    }
    page = report(tmp_path, write_artifact(tmp_path, "future", tables, {"things": 12345}).path)
    assert panel(page, "First rows of things") == ["name", "size", "sieve", "–"] and "12,345" in page


def test_any_table_of_any_kind_may_be_empty(tmp_path):
    for stored in (load(path.parent) for path in FOLDER.glob("*/manifest.json")):
        tables = {name: [stored.table(name)] for name in stored.manifest.tables}
        for name in tables:
            (folder := tmp_path / f"{stored.kind}-{name}").mkdir()
            emptied = tables | {name: [tables[name][0][:0]]}
            if (stored.kind, name) in {("bpe", "pieces"), ("tfidf", "terms")}:  # The other table refers to its rows.
                emptied = {name: [parts[0][:0]] for name, parts in tables.items()}
            made = write_artifact(folder, stored.kind, emptied, stored.summary, stored.details)
            made.manifest.settings = stored.settings
            (folder / "made/manifest.json").write_bytes(made.manifest.encode())
    made = sorted(tmp_path.glob("*/made"))
    page = report(tmp_path, *made)
    assert page.count("<section") == len(made) + 1 and "lm-ngrams/made" in page


def test_bad_arguments_are_named_and_nothing_is_written(tmp_path, corpusmill):
    damaged = shutil.copytree(FOLDER / "tokens", tmp_path / "a/b/tokens")
    next(damaged.glob("vocabulary/*")).write_bytes(b"half")
    for source, output, code, message in [
        (tmp_path / "absent", "r.html", 3, "absent does not exist"),
        (tmp_path / "a", "r.html", 3, "is no artifact"),
        (damaged, "r.html", 3, "missing or damaged"),
        (FOLDER, "corpus.txt", 2, "ends in .html"),
    ]:
        result = corpusmill("report", source, "-o", tmp_path / output)
        assert result[0] == code and message in result[2] and not (tmp_path / output).exists()


@given(st.lists(st.lists(st.none() | st.integers(-3, 5), max_size=8), min_size=1, max_size=4), st.integers(1, 6))
def test_scans_of_many_parts_equal_those_of_one_list(tmp_path_factory, parts, limit):
    places = iter(range(100))
    tables = [
        pa.table({"x": pa.array(part, "int64"), "at": pa.array([next(places) for _ in part], "int64")})
        for part in parts
    ]
    artifact = write_artifact(tmp_path_factory.mktemp("scans"), "any", {"rows": tables})
    rows = [row for row in pa.concat_tables(tables).to_pylist() if row["x"] is not None]
    assert scans.top(artifact, "rows", ["x"], limit=limit) == sorted(rows, key=lambda row: -row["x"])[:limit]
    assert scans.column_at(artifact, "rows", "x", [row["at"] for row in rows]) == {row["at"]: row["x"] for row in rows}
    if bins := scans.histogram(artifact, "rows", "x"):
        assert bins[0].tolist() == np.histogram([row["x"] for row in rows], bins[1])[0].tolist()
    assert bool(bins) == bool(rows)


def test_the_labels_of_a_drawn_tree_do_not_overlap():
    drawing = lay_out(parse_tree("(S (A-VERY-LONG-LABEL (X a)) (ANOTHER-LONG-LABEL (Y b) (Z c)) (W windmills))"))
    spans = sorted((y, x - 4 * len(text), x + 4 * len(text)) for text, x, y, _ in drawing["labels"])
    assert all(one[0] < other[0] or one[2] < other[1] for one, other in pairwise(spans))
    assert len(drawing["lines"]) == len(spans) - 1 and all(0 <= span[1] < span[2] <= drawing["width"] for span in spans)
