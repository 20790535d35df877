"""The units that move through a pipeline: some megabytes of whole documents, as text or as token ids."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Flags, Ints, Longs, arrow, count_values, look_up, numbers, offsets_of, whole
from corpusmill.core.jit import kernel
from corpusmill.core.text.interning import WordIndex, intern, spans_of


class Documents(NamedTuple):
    """Document d holds the sentences `offsets[d] : offsets[d + 1]` of its block, possibly none.

    It is called `names[name_ids[d]]`, followed by `:line` unless `lines[d]` is 0.
    """

    names: pa.LargeStringArray
    name_ids: Ints
    lines: Longs
    offsets: Longs

    @classmethod
    def at_lines(cls, source: str, lines: Longs, offsets: Longs | None = None) -> "Documents":
        """Documents that begin on these lines of one file. Without `offsets`, each is one sentence."""
        offsets = np.arange(len(lines) + 1) if offsets is None else offsets
        return cls(pa.array([source], pa.large_string()), np.zeros(len(lines), np.int32), lines, offsets)

    @classmethod
    def named(cls, ids: pa.Array, offsets: Longs | None = None) -> "Documents":
        """Documents with ids of their own. Without `offsets`, each is one sentence."""
        offsets = np.arange(len(ids) + 1) if offsets is None else offsets
        names = whole(ids).cast(pa.large_string())
        return cls(names, np.arange(len(ids), dtype=np.int32), np.zeros(len(ids), np.int64), offsets)

    @classmethod
    def join(cls, parts: Sequence["Documents"]) -> "Documents":
        firsts = offsets_of(np.array([len(part.names) for part in parts])).tolist()
        return cls(
            pa.concat_arrays([part.names for part in parts]),
            np.concatenate([part.name_ids + first for part, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.lines for part in parts]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        )

    @property
    def size(self) -> int:
        return len(self.lines)

    def ids(self) -> pa.LargeStringArray:
        """Each document's id, such as `news/monday.txt:12`."""
        names = self.names.take(arrow(self.name_ids))
        if not self.lines.any():
            return names
        numbered = pc.binary_join_element_wise(
            names, arrow(self.lines).cast(pa.large_string()), pa.scalar(":", pa.large_string())
        )
        return numbered if self.lines.all() else pc.if_else(arrow(self.lines > 0), numbered, names)

    def of_sentences(self) -> tuple[Longs, Longs]:
        """For each sentence, its document and its position there, from 0."""
        documents = np.repeat(np.arange(self.size), np.diff(self.offsets))
        return documents, np.arange(len(documents)) - self.offsets[documents]


class Tokens(NamedTuple):
    """Sentence s is `words[ids[offsets[s] : offsets[s + 1]]]`. The words are distinct; some may be unused."""

    words: pa.LargeStringArray
    ids: Ints
    offsets: Longs

    @classmethod
    def from_spans(cls, data: Bytes, starts: Longs, ends: Longs, offsets: Longs) -> "Tokens":
        """Token t is `data[starts[t] : ends[t]]`."""
        return cls(*intern(data, starts, ends), offsets)

    @classmethod
    def from_lists(cls, sentences: pa.Array | Iterable[Sequence[str]]) -> "Tokens":
        """From Python lists of words, or an Arrow array of lists of strings."""
        if not isinstance(sentences, pa.Array | pa.ChunkedArray):
            sentences = pa.array(sentences, pa.large_list(pa.large_string()))
        lengths = numbers(pc.list_value_length(sentences))
        return cls.from_spans(*spans_of(pc.list_flatten(sentences)), offsets_of(lengths))

    def to_lists(self) -> pa.LargeListArray:
        return pa.LargeListArray.from_arrays(arrow(self.offsets), self.words.take(arrow(self.ids)))

    def counts(self) -> Longs:
        """How often each of `words` occurs."""
        return count_values(self.ids, len(self.words))

    def rename(self, words: pa.Array) -> "Tokens":
        """Put `words[i]` for each occurrence of word i. Words that become equal are merged."""
        index = WordIndex(words)
        return Tokens(index.words(), look_up(index.ids, self.ids), self.offsets)

    def expand(self, pieces: "Tokens") -> "Tokens":
        """Put sentence i of `pieces`, which may be empty, for each occurrence of word i."""
        lengths = np.diff(pieces.offsets)
        ids, offsets = np.empty(int((self.counts() * lengths).sum()) + 2, np.int32), np.empty_like(self.offsets)
        heads = np.zeros((len(lengths), 4), np.int32)
        _expand(self.ids, self.offsets, pieces.ids, pieces.offsets, heads, ids, offsets)
        return Tokens(pieces.words, ids[:-2], offsets)

    def keep(self, wanted: Flags) -> "Tokens":
        """Only the occurrences of the words that are `wanted`."""
        kept = Tokens(self.words.filter(arrow(wanted)), np.arange(wanted.sum(), dtype=np.int32), offsets_of(wanted))
        return self.expand(kept)


class TextBlock(NamedTuple):
    """Blocks in the order of `index` give the corpus in order. Indices are distinct, and may leave gaps."""

    index: int  # type: ignore[assignment]
    sentences: pa.LargeStringArray
    documents: Documents


class TokenBlock(NamedTuple):
    index: int  # type: ignore[assignment]
    tokens: Tokens
    documents: Documents


@kernel
def _expand(ids: Ints, offsets: Longs, pieces: Ints, starts: Longs, heads: Ints, out: Ints, out_offsets: Longs) -> None:
    """A row of `heads` is a word's length, its first two pieces and its start: most tokens need no branch."""
    for word in range(len(heads)):
        heads[word, 0], heads[word, 3] = starts[word + 1] - starts[word], starts[word]
        for place in range(min(2, heads[word, 0])):
            heads[word, 1 + place] = pieces[starts[word] + place]
    filled = out_offsets[0] = 0
    for sentence in range(len(offsets) - 1):
        for position in range(offsets[sentence], offsets[sentence + 1]):
            row = np.uint32(ids[np.uint64(position)])
            out[np.uint64(filled)], out[np.uint64(filled + 1)] = heads[row, 1], heads[row, 2]
            for place in range(2, heads[row, 0]):
                out[filled + place] = pieces[heads[row, 3] + place]
            filled += heads[row, 0]
        out_offsets[sentence + 1] = filled
