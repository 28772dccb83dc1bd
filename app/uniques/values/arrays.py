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
    bits = array.fill_null(False) if array.null_count else array
    if not len(bits):
        return np.zeros(0, bool)
    # Several times as fast as `to_numpy`.
    unpacked = np.unpackbits(
        np.frombuffer(bits.buffers()[1], np.uint8), count=bits.offset + len(bits), bitorder="little"
    )
    found: Flags = unpacked[bits.offset :].view(bool)
    return found


def matches(array: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(array, pattern))


def content(array: pa.Array) -> tuple[Bytes, Ints]:
    """The bytes of a text or binary array's values, end to end, and the offset of each value and of the end."""
    _, offset_buffer, data = array.buffers()
    if not len(array) or data is None:
        return np.empty(0, np.uint8), np.zeros(len(array) + 1, np.int64)
    offsets = np.frombuffer(offset_buffer, np.int32, len(array) + 1, 4 * array.offset).astype(np.int64)
    return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def may_hold(array: pa.Array, wanted: bytes) -> bool:
    """Whether any value may have one of these bytes. It is far quicker than asking value by value."""
    data = content(array)[0].tobytes()
    return any(byte in data for byte in wanted)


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
