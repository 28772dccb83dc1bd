"""Hadoop's own framing of Snappy and LZ4, as in the `.snappy` and `.lz4` files of MapReduce and Hive.

A block is its unpacked size, and then pieces that each have their packed size in front. There is no signature, no
checksum and no end mark.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import IO

import pyarrow as pa

# Hadoop's pieces are 256 KiB unless it is set otherwise. UTF-16 text would seem to start with a larger one.
_MAX_FIRST_PIECE = 0x20_0000
_MAX_BLOCK = 0x500_0000


def is_hadoop_blocks(start: bytes) -> bool:
    if len(start) < 9:
        return start == bytes(4)
    block, piece = struct.unpack_from(">II", start)
    # In UTF-32, which has such numbers too, every fourth byte is NUL.
    is_utf32 = len(start) > 12 and not any(start[0::4]) and not any(start[1::4])
    return bool(0 < block < _MAX_BLOCK and 1 < piece < min(_MAX_FIRST_PIECE, 2 * block + 32) and not is_utf32)


def hadoop_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while size := stream.read(4):
        left = _size(size)
        while left:
            wanted = _size(stream.read(4))
            if len(piece := stream.read(wanted)) < wanted:
                raise EOFError("it ends within a block")
            if not (data := unsnappy(piece, left) or unlz4(piece, left)):
                raise ValueError("a block is neither Snappy nor LZ4")
            left -= len(data)
            yield data


def _size(data: bytes) -> int:
    if (size := struct.unpack(">I", data)[0]) >= _MAX_BLOCK:
        raise ValueError("a block is over 80 MiB")
    return int(size)


def varint(data: bytes, position: int = 0) -> tuple[int, int]:
    """A number in groups of seven bits, lowest first; and where it ends."""
    number = 0
    for place, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, position + place + 1
    return -1, len(data)


def unsnappy(piece: bytes, limit: int) -> bytes | None:
    size, _ = varint(piece)
    return _unpacked(piece, size, "snappy") if 0 < size <= limit else None


def unlz4(piece: bytes, limit: int) -> bytes | None:
    """LZ4 does not say how large a piece is, and Arrow only whether it fits. Nearly always it fills the block."""
    if (data := _unpacked(piece, limit, "lz4_raw")) is None or _unpacked(piece, limit - 1, "lz4_raw") is None:
        return data
    return data[: bisect_left(range(limit), True, key=lambda size: _unpacked(piece, size, "lz4_raw") is not None)]


def _unpacked(piece: bytes, size: int, codec: str) -> bytes | None:
    try:
        return bytes(pa.decompress(piece, size, codec, asbytes=True))
    except (OSError, pa.ArrowException):
        return None
