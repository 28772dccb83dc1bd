"""A task's view of its part of a local file."""

import io
import os
import zlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from uniques.errors import DataError
from uniques.fs.filesystem import Entry
from uniques.read.files.splits import Split, Version

Item = TypeVar("Item")
_SAMPLES, _SAMPLE_BYTES = 8, 4096
_CHANGED = "it changed during the run. Run again when nothing is rewriting it."


class Window(io.RawIOBase):
    """A split as a file. It ends where the file did when it was listed, so that a retry reads the same bytes.

    It opens on the first read, so that a file that is gone fails where its reader can say so.
    """

    def __init__(self, split: Split) -> None:
        self.split, self.position = split, 0
        self.handle: int | None = None
        self.start, self.end = 0, split.size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self.position, self.end - self.start)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self.position = position
        return position

    def read(self, size: int = -1) -> bytes:
        handle = self._open() if self.handle is None else self.handle
        left = max(0, self.end - self.start - self.position)
        wanted = left if size < 0 else min(size, left)
        data = os.pread(handle, wanted, self.start + self.position) if wanted else b""
        self._refuse_change(handle)
        if wanted and not data:
            raise DataError(_CHANGED)
        self.position += len(data)
        return data + self.read(wanted - len(data)) if len(data) < wanted else data

    def readinto(self, target: Any) -> int:
        data = self.read(len(target))
        target[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if self.handle is not None:
            os.close(self.handle)
            self.handle = None
        super().close()

    def _open(self) -> int:
        try:
            self.handle = handle = os.open(self.split.path, os.O_RDONLY)
        except FileNotFoundError:
            raise DataError(
                "a task cannot see it. If it was not just removed, the executors do not share this path: "
                "put the input on HDFS, S3 or a mount that every machine has."
            ) from None
        except OSError as error:
            raise DataError(f"it cannot be read ({error.strerror}).") from None
        version = self.split.version
        if version and version.may_be_a_copy and version.checksum != _sampled(handle, self.split.size):
            raise DataError(
                "a task sees other content at this path than the driver does. If it was not just rewritten, "
                "put the input on HDFS, S3 or a mount that every machine shares."
            )
        if self.split.cuttable and self.split.cuttable.parser and self.split.end is not None:
            self.start, self.end = self._line_start(handle, self.split.start), self._line_start(handle, self.split.end)
        return handle

    def _refuse_change(self, handle: int) -> None:
        """A log may grow while it is read. Any other change would mix two versions of the file."""
        if (version := self.split.version) is None:
            return
        now = os.fstat(handle)
        if now.st_ino != version.inode:
            is_as_listed = version.may_be_a_copy
        elif max(now.st_ctime_ns, now.st_mtime_ns) == version.changed_ns:
            is_as_listed = True
        else:
            is_as_listed = now.st_size > self.split.size and _sampled(handle, self.split.size) == version.checksum
        if not is_as_listed:
            raise DataError(_CHANGED)

    def _line_start(self, handle: int, offset: int) -> int:
        """The first start of a line at or after the offset."""
        while 0 < offset < self.split.size:
            data = os.pread(handle, 1 << 16, offset - 1)
            if (found := data.find(b"\n")) >= 0:
                return min(offset + found, self.split.size)
            offset += len(data) or self.split.size
        return min(offset, self.split.size)


def version_of(entry: Entry, may_be_a_copy: bool = False) -> Version:
    with open(entry.path, "rb", buffering=0) as file:
        inode = os.fstat(file.fileno()).st_ino
        return Version(inode, entry.changed_ns, _sampled(file.fileno(), entry.size), may_be_a_copy)


def _sampled(handle: int, size: int) -> int:
    """A checksum of the two ends of the first `size` bytes, and of places between. It covers a small file whole."""
    if size <= _SAMPLES * _SAMPLE_BYTES:
        return zlib.crc32(os.pread(handle, size, 0))
    starts = ((size - _SAMPLE_BYTES) * index // (_SAMPLES - 1) for index in range(_SAMPLES))
    return zlib.crc32(b"".join(os.pread(handle, _SAMPLE_BYTES, start) for start in starts))


def in_windows(
    consumer: Callable[[Iterator[tuple[Split, Any]]], Iterator[Item]], splits: list[Split]
) -> Iterator[Item]:
    """What a consumer makes of one task's splits."""
    # glibc gives freed memory back to the system, and faults it in again for the next block, unless it has once
    # seen a large allocation freed.
    np.empty(30 << 20, np.uint8)
    yield from consumer(_opened(splits))


def _opened(splits: list[Split]) -> Iterator[tuple[Split, Window]]:
    for split in splits:
        with Window(split) as window:
            yield split, window
