"""A BPE vocabulary in memory: its tables, encoding and decoding."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.core.arrays import Flags, Ints, Longs, arrow, gather_rows, numbers, offsets_of, string_buffers, whole
from corpusmill.core.bpe.pretokens import pretokenize
from corpusmill.core.bpe.segmenting import Segmenter
from corpusmill.core.bpe.settings import MARK, Algorithm, Style
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.text.blocks import Tokens

Kind = Literal["unknown", "control", "special", "fallback", "alphabet", "merged"]

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# GPT-2 orders the bytes thus, and writes the unprintable ones as the characters from U+0100 on.
BYTE_ORDER = _PRINTABLE + sorted(set(range(256)) - set(_PRINTABLE))
_BYTE_NAMES = {byte: 0x100 + place for place, byte in enumerate(BYTE_ORDER[len(_PRINTABLE) :])}


class Subwords(ABC):
    """What our vocabularies and other people's SentencePiece models have in common."""

    @property
    @abstractmethod
    def pieces(self) -> pa.LargeStringArray:
        """The name of each piece, by id."""

    @property
    @abstractmethod
    def is_fallback(self) -> Flags:
        """Which pieces stand for text that the alphabet lacks."""

    @abstractmethod
    def tokenize(self, texts: pa.Array, algorithm: Algorithm = "bpe") -> Tokens:
        """The texts as ids among `pieces`."""

    @abstractmethod
    def _join(self, ids: Ints, offsets: Longs) -> list[str]: ...

    @cached_property
    def digest(self) -> str:
        """Equal for models that number the same pieces alike, such as an artifact and its export."""
        data, offsets = string_buffers(self.pieces)
        return xxhash.xxh3_128_hexdigest(data[: offsets[-1]].tobytes() + offsets.tobytes())

    def encode(self, texts: Iterable[str], algorithm: Algorithm = "bpe") -> list[list[int]]:
        """The ids of each text."""
        if isinstance(texts, str):
            raise UsageError("encode takes a list of texts. For one text, call encode([text])[0].")
        tokens = self.tokenize(pa.array(texts, pa.large_string()), algorithm)
        lists: list[list[int]] = pa.LargeListArray.from_arrays(arrow(tokens.offsets), arrow(tokens.ids)).to_pylist()
        return lists

    def decode(self, lists: pa.Array | Iterable[Sequence[int]]) -> list[str]:
        """The text of each list of ids. Bytes that are not UTF-8, which encoding never gives, become U+FFFD."""
        if not isinstance(lists, pa.Array | pa.ChunkedArray):
            lists = pa.array(lists, pa.large_list(pa.int64()))
        ids = numbers(pc.list_flatten(lists))
        strangers = ids[(ids < 0) | (ids >= len(self.pieces))]
        if len(strangers):
            raise InputError(
                f"Id {strangers[0]} is not among the model's {len(self.pieces):,} pieces. "
                "Decode with the model that encoded the text."
            )
        return self._join(ids.astype(np.int32), offsets_of(numbers(pc.list_value_length(lists))))


@dataclass(frozen=True, eq=False)
class BpeModel(Subwords):
    """Ids number the `atoms`, then the rows (left, right, count) of `merges`."""

    style: Style
    atoms: Sequence[tuple[Kind, bytes]]
    merges: Longs

    @classmethod
    def from_tables(cls, style: Style, pieces: pa.Table, merges: pa.Table) -> "BpeModel":
        atoms = pieces.slice(0, len(pieces) - len(merges))
        rows = np.column_stack([numbers(merges[name]) for name in ("left_id", "right_id", "count")])
        return cls(style, list(zip(atoms["kind"].to_pylist(), atoms["bytes"].to_pylist(), strict=True)), rows)

    def tables(self) -> dict[str, pa.Table]:
        ids, first = arrow(np.arange(len(self), dtype=np.int32)), len(self.atoms)
        left, right = (arrow(self.merges[:, side].astype(np.int32)) for side in range(2))
        pieces = {"id": ids, "piece": self.pieces, "bytes": self._binary, "kind": _strings(self.kinds)}
        merges = {"id": ids[first:], "left": self.pieces.take(left), "right": self.pieces.take(right)}
        merges |= {"count": arrow(self.merges[:, 2]), "left_id": left, "right_id": right}
        return {"pieces": pa.table(pieces), "merges": pa.table(merges)}

    def __len__(self) -> int:
        return len(self.atoms) + len(self.merges)

    def truncated(self, vocab_size: int) -> "BpeModel":
        """The model that training gives for a smaller vocabulary."""
        if not len(self.atoms) <= vocab_size <= len(self):
            raise UsageError(
                f"--vocab-size is {vocab_size}. This model can give {len(self.atoms)} to {len(self)} pieces."
            )
        return replace(self, merges=self.merges[: vocab_size - len(self.atoms)])

    @cached_property
    def kinds(self) -> list[Kind]:
        merged: list[Kind] = ["merged"]
        return [kind for kind, _ in self.atoms] + merged * len(self.merges)

    @cached_property
    def contents(self) -> list[bytes]:
        """The bytes of each piece, with a space for the mark."""
        contents = [content for _, content in self.atoms]
        for left, right in zip(self.merges[:, 0].tolist(), self.merges[:, 1].tolist(), strict=True):
            contents.append(contents[left] + contents[right])
        return contents

    @cached_property
    def special_tokens(self) -> list[str]:
        return [content.decode() for kind, content in self.atoms if kind == "special"]

    @cached_property
    def pieces(self) -> pa.LargeStringArray:
        names = [self._name(kind, content) for kind, content in self.atoms]
        for left, right in zip(self.merges[:, 0].tolist(), self.merges[:, 1].tolist(), strict=True):
            names.append(names[left] + names[right])
        return _strings(names)

    @cached_property
    def is_fallback(self) -> Flags:
        return self._of_kind("unknown", "fallback")

    def tokenize(self, texts: pa.Array, algorithm: Algorithm = "bpe") -> Tokens:
        chunks, words = pretokenize(whole(texts), self.style, self.special_tokens)
        pieces = Tokens(self.pieces, *self._segmenter.segment(words.words, exact=algorithm == "bpe"))
        tokens = chunks.expand(words.expand(pieces))
        return (
            tokens if self.style == "byte" or "fallback" in self.kinds else _fuse(tokens, self.kinds.index("unknown"))
        )

    def _join(self, ids: Ints, offsets: Longs) -> list[str]:
        data, bounds = string_buffers(self._binary)
        starts, ends = bounds[:-1], np.where(self._of_kind("control"), bounds[:-1], bounds[1:])
        joined, joined_offsets = gather_rows(data, starts[ids], ends[ids])
        text, cuts = joined.tobytes(), joined_offsets[offsets].tolist()
        prefix = b" " if self.style == "sentencepiece" else b""
        return [text[start:end].removeprefix(prefix).decode(errors="replace") for start, end in pairwise(cuts)]

    def _name(self, kind: Kind, content: bytes) -> str:
        if kind == "fallback":
            return f"<0x{content[0]:02X}>"
        if kind == "alphabet" and self.style == "byte":
            return content.decode("latin-1").translate(_BYTE_NAMES)
        return content.decode().replace(" ", MARK)

    def _of_kind(self, *kinds: Kind) -> Flags:
        return np.pad([kind in kinds for kind, _ in self.atoms], (0, len(self.merges)))

    @cached_property
    def _binary(self) -> pa.LargeBinaryArray:
        return _binary(self.contents)

    @cached_property
    def _segmenter(self) -> Segmenter:
        fallback = np.zeros(256, np.int32)
        if "fallback" in self.kinds:
            fallback[:] = np.flatnonzero(self._of_kind("fallback"))
        return Segmenter.build(self._binary, ~self._of_kind("unknown", "control", "fallback"), self.merges, fallback)


def _fuse(tokens: Tokens, unknown: int) -> Tokens:
    """One `unknown` for each run of them in a sentence, as SentencePiece has it."""
    repeated = np.zeros(len(tokens.ids) + 1, np.bool_)
    repeated[1:-1] = (tokens.ids[1:] == unknown) & (tokens.ids[:-1] == unknown)
    repeated[tokens.offsets] = False
    offsets = tokens.offsets - np.searchsorted(np.flatnonzero(repeated), tokens.offsets)
    return Tokens(tokens.words, tokens.ids[~repeated[:-1]], offsets)


def _binary(values: Sequence[bytes]) -> pa.LargeBinaryArray:
    """`pa.array`, without its import of pandas."""
    offsets = offsets_of(np.fromiter(map(len, values), np.int64, len(values)))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(pa.large_binary(), len(values), buffers)


def _strings(values: Iterable[str]) -> pa.LargeStringArray:
    return _binary([value.encode() for value in values]).cast(pa.large_string())
