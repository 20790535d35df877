"""The `pmi` artifact, loaded."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.arrays import Floats, Ints, Longs, gather_rows, look_up, numbers
from corpusmill.core.artifact.loaded import read_part
from corpusmill.core.embed.space import WordSpace
from corpusmill.core.embed.sparse import assemble, save_npz
from corpusmill.core.pmi.cells import Cells
from corpusmill.core.pmi.settings import Pairing
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.text.vocabulary import Vocabulary


class TermTermMatrix(WordSpace):
    exports = ("npz",)
    made_by = "pmi"
    word_column = ("vocabulary", "word")

    @functools.cached_property
    def pairing(self) -> Pairing:
        return Pairing(**self.details["pairing"])

    def to_scipy(self, *, counts: bool = False) -> Any:
        """The weights, or the counts, as a float32 CSR array of words by contexts, both in the order of `words`."""
        column = "count" if counts else self.details["association"]["measure"]

        def parts() -> Iterator[tuple[Ints, Longs, Ints, Floats]]:
            for part in range(len(self.files("pairs"))):
                rows, offsets, columns, values = self._read(part, column, self.index)
                yield rows, np.diff(offsets), columns, values

        return assemble(parts(), (len(self.words), len(self.words)), self.summary["nonzeros"])

    def word_vectors(self) -> Any:
        return self.to_scipy()

    def export(self, path: str, to: str, **options: Any) -> None:
        save_npz(path, self.to_scipy())

    def cells(self, part: int, vocabulary: Vocabulary) -> Cells:
        """One file's exact counts, in the ids of another vocabulary and without the words that it lacks."""
        rows, offsets, columns, counts = self._read(part, "count", vocabulary.index)
        counts = counts if self.pairing.unit == 1 else np.rint(counts * self.pairing.unit).astype(np.int64)
        order = np.argsort(rows)[int((rows < 0).sum()) :]
        columns, moved = gather_rows(columns, offsets[order], offsets[order + 1])
        cells = Cells(rows[order], moved, columns, gather_rows(counts, offsets[order], offsets[order + 1])[0])
        return cells.where(columns >= 0) if columns.min(initial=0) < 0 else cells

    def _read(self, part: int, column: str, index: WordIndex) -> tuple[Ints, Longs, Ints, NDArray[Any]]:
        """One file's rows, their offsets, its columns and its values."""
        table = read_part(self.files("pairs")[part], ["word", "context", column], ["word", "context"])
        words, contexts = (table[name].combine_chunks() for name in ("word", "context"))
        places = numbers(words.indices)
        offsets = np.append(np.flatnonzero(np.diff(places, prepend=np.int32(-1))), len(places))
        columns = look_up(index.find(contexts.dictionary), numbers(contexts.indices))
        return index.find(words.dictionary)[places[offsets[:-1]]], offsets, columns, numbers(table[column])
