"""The header and the blocks of an Avro file. fastavro decodes the values in them.

Its own reader of files skips the checksum of a Snappy block, and takes every value of the header for UTF-8.
"""

import bz2
import io
import json
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

import fastavro
import pyarrow as pa

from uniques.packing.hadoop import varint

_SIGNATURE, _SYNC_BYTES, _SEARCH_BYTES = b"Obj\x01", 16, 1 << 20
# Of these, fastavro would make Python objects, which hold neither every year nor nanoseconds. Arrow takes the numbers.
_PLAIN_NUMBERS = ("date", "timestamp-", "local-timestamp-")


def _unsnappy(block: bytes) -> bytes:
    data: bytes = pa.decompress(block[:-4], varint(block)[0], "snappy", asbytes=True)
    if zlib.crc32(data) != int.from_bytes(block[-4:], "big"):
        raise ValueError("a block does not match its checksum")
    return data


_CODECS: dict[bytes, Callable[[bytes], bytes]] = {
    b"null": bytes,
    b"deflate": lambda block: zlib.decompress(block, -zlib.MAX_WBITS),
    b"snappy": _unsnappy,
    b"bzip2": bz2.decompress,
    b"xz": lzma.decompress,
    b"zstandard": lambda block: pa.CompressedInputStream(io.BytesIO(block), "zstd").read(),
    b"lz4": lambda block: pa.decompress(block[4:], int.from_bytes(block[:4], "little"), "lz4_raw", asbytes=True),
}


class Container:
    """Damage raises whatever error the decoder or the codec has for it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.size = stream, stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if stream.read(len(_SIGNATURE)) != _SIGNATURE:
            raise ValueError("it does not start as Avro does")
        self.metadata = {key.encode(): value for key, value in self._next({"type": "map", "values": "bytes"}).items()}
        self.marker, self.after_header = stream.read(_SYNC_BYTES), stream.tell()
        if len(self.marker) < _SYNC_BYTES:
            raise EOFError("it ends within its header")
        if (codec := self.metadata.get(b"avro.codec", b"null")) not in _CODECS:
            raise ValueError(f"its codec {codec.decode(errors='replace')} is unknown")
        self.unpack, self.schema = _CODECS[codec], json.loads(self.metadata[b"avro.schema"])
        items = json.loads(self.metadata[b"avro.schema"], object_hook=_for_decoding)
        self.list_schema = fastavro.parse_schema({"type": "array", "items": items})

    def blocks(self, start: int = 0, end: int | None = None) -> Iterator[tuple[list[Any], int]]:
        """The values of each block that starts within a range of the file's bytes, and their size in bytes."""
        self.stream.seek(self._first_block(start))
        while self.stream.tell() < min(self.size, self.size if end is None else end):
            count, size = self._next("long"), self._next("long")
            packed = self.stream.read(max(0, min(size, self.size)))
            if self.stream.read(_SYNC_BYTES) != self.marker:
                raise EOFError("a block is not whole")
            data = self.unpack(packed)
            # With its count in front and a zero behind, a block is an Avro list, and is decoded in one call.
            as_list = io.BytesIO()
            fastavro.schemaless_writer(as_list, "long", count)
            as_list.write(data + b"\0" * bool(count))
            as_list.seek(0)
            values: Any = fastavro.schemaless_reader(as_list, self.list_schema, None)
            if as_list.read(1) or len(values) != count:
                raise ValueError("a block holds more than it declares")
            yield values, len(data)

    def _next(self, schema: Any) -> Any:
        return fastavro.schemaless_reader(self.stream, schema, None)

    def _first_block(self, start: int) -> int:
        """Each block follows a marker, which also ends the header."""
        if start <= self.after_header:
            return self.after_header
        for offset in range(start - _SYNC_BYTES, self.size, _SEARCH_BYTES):
            self.stream.seek(offset)
            if (found := self.stream.read(_SEARCH_BYTES + _SYNC_BYTES).find(self.marker)) >= 0:
                return offset + found + _SYNC_BYTES
        return self.size


def _for_decoding(schema: dict[str, Any]) -> dict[str, Any]:
    """Defaults play no part in reading a file by its own schema, and some writers' are not valid."""
    unused = ("default", "logicalType") if str(schema.get("logicalType")).startswith(_PLAIN_NUMBERS) else ("default",)
    return {key: value for key, value in schema.items() if key not in unused}
