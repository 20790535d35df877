"""A model in; an ARPA file out, an order at a time, sorted within no section.

An n-gram's probability lies with its context, and its back-off in the partition of its own last word. So the n-grams
below the top order are sent there, through scratch files, to fetch it. One partition a thread is in memory.
"""

import bz2
import collections
import functools
import gzip
import lzma
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.arrays import Bytes, Floats, Ints, Longs, string_buffers
from corpusmill.core.intrinsics import copy_bytes, prefetch
from corpusmill.core.jit import bare_kernel, inline
from corpusmill.core.lm.arpa_words import escape
from corpusmill.core.lm.vocabulary import END, SPECIALS, START
from corpusmill.core.machine import usable_cores
from corpusmill.core.ngrams.records import Records, Windows
from corpusmill.core.scratch import Parcel, Scratch, claim_scratch

if TYPE_CHECKING:
    from corpusmill.core.lm.model import LanguageModel

_THREADS = min(usable_cores(), 8)
_BUFFER_BYTES = 1 << 22
_NO_BACKOFFS = np.zeros(0, np.float32)
_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % number for number in range(10_000)), np.uint8)
_COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": functools.partial(gzip.compress, compresslevel=3, mtime=0),
    ".bz2": bz2.compress,
    ".xz": functools.partial(lzma.compress, preset=1),
    ".zst": functools.partial(pa.compress, codec="zstd"),
}


def write_arpa(model: "LanguageModel", path: str) -> None:
    scratch, release = claim_scratch(None, model)
    try:
        writer = _Writer(model, scratch, _COMPRESSORS.get(os.path.splitext(path)[1].lower(), lambda text: text))
        storage.write_file(path, writer.buffers())
    finally:
        release()


class _Writer:
    def __init__(self, model: "LanguageModel", scratch: Scratch, compress: Callable[[Any], Any]) -> None:
        self._model, self._scratch, self._compress = model, scratch, compress
        words = model.vocabulary.words
        text, self._offsets = string_buffers(pa.concat_arrays([words[: len(SPECIALS)], escape(words[len(SPECIALS) :])]))
        self._text = np.append(text, np.zeros(16, np.uint8))
        self._longest_line = model.order * (int(np.diff(self._offsets).max()) + 1) + 64
        self._unigram_backoffs = np.zeros(len(words), np.float32)
        self._pieces: dict[tuple[int, int], list[Parcel]] = collections.defaultdict(list)

    def buffers(self) -> Iterator[Any]:
        model, partitions = self._model, range(len(self._model.partitions))
        for sent in _in_order(self._send, partitions):
            for key, parcel in sent:
                self._pieces[key].append(parcel)
        backoffs = dict(pair for fetched in _in_order(self._fetch, partitions) for pair in fetched)
        sizes = "".join(f"ngram {order}={size}\n" for order, size in enumerate(model.summary["ngrams"], 1))
        yield self._compress(f"\\data\\\n{sizes}\n\\1-grams:\n".encode())
        logs = np.where(np.arange(len(model.unigrams)) == START, np.float32(0), model.unigrams)
        unigrams = np.stack([np.arange(len(logs), dtype=np.int32), logs.view(np.int32)])
        yield from self._lines(unigrams, self._unigram_backoffs)
        for order in range(2, model.order + 1):
            yield self._compress(f"\n\\{order}-grams:\n".encode())
            if order == model.order:
                chunks = _in_order(lambda one: self._lines(model.read_trie(one).ngrams(model.order)), partitions)
            else:
                keys = sorted(key for key in self._pieces if key[0] == order)
                chunks = _in_order(lambda key: self._lines(self._open(key), backoffs.get(key)), keys)
            yield from (buffer for chunk in chunks for buffer in chunk)
        yield self._compress(b"\n\\end\\\n")

    def _send(self, partition: int) -> list[tuple[tuple[int, int], Parcel]]:
        """By (order, partition). N-grams that end a sentence have no back-off, and stay apart under a negative key."""
        model, trie, pieces = self._model, self._model.read_trie(partition), {}
        contexts = slice(1, trie.child_ends[0])
        self._unigram_backoffs[trie.context_words[contexts]] = trie.backoffs[contexts]
        repeats_bigrams = model.partitions.pieces_of(partition)[0] != partition
        for order in range(2 + repeats_bigrams, model.order):
            windows = Windows.of(Records(trie.ngrams(order)))
            for home, _, (columns, _) in model.partitions.route(windows):
                if home == model.partitions.home(END, 0):
                    is_last = columns[0] == END
                    pieces[order, -1 - partition], columns = columns.compress(is_last, 1), columns.compress(~is_last, 1)
                pieces[order, home] = columns
        return list(zip(pieces, self._scratch.stow_all(pieces.values()), strict=True))

    def _fetch(self, partition: int) -> list[tuple[tuple[int, int], Parcel]]:
        keys = [key for order in range(2, self._model.order) if (key := (order, partition)) in self._pieces]
        trie = self._model.read_trie(partition, ngrams=False)
        return [(key, self._scratch.stow(trie.backoffs_of(self._open(key)[:-1]))) for key in keys]

    def _open(self, key: tuple[int, int]) -> Ints:
        return np.concatenate([parcel.open() for parcel in self._pieces[key]], axis=1)

    def _lines(self, columns: Ints, backoffs: Floats | Parcel | None = None) -> list[Any]:
        backoffs = backoffs.open() if isinstance(backoffs, Parcel) else _NO_BACKOFFS if backoffs is None else backoffs
        logs, done, buffers = columns[-1].view(np.float32), 0, []
        while done < len(logs):
            out = np.empty(_BUFFER_BYTES + self._longest_line, np.uint8)
            done, size = _format(columns[:-1], logs, backoffs, self._text, self._offsets, _FOUR_DIGITS, done, out)
            buffers.append(self._compress(out[:size].data))
        return buffers


def _in_order(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map` on threads, which run only a little ahead of the consumer."""
    with ThreadPoolExecutor(_THREADS) as pool:
        running: collections.deque[Future[Any]] = collections.deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > _THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


@inline
def _write_number(value: float, digits: Bytes, out: Bytes, at: int) -> int:
    """With seven decimals, which is all that a float32 holds. No probability is -99, as in SRILM."""
    units = np.uint64(min(abs(np.float64(value)) if value > -np.inf else 99.0, 9999.0) * 1e7 + 0.5)
    integer, fraction = np.int64(units // np.uint64(10_000_000)), units % np.uint64(10_000_000)
    out[at] = 45
    at += value < 0
    width = 1 + (integer > 9) + (integer > 99) + (integer > 999)
    for place in range(width):
        out[at + place] = digits[4 * integer + 4 - width + place]
    copy_bytes(out, at + width, digits, 4 * np.int64(fraction // np.uint64(10_000)), 4)
    copy_bytes(out, at + width + 4, digits, 4 * np.int64(fraction % np.uint64(10_000)), 4)
    out[at + width] = 46
    return int(at + width + 8)


@bare_kernel
def _format(
    words: Ints, logs: Floats, backoffs: Floats, text: Bytes, offsets: Longs, digits: Bytes, row: int, out: Bytes
) -> tuple[int, int]:
    """Write lines from `row` on until the buffer is full. The rows of `words` run from last word to first."""
    at = 0
    while row < len(logs) and at < _BUFFER_BYTES:
        if row + 16 < len(logs):
            for column in range(len(words)):
                prefetch(offsets, words[column, row + 16])
                prefetch(text, offsets[np.uint32(words[column, row + 8])])
        at = _write_number(logs[row], digits, out, at)
        for column in range(len(words) - 1, -1, -1):
            word = np.uint64(words[column, row])
            start, length = offsets[word], offsets[word + np.uint64(1)] - offsets[word]
            out[np.uint64(at)] = 9 if column == len(words) - 1 else 32
            copy_bytes(out, at + 1, text, start, 16)
            if length > 16:
                copy_bytes(out, at + 1, text, start, length)
            at += 1 + length
        if len(backoffs) and backoffs[row] != 0:
            out[at] = 9
            at = _write_number(backoffs[row], digits, out, at + 1)
        out[np.uint64(at)] = 10
        at, row = at + 1, row + 1
    return row, at
