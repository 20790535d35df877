"""Segments: the texts that a metric compares, as Arrow strings. A null is a missing reference; "" is an empty one."""

from collections.abc import Callable, Iterable, Sequence
from typing import SupportsInt, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags, Longs, arrow, numbers, offsets_of, string_buffers, strings_from, whole
from corpusmill.core.errors import InputError

Texts: TypeAlias = Iterable[str | None] | pa.Array | pa.ChunkedArray


class SegmentError(InputError):
    """A fault in segment number `segment`, from 0, of those given. The caller knows where that is, and says so."""

    def __init__(self, message: str, segment: SupportsInt = 0) -> None:
        super().__init__(message)
        self.segment = int(segment)


def as_strings(texts: Texts) -> pa.LargeStringArray:
    """Unlike `pa.array`, this never imports pandas."""
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        return whole(texts).cast(pa.large_string())
    values = list(texts)
    encoded = [b"" if text is None else text.encode() for text in values]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    valid = np.packbits(np.array([text is not None for text in values], np.uint8), bitorder="little")
    buffers = map(pa.py_buffer, (offsets, b"".join(encoded), valid))
    return pa.LargeStringArray.from_buffers(len(values), *buffers)


def present(texts: pa.Array) -> Flags:
    if not texts.null_count:
        return np.ones(len(texts), bool)
    return numbers(texts.is_valid().cast(pa.uint8())).view(bool)


def stack(sides: Sequence[pa.Array]) -> pa.LargeStringArray:
    """The sides end to end, so that they are tokenised with one dictionary. Missing segments become empty."""
    return strings_from(*string_buffers(pa.concat_arrays([s.fill_null("") if s.null_count else s for s in sides])))


def by_side(offsets: Longs, sides: int) -> list[Longs]:
    """Cut the offsets of a `stack` into those of each side."""
    size = (len(offsets) - 1) // sides
    return [offsets[side * size : (side + 1) * size + 1] for side in range(sides)]


def rewrite(texts: pa.Array, change: Callable[[str], str], *, holding: Sequence[str] = ()) -> pa.LargeStringArray:
    """Apply `change` to every text, or to just those that hold one of the strings `holding`."""
    if not holding:
        return as_strings(map(change, texts.to_pylist()))
    data, offsets = string_buffers(texts)
    chosen = np.zeros(len(texts), bool)
    needles = [needle.encode() for needle in holding]
    firsts = {needle[0] for needle in needles}
    found = {byte: np.flatnonzero(data[offsets[0] : offsets[-1]] == byte) + offsets[0] for byte in firsts}
    for needle in needles:
        places = found[needle[0]]
        for shift, byte in enumerate(needle[1:], 1):
            places = places[data.take(places + shift, mode="clip") == byte]
        chosen[np.searchsorted(offsets, places, "right") - 1] = True
    before = texts.filter(arrow(chosen)).to_pylist() if chosen.any() else []
    after = [change(text) for text in before]
    return texts if after == before else pc.replace_with_mask(texts, arrow(chosen), as_strings(after))


def refuse_long(hypothesis: Longs, reference: Longs, limit: int, remedy: str) -> None:
    """Guard work that takes the product of two lengths, given as offsets, against products over `limit` squared."""
    found, wanted = np.diff(hypothesis), np.diff(reference)
    for row in np.flatnonzero(found * wanted > limit**2)[:1]:
        sizes = f"{found[row]:,} tokens against {wanted[row]:,}"
        raise SegmentError(f"{sizes} are too many to align; the limit is {limit:,} by {limit:,}. {remedy}", row)
