"""Moves between Arrow and numpy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Ints = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
Bytes = npt.NDArray[np.uint8]

_IN_BOUNDS = pc.TakeOptions(boundscheck=False)
_SHORT_RANGE = 64
_ONLY_BIT = np.array([byte.bit_length() - 1 for byte in range(256)])


def flags(array: pa.Array) -> Flags:
    """A boolean Arrow array, with null as false."""
    bits = pc.and_kleene(array, array.is_valid()) if array.null_count else array
    if not len(bits):
        return np.zeros(0, bool)
    # Several times as fast as `to_numpy`.
    unpacked = np.unpackbits(
        np.frombuffer(bits.buffers()[1], np.uint8), count=bits.offset + len(bits), bitorder="little"
    )
    found: Flags = unpacked[bits.offset :].view(bool)
    return found


def from_flags(values: Flags) -> pa.Array:
    bits = pa.py_buffer(np.packbits(values, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, bits])


def from_numbers(values: npt.NDArray[Any]) -> pa.Array:
    """Without the checks of `pa.array`, which cost more than the work on a small block."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_numbers(array: pa.Array) -> npt.NDArray[Any]:
    """Signed integers, with anything for a null. Unlike `to_numpy`, this does not import pandas."""
    size = array.type.bit_width // 8
    return np.frombuffer(array.buffers()[1] or b"", f"i{size}")[array.offset : array.offset + len(array)]


def from_texts(texts: Sequence[str]) -> pa.Array:
    """Unlike `pa.array`, this does not import pandas."""
    encoded = [text.encode() for text in texts]
    edges = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(edges), pa.py_buffer(b"".join(encoded))])


def numbered(values: Ints) -> tuple[Sequence[int], Ints]:
    """A short list that holds every one of the values, and where each value stands in it."""
    first, last = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if last - first < _SHORT_RANGE:
        return range(first, last + 1), values - first
    encoded = from_numbers(values).dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numbers(encoded.indices).astype(np.int64)


def matches(array: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(array, pattern))


def _offsets(array: pa.Array) -> npt.NDArray[np.int32]:
    """Where each value of a text or binary array starts in its buffer, and where the last ends."""
    if not len(array):
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def lengths(array: pa.Array) -> npt.NDArray[np.int32]:
    """In bytes; anything for a null."""
    edges = _offsets(array)
    return edges[1:] - edges[:-1]


def content(array: pa.Array) -> Bytes:
    """The bytes of a text or binary array's values, end to end."""
    edges = _offsets(array)
    return np.frombuffer(array.buffers()[2] or b"", np.uint8)[edges[0] : edges[-1]]


def content_starts(array: pa.Array) -> Ints:
    """Where each value starts in `content`."""
    edges = _offsets(array)
    found: Ints = edges[:-1] - np.int64(edges[0])
    return found


def first_bytes(array: pa.Array) -> Bytes:
    """Anything for an empty value."""
    return _bytes_at(array, _offsets(array)[:-1])


def bytes_from_end(array: pa.Array, distance: int) -> Bytes:
    """The byte that lies so far before each value's end; anything for a value that is shorter."""
    return _bytes_at(array, _offsets(array)[1:] - distance)


def _bytes_at(array: pa.Array, offsets: npt.NDArray[Any]) -> Bytes:
    found: Bytes = np.frombuffer(array.buffers()[2] or b"\0", np.uint8).take(offsets, mode="clip")
    return found


def places(marks: Flags) -> Ints:
    """As `np.flatnonzero`, and twice as fast where the marks lie eight or more apart, as line ends mostly do."""
    return packed_places(np.packbits(marks, bitorder="little"))


def packed_places(packed: Bytes) -> Ints:
    """The same, for marks that are packed eight to a byte."""
    found: Ints = (packed != 0).nonzero()[0]
    bits = packed.take(found)
    if (bits & (bits - 1)).any():
        return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0]
    found <<= 3
    found += _ONLY_BIT.take(bits)
    return found


def may_hold(array: pa.Array, wanted: bytes) -> bool:
    """Whether any value may have one of these bytes. It is far quicker than asking value by value."""
    data = content(array).tobytes()
    return any(byte in data for byte in wanted)


def without(array: pa.Array, unwanted: Flags) -> pa.Array:
    """The array with nulls in the unwanted places."""
    return pc.if_else(from_flags(unwanted), pa.nulls(1, array.type)[0], array) if unwanted.any() else array


def replaced(array: pa.Array, where: Flags, values: Any) -> pa.Array:
    return pc.replace_with_mask(array, from_flags(where), pa.array(values, array.type)) if where.any() else array


def slices(data: bytes | memoryview, starts: Ints, ends: Ints) -> pa.Array:
    """`data[start:end]` for each pair. The ranges must ascend and not overlap."""
    if not len(starts):
        return pa.nulls(0, pa.binary())
    # The ranges and the gaps between them form one array over the data, without a copy.
    edges = np.empty(2 * len(starts), np.int32)
    edges[0::2], edges[1::2] = starts, ends
    pieces = pa.Array.from_buffers(pa.binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(data)])
    every_other = from_numbers(np.arange(0, len(edges), 2, dtype=np.int32))
    return pc.call_function("array_take", [pieces, every_other], _IN_BOUNDS)
