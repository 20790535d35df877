"""Usage: PEER MODEL CORPUS. Encode each line with another library, to the Parquet that `bpe encode` writes.

Blocks are written on other threads while the next is encoded. Prints the number of tokens.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

peer, model, corpus = sys.argv[1:]
LISTS = pa.large_list(pa.int32())


def blocks():
    with open(corpus, "rb") as file:
        while block := file.read(1 << 24) + file.readline():
            yield block.removesuffix(b"\n")


def sentencepiece_lists():
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model)
    for block in blocks():
        yield pa.array(processor.encode(block.decode().split("\n"), num_threads=os.cpu_count()), LISTS)


def tokenizers_lists():
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(model).compile()
    for block in blocks():
        yield pa.array([encoding.ids for encoding in tokenizer.encode_batch(block.decode().split("\n"))], LISTS)


def gigatoken_lists():
    import gigatoken

    tokenizer = gigatoken.Tokenizer(os.path.abspath(model))
    for block in blocks():
        layout = tokenizer.encode_batch(gigatoken.BytesSource(block, "\n")).layout
        offsets, ids = np.asarray(layout.offsets, np.int64), layout.content.data.view(np.int32)
        yield pa.LargeListArray.from_arrays(offsets, ids)


def write(first, lists):
    lines = pa.array(np.arange(first, first + len(lists))).cast(pa.string())
    pq.write_table(
        pa.table({"id": pc.binary_join_element_wise(os.path.basename(corpus), lines, ":"), "ids": lists}),
        f"{peer}-{first}.parquet",
        use_dictionary=False,
        column_encoding={"ids.list.element": "DELTA_BINARY_PACKED"},
        write_statistics=False,
        write_batch_size=1 << 16,
    )
    return len(lists.values)


with ThreadPoolExecutor(os.cpu_count()) as pool:
    line, writes = 1, []
    for lists in globals()[f"{peer}_lists"]():
        writes.append(pool.submit(write, line, lists))
        line += len(lists)
print(sum(written.result() for written in writes))
