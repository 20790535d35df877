import numpy as np
import pyarrow as pa

from corpusmill.core.packing import pack, unpack


def test_values_come_back_and_slices_leave_their_parents_behind():
    words = pa.array([str(number) for number in range(100_000)])
    value = {"words": words[500:503], "table": pa.table({"w": words})[:2], "ids": np.arange(12).reshape(3, 4)[:, 1:]}
    packed = b"".join(pack(value))
    found = unpack(packed)
    assert len(packed) < 2000
    assert found["words"].to_pylist() == ["500", "501", "502"]
    assert found["table"].to_pydict() == {"w": ["0", "1"]}
    assert np.array_equal(found["ids"], value["ids"])
