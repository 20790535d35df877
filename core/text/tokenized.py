"""The `tokens` artifact: a corpus as ids into its vocabulary, which every job takes in place of text."""

import functools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Ints, arrow, count_values, look_up, numbers, offsets_of, whole
from corpusmill.core.artifact.loaded import Artifact, read_part
from corpusmill.core.text.blocks import Documents, TokenBlock, Tokens


def document_rows(ids: Ints, block: TokenBlock) -> pa.Table:
    """One row for each document: its id, and a list of token ids for each of its sentences."""
    sentences = pa.LargeListArray.from_arrays(arrow(block.tokens.offsets), arrow(ids))
    documents = pa.LargeListArray.from_arrays(arrow(block.documents.offsets), sentences)
    return pa.table({"id": block.documents.ids(), "sentences": documents})


class TokenizedCorpus(Artifact):
    @functools.cached_property
    def words(self) -> pa.LargeStringArray:
        """The vocabulary, by id."""
        return whole(self.table("vocabulary", ["word"])["word"].cast(pa.large_string()))

    def block(self, index: int) -> TokenBlock:
        rows = read_part(self.files("documents")[index])
        sentences = pc.list_flatten(rows["sentences"])
        ids = numbers(pc.list_flatten(sentences))
        used = count_values(ids, len(self.words)) > 0
        renumbered = look_up(np.cumsum(used, dtype=np.int32) - 1, ids)
        tokens = Tokens(
            self.words.filter(arrow(used)), renumbered, offsets_of(numbers(pc.list_value_length(sentences)))
        )
        offsets = offsets_of(numbers(pc.list_value_length(rows["sentences"])))
        return TokenBlock(index, tokens, Documents.named(rows["id"], offsets))

    def sentences(self) -> Iterator[list[str]]:
        """Each sentence of the corpus, as words."""
        for index in range(len(self.files("documents"))):
            yield from self.block(index).tokens.to_lists().to_pylist()
