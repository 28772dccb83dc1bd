"""Unpacks gzip, deflate, bzip2, xz and zstd, of one stream or of many, as parallel packers and `cat` write them.

`bz2.open` and `lzma.open` would stop quietly at a damaged second stream, and Arrow fails on some sound ones.
"""

import bz2
import lzma
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import IO, Any

from uniques.errors import DataError
from uniques.packing.chunks import BLOCK_BYTES, chunks_of

# A decompressor copies the input that it has not used, at every call.
_PIECE_BYTES = 1 << 16
_ARROW_WINDOW_LOG = 27


class _ZlibDecompressor:
    """zlib's decompressor, with the interface of the others."""

    def __init__(self, framing: int) -> None:
        self.inner = zlib.decompressobj(framing)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, limit: int) -> bytes:
        found = self.inner.decompress(data or self.inner.unconsumed_tail, limit)
        self.eof, self.needs_input, self.unused_data = self.inner.eof, len(found) < limit, self.inner.unused_data
        return found


class _LongZstdDecompressor:
    """Arrow refuses a window of over 128 MiB, which `zstd --long=31` writes. Tasks need this library only for that."""

    def __init__(self) -> None:
        try:
            self.zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        except ImportError:
            raise DataError("zstd --long needs a library where the tasks run: pip install backports.zstd") from None
        self.inner = self.zstd.ZstdDecompressor(options={self.zstd.DecompressionParameter.window_log_max: 31})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)

    def decompress(self, data: bytes, limit: int) -> Any:
        try:
            return self.inner.decompress(data, limit)
        except self.zstd.ZstdError as error:
            raise ValueError(error) from error


def is_deflate(start: bytes) -> bool:
    """Hadoop's `.deflate` is a zlib stream. Text can start as some of those do, but does not then unpack."""
    if not start.startswith((b"x\x01", b"x^", b"x\x9c", b"x\xda")):
        return False
    trial = zlib.decompressobj()
    try:
        trial.decompress(start, BLOCK_BYTES)
    except zlib.error:
        return start.startswith(b"x\x9c")
    return trial.eof or "\ufffd" in start.decode(errors="replace")


def has_long_window(zstd_start: bytes) -> bool:
    """By the frame's header (RFC 8878): a window byte, or else the whole content's size, which is then the window."""
    descriptor = zstd_start[4:5] or b"\0"
    if not descriptor[0] & 0x20:
        return zstd_start[5:6] > bytes([(_ARROW_WINDOW_LOG - 10) << 3])
    size = zstd_start[5 + (0, 1, 2, 4)[descriptor[0] & 3] :][: 1 << (descriptor[0] >> 6)]
    return int.from_bytes(size, "little") > 1 << _ARROW_WINDOW_LOG


DECOMPRESSORS: dict[str, Any] = {
    "gz": partial(_ZlibDecompressor, 16 + zlib.MAX_WBITS),
    "deflate": partial(_ZlibDecompressor, zlib.MAX_WBITS),
    "bz2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    "zst": _LongZstdDecompressor,
}


def quick_gzip(stream: IO[bytes]) -> Iterator[bytes] | None:
    """With isal, which is over twice as fast as zlib; None where the tasks lack it."""
    try:
        from isal import igzip, igzip_lib  # noqa: PLC0415 - native code, which --py-files cannot carry
    except ImportError:
        return None

    def chunks() -> Iterator[bytes]:
        try:
            yield from chunks_of(igzip.open(stream))  # type: ignore[no-untyped-call]
        except igzip_lib.IsalError as error:  # type: ignore[misc]
            raise ValueError(error) from error

    return chunks()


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
