"""A task's view of remote files: turns the rows of Spark's sources back into the bytes that they were cut from."""

import codecs
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.packing.chunks import ChunkStream
from uniques.read.files.columnar import Decoded
from uniques.read.files.splits import Split
from uniques.values.arrays import content, from_texts

_NOTHING, _LINE_FEED = from_texts(["", "\n"]).view(pa.binary())


@dataclass(frozen=True)
class Source:
    """A remote file, with what Spark's `text` source drops from it."""

    splits: list[Split]
    in_lines: bool = False
    has_bom: bool = False
    last_line_ends: bool = True

    @property
    def path(self) -> str:
        return self.splits[0].path

    @property
    def size(self) -> int:
        return self.splits[0].size

    @property
    def is_cut(self) -> bool:
        return self.splits[0].end is not None


class _Run(NamedTuple):
    """Rows that follow each other in one part of one file."""

    path: str
    start: int
    size: int
    data: pa.Array


def path_key(path: str) -> str:
    """Hadoop prints `scheme:///a` as `scheme:/a`."""
    return re.sub(r":/+", ":/", path, count=1)


def feed_task(
    sources: Mapping[str, Source], consumer: Callable[..., Iterator[Any]], _token: str, batches: Iterator[Any]
) -> Iterator[Any]:
    yield from consumer(_opened(sources, _runs(batches)))
    # A consumer stops at a fault, but Spark takes unread input for a crash.
    for _ in batches:
        pass


def _runs(batches: Iterator[pa.RecordBatch]) -> Iterator[_Run]:
    for batch in batches:
        data, paths, starts, sizes = batch.columns
        changes = pc.or_(pc.not_equal(paths[1:], paths[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        edges = [0, *(index + 1 for index in pc.indices_nonzero(changes).to_pylist())] if len(batch) else []
        for first, end in zip(edges, [*edges[1:], len(batch)], strict=False):
            rows = data[first:end] if pa.types.is_struct(data.type) else data[first:end].cast(pa.binary())
            yield _Run(paths[first].as_py(), starts[first].as_py(), sizes[first].as_py(), rows)


def _opened(sources: Mapping[str, Source], runs: Iterator[_Run]) -> Iterator[tuple[Split, Any]]:
    for path, of_file in groupby(runs, lambda run: run.path):
        source = sources.get(path_key(unquote(path)))
        if source is None:
            raise DataError(f"{path}: Spark read this file in the place of another. Rename it to plain letters.")
        checked = _unchanged(source, of_file)
        if not source.is_cut:
            yield source.splits[0], _Stream(_whole(source, checked))
            continue
        by_start = {split.start: split for split in source.splits}
        for start, of_part in groupby(checked, lambda run: run.start):
            if start not in by_start:
                raise DataError(f"{source.path}: Spark has cut it anew since the run. Run the job again.")
            yield by_start[start], _opened_part(source, by_start[start], of_part)


def _opened_part(source: Source, split: Split, runs: Iterator[_Run]) -> "_Stream | Decoded":
    return _Stream(_part(source, split, runs)) if source.in_lines else Decoded(run.data for run in runs)


def _unchanged(source: Source, runs: Iterator[_Run]) -> Iterator[_Run]:
    start = 0
    for run in runs:
        if run.size != source.size:
            raise DataError(f"{source.path}: it changed during the run. Run again when nothing is writing it.")
        if run.start < start and not source.is_cut:
            raise DataError(f"{source.path}: its parts came out of order. Give its name an ending, such as .txt.")
        start = run.start
        yield run


def _whole(source: Source, runs: Iterator[_Run]) -> Iterator[bytes]:
    chunks = _with_line_feeds(source.has_bom, runs) if source.in_lines else (run.data[0].as_py() for run in runs)
    left = source.size
    for chunk in chunks:
        # The size shows whether the last line had a line feed.
        yield chunk[: max(0, left)]
        left -= len(chunk)
    if left not in (0, -1):
        raise DataError("the bytes that Spark read do not add up to its size. Run again when nothing is writing it.")


def _part(source: Source, split: Split, runs: Iterator[_Run]) -> Iterator[bytes]:
    held = b""
    for chunk in _with_line_feeds(source.has_bom and not split.start, runs):
        yield held
        held = chunk
    yield held[:-1] if split.ends_file and not source.last_line_ends else held


def _with_line_feeds(has_bom: bool, runs: Iterator[_Run]) -> Iterator[bytes]:
    if has_bom:
        yield codecs.BOM_UTF8
    for run in runs:
        lines = pc.binary_join_element_wise(run.data, _NOTHING, _LINE_FEED)
        yield content(lines).tobytes()


class _Stream(io.BufferedReader):
    """Chunks as a file, with a checksum of those that have been read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.checksum = 0
        super().__init__(ChunkStream(map(self._summed, chunks)))

    def _summed(self, chunk: bytes) -> bytes:
        self.checksum = zlib.crc32(chunk, self.checksum)
        return chunk
