"""Values as bytes, for a run's own scratch files and shuffles. Never for artifacts, or for anything a user supplies.

Arrow data travels as IPC and NumPy arrays as raw buffers, both read back without a copy. Pickle holds only the tuples
and classes around them. (Left to itself it would copy every buffer, and the whole parent of an Arrow slice.)
"""

import io
import pickle
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import view

_ALIGNMENT = 16
_ARROW = (pa.Array, pa.ChunkedArray, pa.Table)


def pack(value: Any) -> list[memoryview]:
    """Buffers that, laid end to end, `unpack` turns back into `value`."""
    stream, raw = io.BytesIO(), list[pickle.PickleBuffer]()
    _Pickler(stream, protocol=5, buffer_callback=raw.append).dump(value)
    buffers = [stream.getbuffer(), *(buffer.raw() for buffer in raw)]
    header = np.array([len(buffers), *(buffer.nbytes for buffer in buffers)], np.int64).tobytes()
    packed = []
    for buffer in (memoryview(header), *buffers):
        packed += [buffer, memoryview(bytes(-buffer.nbytes % _ALIGNMENT))]
    return packed


def unpack(packed: Any) -> Any:
    data = view(packed)
    count = int(data[:8].view(np.int64)[0])
    buffers, at = [], 0
    for size in (8 + 8 * count, *data[8 : 8 + 8 * count].view(np.int64).tolist()):
        buffers.append(data[at : at + size].data)
        at += size + -size % _ALIGNMENT
    return pickle.loads(buffers[1], buffers=buffers[2:])


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, _ARROW):
            return NotImplemented
        table = value if isinstance(value, pa.Table) else pa.Table.from_arrays([value], [""])
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        return _from_ipc, (pickle.PickleBuffer(stream.getvalue()), isinstance(value, pa.Table))


def _from_ipc(buffer: Any, is_table: bool) -> Any:
    table = pa.ipc.open_stream(pa.py_buffer(buffer)).read_all()
    if is_table:
        return table
    return table[0].chunk(0) if table[0].num_chunks == 1 else table[0].combine_chunks()
