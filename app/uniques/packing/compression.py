"""Unpacks gzip, bzip2 and xz, of one stream or of many, as parallel packers and `cat` write them.

`bz2.open` and `lzma.open` would stop quietly at a damaged second stream, and Arrow fails on some sound ones.
"""

import bz2
import lzma
import zlib
from collections.abc import Iterator
from typing import Any

from uniques.packing.chunks import BLOCK_BYTES

# A decompressor copies the input that it has not used, at every call.
_PIECE_BYTES = 1 << 16


class _GzipDecompressor:
    """zlib's decompressor, with the interface of the other two."""

    def __init__(self) -> None:
        self.inner = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, limit: int) -> bytes:
        found = self.inner.decompress(data or self.inner.unconsumed_tail, limit)
        self.eof, self.needs_input, self.unused_data = self.inner.eof, len(found) < limit, self.inner.unused_data
        return found


DECOMPRESSORS: dict[str, Any] = {"gz": _GzipDecompressor, "bz2": bz2.BZ2Decompressor, "xz": lzma.LZMADecompressor}


def decompress(chunks: Iterator[bytes], kind: str) -> Iterator[bytes]:
    """Zeros may pad a stream."""
    decoder = DECOMPRESSORS[kind]()
    for piece in (
        chunk[start : start + _PIECE_BYTES] for chunk in chunks for start in range(0, len(chunk), _PIECE_BYTES)
    ):
        data = piece
        while data or not (decoder.eof or decoder.needs_input):
            if decoder.eof and not (data := data.lstrip(b"\0")):
                break
            decoder = DECOMPRESSORS[kind]() if decoder.eof else decoder
            yield decoder.decompress(data, BLOCK_BYTES)
            data = decoder.unused_data if decoder.eof else b""
    if not decoder.eof:
        raise EOFError("it ends before its end mark")
