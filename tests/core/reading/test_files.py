"""Files, folders, globs, byte ranges, compression and plain text."""

import bz2
import gzip
import lzma
import os
import random
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import InputError
from corpusmill.core.reading import chunks, scanning
from corpusmill.core.reading.files import fingerprint, list_files

CODECS = {
    ".gz": gzip.compress,
    ".bz2": lambda data: bz2.compress(data, 1),
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXTS = st.lists(st.sampled_from(["a", "bé", "語", " ", "\t", "\n", "\n", "\r\n", "\n\n", "\u2028", "\x85", "\f"])).map(
    "".join
)


def noise(lines, seed=0):
    generator = random.Random(seed)
    return [generator.randbytes(20).hex() for _ in range(lines)]


@given(TEXTS, st.integers(1, 40), st.sampled_from(["", *CODECS]), st.booleans())
def test_lines_are_those_of_a_plain_split(reader, text, block_bytes, ending, keep_blank):
    path = reader.write(f"a{ending}", CODECS.get(ending, bytes)(text.encode()))
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
    expected = [(f"a{ending}:{n}", [line]) for n, line in enumerate(lines, 1) if keep_blank or line.strip(" \t")]
    assert reader.documents(path, block_bytes=block_bytes, keep_blank=keep_blank) == expected


@given(TEXTS, st.integers(1, 40), st.sampled_from(["paragraph", "file"]))
def test_paragraphs_and_files_as_documents(reader, text, block_bytes, document):
    expected, is_open = [], False
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        if line.strip(" \t"):
            if not is_open:
                expected.append(("a" if document == "file" else f"a:{number}", []))
            expected[-1][1].append(line)
        is_open = bool(line.strip(" \t")) or (is_open and document == "file")
    assert reader.documents(reader.write("a", text), block_bytes=block_bytes, document=document) == expected


def test_only_lf_ends_a_line(reader):
    path = reader.write("a.txt", "\ufeffa\u2028b\x85c\fd\re\r\nf\r\n")
    assert reader.texts(path) == ["a\u2028b\x85c\fd\re", "f"]


def test_small_files_share_a_block_but_no_document(reader):
    for number in range(30):
        reader.write(f"in/{number:02}.txt", f"file {number}\nends" if number % 3 else "")
    assert len(reader.chunks(reader.folder / "in")) == 1
    expected = [(f"{number:02}.txt", [f"file {number}", "ends"]) for number in range(30) if number % 3]
    assert reader.documents(reader.folder / "in", document="file") == expected


def test_folders_globs_and_names(reader):
    for name in ["x/a.txt", "x/deep/b.txt", "x/.hidden", "x/_SUCCESS", "y/a.txt", "y/odd[1].txt"]:
        reader.write(name, "text")

    def names(*arguments):
        return [file.name for file in list_files([f"{reader.folder}/{argument}" for argument in arguments])]

    assert names("x") == names("x", "x/a.txt") == names("x/**/*.txt") == ["a.txt", "deep/b.txt"]
    assert names("*/a.txt") == names("x/a.txt", "y/a.txt") == ["x/a.txt", "y/a.txt"]
    assert names("y/odd[1].txt") == ["odd[1].txt"]
    for missing in ["z", "x/*.csv"]:
        with pytest.raises(InputError, match="No file is found"):
            names(missing)


def test_a_fingerprint_follows_the_content(reader):
    path = reader.write("a.txt", "one")
    before = fingerprint(str(path))
    assert fingerprint(str(path)) == before
    reader.write("a.txt", "three")
    assert fingerprint(str(path)) != before


def test_a_name_that_is_not_utf8(reader):
    assert reader.documents(reader.write("in/caf\udce9.txt", "a").parent) == [("caf\\xe9.txt:1", ["a"])]


def test_a_pipe_is_refused(reader):
    os.mkfifo(reader.folder / "pipe")
    with pytest.raises(InputError, match="pipe"):
        reader.texts(reader.folder / "pipe")


@pytest.mark.parametrize("ending", CODECS)
def test_every_member_is_read_and_spread_over_blocks(reader, ending):
    lines = noise(9000)
    text = "\n".join(lines).encode()
    members = [text[:100], b"", text[100:250_000], text[250_000:]]
    path = reader.write(f"a{ending}", b"".join(map(CODECS[ending], members)))
    assert reader.documents(path, block_bytes=50_000) == [(f"a{ending}:{n}", [one]) for n, one in enumerate(lines, 1)]
    assert len(reader.chunks(path, block_bytes=50_000)) > 5
    assert (len(reader.tasks) > 1) == (ending == ".bz2")


@pytest.mark.parametrize("block_bytes", [50_000, 1 << 22])
@pytest.mark.parametrize("ending", CODECS)
def test_a_cut_or_damaged_archive_is_an_error(reader, ending, block_bytes):
    first, second = (CODECS[ending]("\n".join(noise(4000, seed)).encode()) for seed in range(2))
    whole = first + second
    damaged = [whole[: len(first) // 2], whole[:-1], whole[: len(first) + 6], b"plain text, and long enough\n"]
    for at in (2, 5, len(first) + 5, len(first) + 5000) if ending == ".bz2" else ():
        damaged.append(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
    for content in damaged:
        with pytest.raises(InputError, match=re.escape(f"a{ending} is cut short")):
            reader.texts(reader.write(f"a{ending}", content), block_bytes=block_bytes)


def test_a_line_of_100_megabytes(reader):
    path = reader.write("a.txt", b"w" * 70_000 + b" word" * 20_000_000)
    ((chunk,),) = reader.chunks(path, block_bytes=1 << 23)
    assert (chunk.size, chunk.line) == (path.stat().st_size, 1)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.csv"])
def test_a_record_past_the_limit_is_refused(reader, monkeypatch, name):
    for module in (chunks, scanning):
        monkeypatch.setattr(module, "RECORD_LIMIT", 1000)
    content = b"text\n" + b"x" * 5000 + b"\n"
    with pytest.raises(InputError, match=f"{name}, line 2: the record is over the limit"):
        reader.texts(reader.write(name, gzip.compress(content) if "gz" in name else content), block_bytes=100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("some text\n".encode("utf-16"), "--encoding utf-16"),
        ("some text\n".encode("utf-16-be"), "--encoding utf-16"),
        ("немного текста\n".encode("utf-16-le"), "--encoding utf-16"),
        (b"one\rtwo\r", "CR alone"),
        (gzip.compress(b"text", mtime=0), "gzip"),
        (b"PK\x03\x04", "zip"),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_what_is_not_lines_of_utf8_is_named(reader, content, cause, name):
    with pytest.raises(InputError, match=cause):
        reader.texts(reader.write(name, content))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252", "gb18030", "utf-8-sig"])
def test_other_encodings(reader, encoding):
    path = reader.write("a.txt", "café\r\n“naïve”\n".encode(encoding))
    assert reader.texts(path, encoding=encoding, block_bytes=3) == ["café", "“naïve”"]


@pytest.mark.parametrize("settings", [{}, {"encoding": "cp1252"}, {"document": "paragraph"}])
def test_bad_bytes_cost_only_their_record(reader, settings):
    path = reader.write("a.txt", b"good\n\nbad \x81\n\nfine\n")
    assert reader.texts(path, **settings) == ["good", "fine"]
    assert [line for line, _ in reader.rejects] == [3]


def test_half_a_character_on_each_of_two_lines_is_bad(reader):
    assert reader.texts(reader.write("a.txt", b"a\xc3\n\xa9b\n")) == []
    assert len(reader.rejects) == 2
