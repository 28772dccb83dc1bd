"""The files in a zip or tar archive, with the checks for damage that the libraries leave out."""

import copy
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from uniques.errors import DataError
from uniques.packing.chunks import BLOCK_BYTES

# Given the names of an archive's files (None if it cannot list them), the test for whether to read one of them.
# That test also learns whether the member is a link, which is never read.
Choose = Callable[[list[str] | None], Callable[[str, bool], bool]]
Members = Iterator[tuple[str, Iterator[bytes]]]

_ZIP_ENTRY_MARK = b"PK\x01\x02"
_MAX_TAR_HEADER_BYTES = 1 << 20


def is_workbook(source: IO[bytes]) -> bool:
    """Excel's and OpenDocument's workbooks are zip archives."""
    with zipfile.ZipFile(source) as archive:
        names = {name.replace("\\", "/") for name in archive.namelist()}
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or names >= {"mimetype", "content.xml"}


def zip_members(source: IO[bytes], choose: Choose) -> Members:
    with zipfile.ZipFile(source) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
        # A cut archive may end in the index of one that it holds, and a damaged length may swallow later entries.
        starts_late = min((entry.header_offset for entry in entries), default=0) > len(b"PK\x07\x08")
        if starts_late or any(_ZIP_ENTRY_MARK in entry.comment for entry in entries):
            raise zipfile.BadZipFile("its index does not cover it")
        wanted = choose([entry.filename for entry in entries if not entry.is_dir()])
        for entry in entries:
            if not entry.is_dir() and wanted(entry.filename, stat.S_ISLNK(entry.external_attr >> 16)):
                yield entry.filename, _zip_chunks(archive, entry)
            elif not entry.flag_bits & 1:
                # Opening compares the two copies of the name, so damage cannot hide a member.
                archive.open(_as_stored(entry)).close()


def _zip_chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    # `zipfile` unpacks all the bzip2 or LZMA that it reads at once, however large that gets. So bzip2, which has its
    # own signature and checksum, is passed on still packed, and LZMA is read in sips.
    is_bzip2, is_lzma = entry.compress_type == zipfile.ZIP_BZIP2, entry.compress_type == zipfile.ZIP_LZMA
    try:
        stream = archive.open(_as_stored(entry) if is_bzip2 else entry)
    except RuntimeError as error:
        raise DataError(f"member {entry.filename} is encrypted or packed in an unknown way.") from error
    if is_bzip2:
        if (start := stream.read(10))[4:] not in (b"1AY&SY", b"\x17rE8P\x90") or not start.startswith(b"BZh"):
            raise zipfile.BadZipFile(f"member {entry.filename} is not bzip2")
        yield start
    size = 0
    for chunk in iter(partial(stream.read, 4096 if is_lzma else BLOCK_BYTES), b""):
        size += len(chunk)
        yield chunk
    if size != entry.file_size and not is_bzip2:
        raise zipfile.BadZipFile(f"member {entry.filename} ends early")


def _as_stored(entry: zipfile.ZipInfo) -> zipfile.ZipInfo:
    packed = copy.copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC
    return packed


def tar_members(stream: IO[bytes], choose: Choose) -> Members:
    wanted = choose(None)
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
        for entry in archive:
            if not entry.isdir() and wanted(entry.name, not entry.isfile()) and (file := archive.extractfile(entry)):
                yield entry.name, iter(partial(file.read, BLOCK_BYTES), b"")
        # A zeroed header looks like the end. And the compression around a tar has its checksum at the very end.
        while rest := archive.fileobj.read(BLOCK_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("more data follows the end of the archive")


class _StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a cut or damaged header for the end of the archive, and holds an extended one in memory."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_StrictHeader":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.type in b"xgXLK" and self.size > _MAX_TAR_HEADER_BYTES:
            raise tarfile.ReadError("a header is over 1 MiB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]
