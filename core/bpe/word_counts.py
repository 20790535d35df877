"""Reading a table of words and their counts, to train on in place of the text."""

import csv
import io
import re
from collections.abc import Sequence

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

_ROW_END = re.compile(r'([\t,; ]) *"?[0-9]+"?\s*$', re.MULTILINE)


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
    separator = found[1] if (found := _ROW_END.search(text)) else "\t"
    lines = io.StringIO(text, newline="\n")
    quoted = csv.reader(lines, delimiter=separator) if separator in ",;" else None
    words, counts, may_be_header = [], [], True
    try:
        for line, row in enumerate(quoted or (line.rstrip(" \t\r\n").rsplit(separator, 1) for line in lines), 1):
            if not "".join(row).strip():
                continue
            if len(row) == 2 and re.fullmatch(r"\s*[0-9]{1,18}\s*", row[1]) and "\t" not in row[0]:
                words.append(row[0].strip(" "))
                counts.append(int(row[1]))
            elif not (may_be_header and found and len(row) == 2 and re.fullmatch(r"\D+", row[1])):
                raise InputError(
                    f"{path}, line {quoted.line_num if quoted else line}: {separator.join(row)[:60]!r} is not a word "
                    "and a whole count. Give those two columns, in that order, under one header line at most."
                )
            may_be_header = False
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Check its quotes, or separate with tabs.") from None
    return pa.table({"word": pa.array(words, pa.large_string()), "count": pa.array(counts, pa.int64())})
