"""A file's bytes as a stream of chunks, and as a file again."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

BLOCK_BYTES = 4 << 20
Chunks = Iterator[bytes]


def chunks_of(stream: IO[bytes], size: int | None = None) -> Chunks:
    return iter(lambda: stream.read(size or BLOCK_BYTES), b"")


@contextmanager
def read_ahead(chunks: Chunks) -> Iterator[Chunks]:
    """A thread makes each chunk while the one before is used. On leaving, it has stopped reading."""

    def ahead() -> Chunks:
        # A small file, or a look at a file's start, needs no thread.
        yield from islice(chunks, 1)
        chunk = next(chunks, None)
        while chunk is not None:
            following = thread.submit(next, chunks, None)
            yield chunk
            chunk = following.result()

    with ThreadPoolExecutor(1, "uniques-unpack") as thread:
        yield ahead()


class ChunkStream(io.RawIOBase):
    """Chunks as a file, for libraries that want one."""

    def __init__(self, chunks: Chunks) -> None:
        self.chunks, self.pending = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        while not self.pending:
            if (chunk := next(self.chunks, None)) is None:
                return 0
            self.pending = memoryview(chunk)
        count = min(len(target), len(self.pending))
        target[:count], self.pending = self.pending[:count], self.pending[count:]
        return count


@contextmanager
def seekable(chunks: Chunks, source: IO[bytes] | None) -> Iterator[IO[bytes]]:
    """Zip, 7z and Parquet keep their index at the end. If the source cannot seek, a nameless file stands in."""
    if source is not None and source.seekable():
        source.seek(0)
        yield source
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(ChunkStream(chunks), spool)
        spool.seek(0)
        yield spool
