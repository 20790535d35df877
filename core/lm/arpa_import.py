"""An ARPA file in; pieces of its sections, their records, and a partition's trie out.

An n-gram gives a record for its probability. If it has a back-off it gives another, whose context is the whole n-gram
and whose word is `PAD`. A last column holds the bits of the value.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import (
    Floats,
    Ints,
    Longs,
    arrow,
    count_values,
    gather_strings,
    look_up,
    numbers,
    offsets_of,
    strings_from,
    view,
)
from corpusmill.core.errors import InputError
from corpusmill.core.lm.arpa_words import unescape
from corpusmill.core.lm.trie import Trie
from corpusmill.core.lm.vocabulary import SPECIALS, START, UNKNOWN_ID, ModelVocabulary
from corpusmill.core.ngrams.records import Records
from corpusmill.core.ngrams.trie import PAD, Level, all_rows
from corpusmill.core.reading.compression import stream
from corpusmill.core.text.interning import WordIndex, intern
from corpusmill.core.text.whitespace import whitespace_spans

_HEADING = re.compile(rb"\n(?:\xef\xbb\xbf)?[ \t]*\\(data\\|end\\|(\d+)-grams:)[ \t\r]*(?=\n)", re.IGNORECASE)
_SIZE = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d+)", re.IGNORECASE)
_LONGEST_LINE = 1 << 28
_MISSING_UNKNOWN = -100.0
"""What KenLM gives `<unk>` in a model that lacks it."""


class Section(NamedTuple):
    """Whole lines of the n-grams of one order, or with order 0, of the header. The first is number `line`."""

    path: str
    order: int
    line: int
    text: bytes


class Entries(NamedTuple):
    """Parsed lines. Row k of `ids` holds the k-th word of each, as a place in `words`."""

    words: pa.LargeStringArray
    ids: Ints
    logs: Floats
    backoffs: Floats
    lines: Longs


def read_sections(path: str) -> Iterator[Section]:
    order, line, rest = -1, 1, b"\n"
    for piece in itertools.chain(stream(path), [b"\n"]):
        text = rest + piece
        end, at = text.rindex(b"\n") + 1, 1
        for heading in (*_HEADING.finditer(text, 0, end), None):
            body = text[at : heading.start() + 1 if heading else end]
            if order >= 0:
                yield Section(path, order, line, body)
            line += body.count(b"\n") + (heading is not None)
            if heading and heading[1].lower() == b"end\\":
                return
            if heading:
                order, at = int(heading[2] or 0), heading.end() + 1
        if len(rest := text[end - 1 :]) > _LONGEST_LINE or (order < 0 and line > 10_000):
            break
    problem = (
        "has no \\data\\ line, so it is not an ARPA file in UTF-8" if order < 0 else "is cut short: it has no \\end\\"
    )
    raise InputError(f"{path} {problem}. Give a whole ARPA text file, not a binary model.")


def declared_sizes(path: str, header: bytes) -> list[int]:
    sizes = [(int(order), int(size)) for order, size in _SIZE.findall(header)]
    if not sizes or [order for order, _ in sizes] != list(range(1, len(sizes) + 1)):
        raise InputError(f"{path} must list its orders after \\data\\, as `ngram 1=...`, `ngram 2=...` and so on.")
    return [size for _, size in sizes]


def require_size(path: str, order: int, declared: int, found: int) -> None:
    if found != declared or (order == 1 and not found):
        raise InputError(f"{path} declares {declared} {order}-grams and holds {found}. Write the model again.")


def parse(section: Section) -> Entries:
    data, order = view(section.text), section.order
    data, starts, ends, offsets = whitespace_spans(strings_from(data, np.append(0, np.flatnonzero(data == 10) + 1)))
    filled = np.flatnonzero(np.diff(offsets))
    firsts, widths, lines = offsets[filled], np.diff(offsets)[filled], filled + section.line
    shape = f"expected a log probability, {order} words and perhaps a back-off"
    for row in np.flatnonzero((widths <= order) | (widths > order + 2))[:1]:
        _refuse(section.path, lines[row], shape)

    def values(rows: Longs, field: int) -> Floats:
        texts = gather_strings(data, starts[firsts[rows] + field], ends[firsts[rows] + field])
        valid = pc.match_substring_regex(
            texts.cast(pa.large_binary()), r"^(?i)([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf)$"
        )
        if (row := pc.index(valid, False).as_py()) >= 0:
            _refuse(section.path, lines[rows[row]], shape)
        return numbers(texts.cast(pa.float32()))

    logs, backoffs = values(np.arange(len(firsts)), 0), np.zeros(len(firsts), np.float32)
    backoffs[widths == order + 2] = values(np.flatnonzero(widths == order + 2), order + 1)
    for row in np.flatnonzero(logs > 0)[:1]:
        _refuse(section.path, lines[row], "a log probability cannot be positive")
    fields = (firsts + np.arange(1, order + 1)[:, None]).ravel()
    words, ids = intern(data, starts[fields], ends[fields])
    try:
        words.validate(full=True)
    except pa.ArrowInvalid:
        _refuse(
            section.path,
            section.line + section.text.decode(errors="replace").split("\ufffd")[0].count("\n"),
            "not UTF-8",
        )
    return Entries(words, ids.reshape(order, -1), logs, backoffs, lines)


def read_unigrams(path: str, pieces: Sequence[Entries]) -> tuple[ModelVocabulary, Floats, Floats]:
    """The vocabulary, likeliest words first, with its log probabilities and back-offs."""
    words = pa.concat_arrays([piece.words.take(arrow(piece.ids[0])) for piece in pieces])
    logs, backoffs, lines = (np.concatenate([piece[field] for piece in pieces]) for field in (2, 3, 4))
    for row in np.flatnonzero(WordIndex(words).ids != np.arange(len(words)))[:1]:
        _refuse(path, lines[row], "this word is listed twice")
    specials = WordIndex(words).find(pa.array([*SPECIALS, "<UNK>"]))
    if specials[1:3].min() < 0:
        raise InputError(f"{path} lacks <s> or </s>. Train the model with sentence boundaries.")
    specials = np.array([specials[0] if specials[0] >= 0 else specials[3], *specials[1:3]])
    ranked = np.argsort(-logs, kind="stable")
    rows = np.concatenate([specials, ranked[~np.isin(ranked, specials)]])
    logs, backoffs = np.append(logs, np.float32(_MISSING_UNKNOWN))[rows], np.append(backoffs, np.float32(0))[rows]
    logs[START] = -np.inf
    words = pa.concat_arrays([pa.array(SPECIALS, words.type), unescape(words.take(arrow(rows[len(SPECIALS) :])))])
    return ModelVocabulary(words, np.zeros(len(words), np.int64), UNKNOWN_ID), logs, backoffs


def look_up_words(path: str, entries: Entries, vocabulary: ModelVocabulary) -> Ints:
    """The ids of the entries' words, with shape (order, entries)."""
    ids = vocabulary.index.find(unescape(entries.words), -1 - len(SPECIALS)) + np.int32(len(SPECIALS))
    specials = WordIndex(pa.array([*SPECIALS, "<UNK>"])).find(entries.words)
    ids = np.where((specials >= 0) & ((specials < len(SPECIALS)) | (ids < 0)), specials % len(SPECIALS), ids)
    columns = look_up(ids.astype(np.int32), entries.ids.ravel()).reshape(entries.ids.shape)
    for row in np.flatnonzero((columns < 0).any(axis=0))[:1]:
        _refuse(path, entries.lines[row], "one of these words is not among the 1-grams")
    return columns


def make_records(ngrams: Ints, logs: Floats, backoffs: Floats, order: int) -> Records:
    """Unigrams give only back-offs, and the top order only probabilities."""
    size = len(ngrams)
    backed = np.flatnonzero(backoffs != 0) if size < order else np.zeros(0, np.int64)
    count = len(logs) if size > 1 else 0
    columns = np.full((order + 1, count + len(backed)), PAD, np.int32)
    columns[: size - 1, :count], columns[-2, :count] = ngrams[:-1, :count][::-1], ngrams[-1, :count]
    columns[:size, count:] = ngrams[::-1, backed]
    columns[-1] = np.concatenate([logs[:count], backoffs[backed]]).view(np.int32)
    return Records(columns)


def build_trie(path: str, columns: Ints) -> Trie:
    words, values = columns[-2], columns[-1].view(np.float32)
    depths = (columns[:-2] != PAD).sum(axis=0)
    level, root = Level.root(all_rows(len(words)).refine(words, keep_pad=True).rows), Trie.blank(1, 0)
    pieces, children, ngrams = [root], [], 0
    for depth, column in enumerate(columns[:-2], 1):
        above, level = len(level.words), level.refine(column)
        children.append(count_values(level.parents, above))
        ends_here = np.flatnonzero(depths[level.rows] == depth)
        rows, nodes = level.rows[ends_here], np.searchsorted(level.starts, ends_here, "right") - 1
        if ((nodes[1:] == nodes[:-1]) & (words[rows[1:]] == words[rows[:-1]])).any():
            raise InputError(f"{path} lists an n-gram twice. Remove the repeated line.")
        is_ngram, backoffs = words[rows] != PAD, np.zeros(len(level.words), np.float32)
        backoffs[nodes[~is_ngram]] = values[rows[~is_ngram]]
        ends = (ngrams + offsets_of(np.bincount(nodes[is_ngram], minlength=len(backoffs)))[1:]).astype(np.int32)
        pieces.append(Trie(level.words, backoffs, ends, ends, words[rows[is_ngram]], values[rows[is_ngram]]))
        ngrams += int(is_ngram.sum())
    child_ends = 1 + np.cumsum(np.concatenate([*children, np.zeros(len(level.words), np.int64)]))
    return Trie(*map(np.concatenate, zip(*pieces, strict=True)))._replace(child_ends=child_ends.astype(np.int32))


def _refuse(path: str, line: int, problem: str) -> NoReturn:
    raise InputError(f"{path}, line {line}: {problem}. Correct the line, or write the model again.")
