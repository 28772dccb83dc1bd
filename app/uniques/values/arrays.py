"""Moves between Arrow and numpy."""

from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Ints = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
Bytes = npt.NDArray[np.uint8]


def flags(array: pa.Array) -> Flags:
    """A boolean Arrow array, with null as false."""
    found: Flags = (array.fill_null(False) if array.null_count else array).to_numpy(zero_copy_only=False)
    return found


def matches(array: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(array, pattern))


def without(array: pa.Array, unwanted: Flags) -> pa.Array:
    """The array with nulls in the unwanted places."""
    return pc.if_else(pa.array(unwanted), pa.scalar(None, array.type), array) if unwanted.any() else array


def replaced(array: pa.Array, where: Flags, values: Any) -> pa.Array:
    return pc.replace_with_mask(array, pa.array(where), pa.array(values, array.type))


def slices(data: bytes, starts: Ints, ends: Ints) -> pa.Array:
    """`data[start:end]` for each pair. The ranges must ascend and not overlap."""
    if not len(starts):
        return pa.array([], pa.binary())
    # The ranges and the gaps between them form one array over the data, without a copy.
    offsets = np.empty(2 * len(starts), np.int32)
    offsets[0::2], offsets[1::2] = starts, ends
    pieces = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    return pc.take(pieces, pa.array(np.arange(0, len(offsets), 2, dtype=np.int32)), boundscheck=False)
