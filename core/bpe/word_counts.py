"""Reading a table of words and their counts, to train on in place of the text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core import storage
from corpusmill.core.arrays import numbers, whole
from corpusmill.core.artifact.loaded import load, read_part
from corpusmill.core.artifact.manifest import find_manifest
from corpusmill.core.bpe.pretokens import count_pretokens
from corpusmill.core.bpe.settings import BpeOptions
from corpusmill.core.errors import InputError
from corpusmill.core.reading import compression
from corpusmill.core.reading.files import list_files
from corpusmill.core.text.vocabulary import WordCounts

_BEFORE_COUNT = re.compile(r'([\t,; ]) {0,20}"?[0-9]+(?:\.0)?"?[ \t]*(?:[\r\n]|$)')
_COUNT = re.compile(r"\s*([0-9]{1,18})(?:\.0)?\s*")


def table_files(inputs: Sequence[str]) -> list[str]:
    """The files to read. An artifact stands for its table `vocabulary`."""
    artifacts = [path for path in inputs if find_manifest(path)]
    files = [file.path for file in list_files([path for path in inputs if path not in artifacts])]
    return files + [file for path in artifacts for file in load(path).files("vocabulary")]


def count_table(path: str, options: BpeOptions) -> WordCounts:
    """The pre-tokens of a text in which each word of the table follows a space, as often as its count says."""
    table = _parquet_table(path) if path.lower().endswith(".parquet") else _text_table(path)
    table = table.filter(pc.and_(pc.greater(table["count"], 0), pc.not_equal(table["word"], "")))
    words, counts = whole(table["word"]), numbers(table["count"])
    if (numbers(pc.binary_length(words)) + 1.0) @ counts >= 2.0**62:
        raise InputError(f"{path}: the counts stand for more than 2^62 bytes of text. Scale them down.")
    if options.style == "byte":
        words = pc.binary_replace_slice(words, 0, 0, " ")
    return count_pretokens(words, options.style, options.special_tokens, np.array(counts))


def _parquet_table(path: str) -> pa.Table:
    table = read_part(path)
    table = table.rename_columns([name.lower() for name in table.column_names])
    try:
        table = table.select(["word", "count"]).cast(pa.schema({"word": pa.large_string(), "count": pa.int64()}))
    except (KeyError, pa.ArrowException) as error:
        raise InputError(f"{path} needs a column `word` of text and a column `count` of integers: {error}") from None
    if table["word"].null_count or table["count"].null_count or (numbers(table["count"]) < 0).any():
        raise InputError(f"{path} has a row with a null or a negative count. Remove such rows.")
    return table


def _text_table(path: str) -> pa.Table:
    content = b"".join(compression.stream(path, 1 << 24)) if compression.codec_of(path) else storage.read_bytes(path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8. Convert the file to UTF-8.") from None
    try:
        return _parse(path, [(line, row) for line, row in _rows(text) if "".join(row).strip()])
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Check its quotes, or separate with tabs.") from None


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with its line. The separator is the one before the first count that ends a line."""
    found = _BEFORE_COUNT.search(text) or re.search("([\t,;])", text)
    separator, lines = found[1] if found else " ", io.StringIO(text, newline=None)
    if separator in ",;":
        reader = csv.reader(lines, delimiter=separator)
        return ((reader.line_num, row) for row in reader)
    return enumerate((line.rstrip(" \t\n").rsplit(separator, 1 if separator == " " else -1) for line in lines), 1)


def _parse(path: str, rows: list[tuple[int, list[str]]]) -> pa.Table:
    names = [name.strip().lower() for name in rows[0][1]] if rows else []
    word, count, width = 0, 1, 2
    if "word" in names and "count" in names:
        word, count, width, rows = names.index("word"), names.index("count"), len(names), rows[1:]
    elif len(rows) > 1 and len(names) == 2 and re.fullmatch(r"\D+", names[1]):
        rows = rows[1:]
    words, counts = [], []
    for line, row in rows:
        if len(row) != width or not (number := _COUNT.fullmatch(row[count])):
            raise InputError(
                f"{path}, line {line}: {str(row)[:80]} is not a word and a whole count in plain digits. "
                "Give those two columns in that order, or a first line that names the columns `word` and `count`."
            )
        words.append(row[word].strip(" "))
        counts.append(int(number[1]))
    return pa.table({"word": pa.array(words, pa.large_string()), "count": pa.array(counts, pa.int64())})
