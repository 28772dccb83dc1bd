"""Opens compressed files and archives, known by their content. Nothing is written to disk by a member's name."""

import io
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
from typing import IO, Any

import filetype
import pyarrow as pa

from uniques.errors import DataError
from uniques.fs.names import is_housekeeping
from uniques.packing.archives import is_workbook, tar_members, zip_members
from uniques.packing.chunks import BLOCK_BYTES, Chunks, ChunkStream, chunks_of, read_ahead, seekable
from uniques.packing.compression import DECOMPRESSORS, decompress, has_long_window, is_deflate, quick_gzip
from uniques.packing.hadoop import hadoop_blocks, is_hadoop_blocks
from uniques.packing.seven_zip import seven_zip_members

_ARCHIVES = {"zip": zip_members, "tar": tar_members, "7z": seven_zip_members}
_ARCHIVE_NAME = re.compile(r"\.(?:zip|7z|tgz|tar(?:\.\w+)?)$", re.IGNORECASE)
_UNREADABLE = ("rar", "lz", "Z", "sqlite")
_SITE_FILES: tuple[str, ...] = (
    *(f"{table}.xml" for table in "Badges Comments PostHistory PostLinks Posts Tags Users Votes".split()),
    "*.txt",
)
_SIGNATURES = {
    r"gz|gzip|tgz": b"\x1f\x8b\x08",
    r"bz2": b"BZh91AY&SY",
    r"xz": b"\xfd7zXZ\0",
    r"zst|zstd": b"(\xb5/\xfd",
    r"deflate": b"x\x9c",
    r"lz4": b'\x04"M\x18',
    r"zip|xlsx|ods": b"PK\x03\x04",
    r"7z": b"7z\xbc\xaf'\x1c",
}
_HADOOP = "Snappy or LZ4"
_TAR_BLOCK = 512
_MAX_NESTING = 4
DAMAGE: tuple[type[Exception], ...] = (
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, struct.error),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, pa.ArrowException),
)


def packing(start: bytes) -> str | None:
    """How a file that starts with these bytes is packed, or None if it is not."""
    if is_deflate(start):
        return "deflate"
    if is_hadoop_blocks(start):
        return _HADOOP
    kind = filetype.match(start, _MATCHERS) if start else None
    # "BZh" can start a line of text; the block signature after it cannot.
    if kind is None or (kind.extension == "bz2" and start[4:10] not in (b"1AY&SY", b"\x17rE8P\x90")):
        return None
    # Likewise "ustar" can stand in text, at the place where tar has it, and "LZIP" at the start.
    return None if kind.extension in ("tar", "lz") and b"\0" not in start[:512] else str(kind.extension)


def refuse_cut_signature(name: str, start: bytes) -> None:
    """A packed file that ends within its signature would pass for a line of text, or for an empty file."""
    if not start:
        if re.search(r"(?i)\.(?:t?gz|gzip|bz2|xz|zstd?|zip|7z|tar)$", name):
            raise DataError("it is a packed file that is cut: it has no bytes. Fetch it again, or remove it.")
        return
    if len(start) >= _TAR_BLOCK or b"\n" in start:
        return
    # A tar starts with its first member's name, padded with NULs.
    is_cut = bool(re.search(r"(?i)\.(?:tgz|tar(?:\.\w+)?)$", name) or re.match(rb"[^\0]{2,}(?:\0{4}|\0+\Z)", start))
    is_cut |= bool(start[0] == 0 and re.search(r"(?i)\.(?:snappy|lz4)$", name))
    for endings, signature in _SIGNATURES.items():
        if signature.startswith(re.sub(rb"\ABZh\d", b"BZh9", start)):
            is_text = start.isascii() and start.decode().isprintable()
            is_cut |= not is_text or len(start) > 4 or bool(re.search(rf"(?i)\.(?:{endings})$", name))
    if is_cut:
        raise DataError(f"it is a packed file that is cut or damaged: it ends after {len(start)} byte(s).")


_MATCHERS = [kind for kind in filetype.types if kind.extension in (*DECOMPRESSORS, "lz4", *_ARCHIVES, *_UNREADABLE)]


@dataclass(frozen=True)
class Member:
    """One file's bytes, unpacked. Read it before taking the next."""

    # The path inside the archive, or None for a file that is no archive.
    name: str | None
    chunks: Chunks
    # The same bytes as a file, when nothing had to be unpacked.
    source: IO[bytes] | None = None
    # A workbook is a zip archive too, but is passed on whole.
    is_workbook: bool = False


@dataclass
class Unpacker:
    pattern: str | None = None
    site_table: str | None = None
    passed_over: list[str] = field(default_factory=list)

    def members(self, stream: IO[bytes], chunk_bytes: int | None = None) -> Iterator[Member]:
        found = False
        for member in self._unpack(Member(None, chunks_of(stream, chunk_bytes), stream), 0):
            found = True
            yield member
        if not found:
            wanted = (
                f"no member matches {self.pattern or self.site_table or '*'!r}"
                if self.passed_over
                else "the archive is empty"
            )
            raise DataError(f"{wanted}. Choose with --member among: {', '.join(self.passed_over[:30]) or 'none'}.")

    def _unpack(self, packed: Member, depth: int) -> Iterator[Member]:
        start = next(packed.chunks, b"")
        member = Member(packed.name, chain([start], packed.chunks) if start else iter(()), packed.source)
        kind = packing(start[:8192])
        if kind is None:
            yield member
            return
        if kind in _UNREADABLE:
            raise DataError(
                f"it is a .{kind} file, which cannot be read. Save it as text, or pack it with gzip or zip."
            )
        if depth == _MAX_NESTING:
            raise DataError(f"it is packed more than {_MAX_NESTING} times over, which is the limit.")
        for inner in _guarded(self._open(kind, member, start), kind):
            if inner.is_workbook:
                yield inner
                continue
            name = "/".join(part for part in (member.name, inner.name) if part) or None
            yield from self._unpack(Member(name, _guarded(inner.chunks, kind)), depth + 1)

    def _open(self, kind: str, packed: Member, start: bytes) -> Iterator[Member]:
        if kind not in _ARCHIVES:
            with read_ahead(_decompressed(kind, packed.chunks, start)) as chunks:
                yield Member(None, chunks)
            return
        stream, choose = io.BufferedReader(ChunkStream(packed.chunks)), partial(self._choose, packed.name)
        with nullcontext(stream) if kind == "tar" else seekable(packed.chunks, packed.source) as archive:
            if kind == "zip" and is_workbook(archive):
                archive.seek(0)
                yield Member(packed.name, chunks_of(archive), archive, is_workbook=True)
                return
            for name, chunks in _ARCHIVES[kind](archive, choose):
                yield Member(name, _in_blocks(chunks))

    def _choose(self, archive: str | None, names: list[str] | None) -> Callable[[str, bool], bool]:
        """Of an archive that is itself a member and matches the pattern, every member is wanted."""
        visible = [name for name in names or () if not _hidden(name)]
        pattern = None if archive and self.pattern and _matches(archive, self.pattern) else self.pattern
        opens_archives, others = bool(pattern), _SITE_FILES
        if pattern or not self.site_table or len(visible) == 1:
            others = ()
        elif any(_matches(name, self.site_table) for name in visible):
            pattern = self.site_table

        def wanted(name: str, is_link: bool) -> bool:
            other_table = any(_matches(name, other) for other in others if other != self.site_table)
            matching = _matches(name, pattern or "*") or (opens_archives and _ARCHIVE_NAME.search(name) is not None)
            chosen = matching and not (other_table or is_link or _hidden(name))
            if not chosen:
                self.passed_over.append(f"{archive}/{name}" if archive else name)
            return chosen

        return wanted


def _decompressed(kind: str, packed: Chunks, start: bytes) -> Chunks:
    stream = io.BufferedReader(ChunkStream(packed))
    if kind == "lz4" or (kind == "zst" and not has_long_window(start)):
        return chunks_of(pa.CompressedInputStream(stream, "lz4" if kind == "lz4" else "zstd"))
    if kind == "gz" and (chunks := quick_gzip(stream)):
        return chunks
    return _in_blocks(hadoop_blocks(stream) if kind == _HADOOP else decompress(packed, kind))


def _in_blocks(chunks: Chunks) -> Chunks:
    """No empty chunks, and no short ones but the last, so that the first shows what a member is."""
    waiting, size = [], 0
    for chunk in chunks:
        waiting.append(chunk)
        size += len(chunk)
        if size >= BLOCK_BYTES // 2:
            yield b"".join(waiting)
            waiting, size = [], 0
    if size:
        yield b"".join(waiting)


def _matches(name: str, pattern: str) -> bool:
    forms = (name.lower().removeprefix("./"), name.lower().rpartition("/")[2])
    return any(form == pattern.lower() or fnmatchcase(form, pattern.lower()) for form in forms)


def _hidden(name: str) -> bool:
    return any(is_housekeeping(part) for part in name.split("/") if part not in (".", ".."))


def _guarded(items: Iterator[Any], kind: str) -> Iterator[Any]:
    try:
        yield from items
    except DAMAGE as error:
        raise DataError(f"its {kind} data is cut or damaged ({error}).") from error
