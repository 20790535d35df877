"""Blocks of documents, to be counted or encoded whole."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Bytes, Longs, arrow, count_values, string_buffers
from corpusmill.core.bpe.model import Subwords
from corpusmill.core.bpe.settings import Algorithm
from corpusmill.core.jit import kernel
from corpusmill.core.text.blocks import TextBlock, TokenBlock


def document_texts(block: TextBlock) -> pa.LargeStringArray:
    """Each document whole, with a line end between its sentences."""
    if (np.diff(block.documents.offsets) == 1).all():
        return block.sentences
    lists = pa.LargeListArray.from_arrays(arrow(block.documents.offsets), block.sentences)
    return pc.binary_join(lists, pa.scalar("\n", pa.large_string()))


def spaced_text(block: TokenBlock) -> TextBlock:
    sentences = pc.binary_join(block.tokens.to_lists(), pa.scalar(" ", pa.large_string()))
    return TextBlock(block.index, sentences, block.documents)


def encode_documents(block: TextBlock, model: Subwords, algorithm: Algorithm) -> tuple[pa.Table, dict[str, int]]:
    """Rows of `id` and `ids`, and figures that add up over blocks."""
    texts = document_texts(block)
    tokens, (data, offsets) = model.tokenize(texts, algorithm), string_buffers(texts)
    lists = pa.LargeListArray.from_arrays(arrow(tokens.offsets), arrow(tokens.ids))
    return pa.table({"id": block.documents.ids(), "ids": lists}), {
        "documents": len(texts),
        "bytes": int(offsets[-1] - offsets[0]),
        "words": _count_words(data, offsets),
        "tokens": len(tokens.ids),
        "fallback_tokens": int(count_values(tokens.ids, len(tokens.words))[model.is_fallback].sum()),
    }


@kernel
def _count_words(data: Bytes, offsets: Longs) -> int:
    """The runs of bytes above the space, in all the texts."""
    text, count = data[offsets[0] : offsets[-1]], 0
    for position in range(1, len(text)):
        count += (text[np.uint64(position)] > 32) & (text[np.uint64(position - 1)] <= 32)
    for row in range(len(offsets) - 1):
        start = offsets[row]
        count += start < offsets[row + 1] and data[start] > 32 and (start == offsets[0] or data[start - 1] > 32)
    return count
