"""What Arrow does not tell of an ORC file: its calendar, and the time zone in which each stripe was written.

ORC keeps a `timestamp` as the clock read in its writer's zone, and Arrow gives that clock but not the zone. Without
it, what Spark or Hive wrote in Shanghai would be eight hours late. The zone stands in the stripe's footer.
"""

import io
import os
import zlib
from typing import IO, Any

import pyarrow as pa

from uniques.formats.julian import arrows_zone
from uniques.packing.hadoop import unlz4, unsnappy, varint

# The numbers of the fields that are needed, from ORC's orc_proto.proto.
_FOOTER_LENGTH, _COMPRESSION, _BLOCK_SIZE = 1, 2, 3
_STRIPES, _WRITER, _CALENDAR = 3, 9, 11
_JAVAS_WRITER, _JULIAN_CALENDAR = 0, 1
_STRIPE_OFFSET_AND_LENGTHS, _STRIPE_FOOTER_LENGTH = (1, 2, 3), 4
_WRITER_ZONE = 3
_CODECS: dict[int, Any] = {
    1: lambda piece, limit: zlib.decompressobj(-zlib.MAX_WBITS).decompress(piece, limit),
    2: unsnappy,
    4: unlz4,
    5: lambda piece, limit: pa.CompressedInputStream(io.BytesIO(piece), "zstd").read(limit),
}


class Footers:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        size = stream.seek(0, os.SEEK_END)
        length = self._bytes(size - 1, 1)[0]
        self.postscript = dict(_fields(self._bytes(size - 1 - length, length)))
        footer = self._message(size - 1 - length - self.postscript[_FOOTER_LENGTH], self.postscript[_FOOTER_LENGTH])
        self.stripes = [dict(_fields(value)) for number, value in footer if number == _STRIPES]
        # Files from before the field `calendar` have their writer's.
        said = dict(footer)
        by_java = said.get(_WRITER, _JAVAS_WRITER) == _JAVAS_WRITER
        self.is_julian = said[_CALENDAR] == _JULIAN_CALENDAR if said.get(_CALENDAR) else by_java

    def zone(self, index: int) -> str:
        stripe = self.stripes[index]
        offset = sum(stripe.get(number, 0) for number in _STRIPE_OFFSET_AND_LENGTHS)
        zone: str = dict(self._message(offset, stripe[_STRIPE_FOOTER_LENGTH])).get(_WRITER_ZONE, b"").decode()
        return arrows_zone(zone)

    def _bytes(self, offset: int, length: int) -> bytes:
        self.stream.seek(offset)
        return self.stream.read(length)

    def _message(self, offset: int, length: int) -> list[tuple[int, Any]]:
        data, codec, pieces = self._bytes(offset, length), self.postscript.get(_COMPRESSION), []
        if codec and codec not in _CODECS:
            raise ValueError("its dates and times cannot be read in this compression")
        while codec and data:
            size, is_plain = divmod(int.from_bytes(data[:3], "little"), 2)
            piece, data = data[3 : 3 + size], data[3 + size :]
            pieces.append(piece if is_plain else _CODECS[codec](piece, self.postscript[_BLOCK_SIZE]))
        return _fields(b"".join(pieces) if codec else data)


def _fields(message: bytes) -> list[tuple[int, Any]]:
    """The number and value of each field of a Protocol Buffers message. ORC's have only integers and bytes."""
    found: list[tuple[int, Any]] = []
    position = 0
    while position < len(message):
        tag, position = varint(message, position)
        number, position = varint(message, position)
        if number < 0 or tag & 7 not in (0, 2):
            raise ValueError("a footer is malformed")
        found.append((tag >> 3, message[position : position + number] if tag & 7 else number))
        position += number if tag & 7 else 0
    return found
