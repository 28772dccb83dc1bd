"""Streams the members of a 7z archive. py7zr pushes its output, so a thread turns that into chunks to pull."""

import threading
from collections.abc import Iterator
from queue import Queue
from typing import IO, Any

from uniques.errors import DataError
from uniques.packing.archives import Choose, Members
from uniques.packing.chunks import BLOCK_BYTES

_END = object()


class _Abandoned(Exception):
    """The reader has stopped."""


class _Pipe:
    """py7zr's writer factory and writer in one. It passes on names, then chunks, and at last `_END` or an error."""

    def __init__(self) -> None:
        self.queue: Queue[Any] = Queue(4)
        self.abandoned = False
        self.next: Any = None

    def create(self, name: str) -> "_Pipe":
        self.queue.put(name)
        return self

    def write(self, data: bytes) -> int:
        for start in range(0, len(data), BLOCK_BYTES):
            if self.abandoned:
                raise _Abandoned
            self.queue.put(bytes(data[start : start + BLOCK_BYTES]))
        return len(data)

    def seek(self, *_: int) -> int:
        return 0

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        return

    def fill(self, archive: Any, names: list[str]) -> None:
        try:
            archive.extract(targets=names, factory=self)
            self.queue.put(_END)
        except Exception as error:
            self.queue.put(error)

    def chunks(self) -> Iterator[bytes]:
        while isinstance(self.next, bytes):
            yield self.next
            self.advance()

    def advance(self) -> None:
        self.next = self.queue.get()
        if isinstance(self.next, Exception) and not self.abandoned:
            raise _unreadable(self.next)

    def drain(self) -> None:
        self.abandoned = True
        while self.next is not _END and not isinstance(self.next, Exception):
            self.advance()


def seven_zip_members(source: IO[bytes], choose: Choose) -> Members:
    try:
        import py7zr  # noqa: PLC0415 - native code that executors need only for this format
    except ImportError:
        raise DataError("7z needs py7zr where the tasks run: pip install py7zr, or ship it with --archives.") from None
    try:
        archive = py7zr.SevenZipFile(source)
        entries = [entry for entry in archive.files if not entry.is_directory]
    except Exception as error:
        raise _unreadable(error) from error
    wanted, pipe = choose([entry.filename for entry in entries]), _Pipe()
    names = [entry.filename for entry in entries if wanted(entry.filename, entry.is_symlink)]
    threading.Thread(target=pipe.fill, args=(archive, names), daemon=True).start()
    try:
        pipe.advance()
        while pipe.next is not _END:
            name = pipe.next
            pipe.advance()
            if isinstance(name, str):
                yield name, pipe.chunks()
                for _ in pipe.chunks():
                    pass
    finally:
        pipe.drain()


def _unreadable(error: Exception) -> DataError:
    return DataError(f"its 7z data is cut, damaged or encrypted ({type(error).__name__}).")
