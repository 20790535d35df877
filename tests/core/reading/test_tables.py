"""JSON, CSV, TSV and Parquet."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import InputError
from corpusmill.core.reading.documents import read_columns
from corpusmill.core.reading.settings import format_of

CELLS = st.lists(st.sampled_from(["a", "é😀", " ", ",", ";", "\t", '"', '""', "\n", "\\", "}", "]", "007"])).map(
    "".join
)


def delimited(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    return stream.getvalue().encode()


def parquet(rows, **options):
    stream = io.BytesIO()
    pq.write_table(rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), stream, **options)
    return stream.getvalue()


WRITERS = {
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, rows)),
    "lines.json": lambda rows: "\ufeff" + "".join(json.dumps(row, ensure_ascii=False) + "\r\n\r\n" for row in rows),
    "array.json": json.dumps,
    "indented.json": lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows),
    "tweets.js": lambda rows: "window.YTD.tweets.part0 = " + json.dumps(rows, indent=2),
    "a.csv": delimited,
    "a.csv.gz": lambda rows: gzip.compress(delimited(rows)),
    "excel.CSV": lambda rows: b"\xef\xbb\xbf" + delimited(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "a.tsv": lambda rows: delimited(rows, delimiter="\t"),
    "a.parquet": parquet,
    "groups.parquet": lambda rows: parquet(rows, row_group_size=2),
}


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.integers(5, 200))
def test_every_format_gives_back_what_was_written(reader, cells, block_bytes):
    rows = [{"note": note + '"', "text": text, "id": number} for number, (note, text) in enumerate(cells)]
    for name, write in WRITERS.items():
        found = reader.documents(
            reader.write(name, write(rows)), id_field="id", keep_blank=True, block_bytes=block_bytes
        )
        assert (found, reader.rejects) == ([(str(row["id"]), [row["text"]]) for row in rows], []), name


@pytest.mark.parametrize(
    ("name", "expected"),
    [("A.JSON.GZ", "jsonl"), ("a.csv.txt", "text"), ("w.xml-p1p41242.bz2", "wiki"), ("part.snappy.parquet", "parquet")],
)
def test_the_format_follows_the_name(name, expected):
    assert format_of(name) == expected


@pytest.mark.parametrize("block_bytes", [7, 1000])
def test_ids_are_places_and_line_breaks_end_sentences(reader, block_bytes):
    rows = [{"n": 1, "text": "a\n\nb"}, {"n": 2, "text": ""}, {"n": 3, "text": "c"}]
    for name, lines in {
        "a.csv": (2, 5, 6),
        "a.jsonl": (1, 2, 3),
        "array.json": (1, 2, 3),
        "a.parquet": (1, 2, 3),
    }.items():
        expected = [(f"{name}:{line}", text) for line, text in zip(lines, (["a", "b"], [], ["c"]), strict=True)]
        assert reader.documents(reader.write(name, WRITERS[name](rows)), block_bytes=block_bytes) == expected


def test_real_tweets(reader):
    lines = [
        rb'{"id": 1234567890123456789012, "geo": null, "tweet": {"text": "one\ntwo &amp; three"}}',
        rb'{"delete": {"status": 5}}',
        rb'{"id": "b", "geo": {"x": [1.5]}, "tweet": {"text": "four"}, "bio": "cut \ud83d", "score": NaN}',
        rb'{"id": 1.50, "geo": "here", "tweet.text": 5}',
        rb'{"id": 4, "tweet": {"text": "cut',
        b'{"id": 5, "tweet": {"text": "caf\xe9"}}',
        rb'{"id": 6, "tweet": {"text": {"raw": "x"}}}',
        rb'{"id": 7, "tweet": {"text": ["a list", "of lines"]}}',
        rb'{"id": 8, "tweet": {"text": "cut \ud83d"}}',
        b"[1, 2]",
        b'{"tweet":' + b"[" * 100_000,
    ]
    assert reader.documents(reader.write("a.json", b"\n".join(lines)), text_field="tweet.text", id_field="id") == [
        ("1234567890123456789012", ["one", "two &amp; three"]),
        ("b", ["four"]),
        ("1.50", ["5"]),
        ("7", ["a list", "of lines"]),
    ]
    causes = {2: "delete.status", 5: "broken", 6: "bytes", 7: "text.raw", 9: "surrogate", 10: "object", 11: "broken"}
    assert [line for line, _ in reader.rejects] == list(causes)
    assert all(causes[line] in reason for line, reason in reader.rejects)


@pytest.mark.parametrize(
    "content",
    [
        'Sales, by month\n\nid,when,text\n1,now,"a, b"\n,,\n\n  \n2,then,c',
        "sep=;\r\nID;Text;\r\n1;a, b;\r\n2;c;;\r\n",
        '# made by a script, today\nid, text\n1, "a, b" \n2,c\n',
        "id|text\n1|a, b\n2|c\n",
        'text\n"a, b"\nc\n',
    ],
)
def test_csv_as_people_save_it(reader, content):
    assert (reader.texts(reader.write("a.csv", content)), reader.rejects) == (["a, b", "c"], [])


def test_cr_line_ends_with_lf_inside_a_cell(reader):
    with pytest.raises(InputError, match="CR alone"):
        reader.texts(reader.write("a.csv", 'text,id\r"a\nb",1\r'))


def test_csv_without_a_header(reader):
    assert reader.documents(reader.write("a.csv", '"0","x","a"\n"4","y","b"\n'), text_field="3", id_field="2") == [
        ("x", ["a"]),
        ("y", ["b"]),
    ]


@pytest.mark.parametrize("block_bytes", [5, 1000])
def test_bad_csv_rows_are_rejects(reader, block_bytes):
    path = reader.write("a.csv", b'id,text\n1,a,b\n2\n3,"a" b\n4,5" nail\n5,\xff\n6,"open\n7,lost\n')
    assert reader.texts(path, block_bytes=block_bytes) == ['5" nail']
    assert [line for line, _ in reader.rejects] == [2, 3, 4, 6, 7]


def test_an_open_quote_stays_in_its_file(reader):
    paths = reader.write("a.csv", 'text\n"open\n'), reader.write("b.csv", 'text\n"x\ny"\nz')
    assert reader.documents(*paths) == [("b.csv:2", ["x", "y"]), ("b.csv:4", ["z"])]
    assert [line for line, _ in reader.rejects] == [2]


def test_bare_quotes_in_tsv_swallow_no_rows(reader):
    texts = ['"Go', 'away"', '"Why?" she said', '"No"']
    path = reader.write("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert reader.texts(path) == texts
    doubtful = reader.write("b.tsv", 'id\ttext\n1\t"Go\n2\taway"\n')
    with pytest.raises(InputError, match="--no-quotes"):
        reader.texts(doubtful)
    assert reader.texts(doubtful, quotes=False) == texts[:2]
    assert reader.texts(doubtful, quotes=True) == ["Go\n2\taway"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl"])
def test_an_unknown_field_lists_the_fields(reader, name):
    path = reader.write(name, WRITERS[name]([{"key": "text", "body": "a"}]))
    with pytest.raises(InputError, match=r"no field named 'text'\. Its fields are key, body"):
        read_columns(reader.chunks(path)[0][0], ["text"])


@pytest.mark.parametrize("block_bytes", [20, 1000])
def test_parquet_types(reader, block_bytes):
    table = pa.table(
        {
            "post": [{"body": b"a", "n": 1}, None, {"body": b"\xff", "n": 3}, {"body": b"d", "n": 4}],
            "tag": pa.array(["x", "y", "x", "y"]).dictionary_encode(),
            "lines": [["a", "b"], [], ["c"], ["d"]],
        }
    )
    path = reader.write("in/a.parquet", parquet(table))
    reader.write("in/empty.parquet", parquet(pa.table({"other": pa.array([], pa.int8())})))
    found = reader.documents(path.parent, text_field="post.body", id_field="Tag", block_bytes=block_bytes)
    assert (found, [line for line, _ in reader.rejects]) == ([("x", ["a"]), ("y", ["d"])], [2, 3])
    assert reader.texts(path, text_field="lines", block_bytes=block_bytes) == ["a\nb", "", "c", "d"]


@pytest.mark.parametrize("name", ["a.parquet", "array.json"])
def test_half_a_file_is_an_error(reader, name):
    content = WRITERS[name]([{"text": "a"}] * 20)
    with pytest.raises(InputError, match=name):
        reader.texts(reader.write(name, content[: len(content) // 2]))


def test_columns_keep_every_row_and_null(reader):
    path = reader.write("a.jsonl", '{"a": "", "b": [1, "x"]}\n\n{"a": true}\n{"b": "y"}')
    table, lines = read_columns(reader.chunks(path)[0][0], ["a", "b"])
    assert (table.to_pydict(), lines.tolist()) == ({"a": ["", "true", None], "b": [["1", "x"], None, ["y"]]}, [1, 3, 4])
    table, lines = read_columns(reader.chunks(reader.write("a.csv", "a,b\n,\n\n007,x\n"), fields="ab")[0][0], "ab")
    assert (table.to_pydict(), lines.tolist()) == ({"a": ["", "007"], "b": ["", "x"]}, [2, 4])
