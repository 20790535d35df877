"""The columns that every annotated sentence has."""

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Ints, Longs, arrow
from corpusmill.core.text.blocks import Documents, Tokens


def sentence_columns(documents: Documents, tokens: Tokens, statuses: pa.Array) -> dict[str, pa.Array]:
    """`document`, `position` (the sentence's place in it, from 0), `status` and `words`."""
    owners, positions = documents.of_sentences()
    return {
        "document": pa.DictionaryArray.from_arrays(arrow(owners), documents.ids(), safe=False),
        "position": arrow(positions),
        "status": statuses,
        "words": string_lists(tokens.words, tokens.ids, tokens.offsets),
    }


def string_lists(strings: pa.Array, ids: Ints, offsets: Longs) -> pa.Array:
    """List i is `strings[ids[offsets[i] : offsets[i + 1]]]`. It stays dictionary-encoded, which Parquet writes fast."""
    values = pa.DictionaryArray.from_arrays(arrow(ids), strings, safe=False)
    return pa.LargeListArray.from_arrays(arrow(offsets.astype(np.int64, copy=False)), values)
