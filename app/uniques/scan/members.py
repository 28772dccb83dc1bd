"""Opens one split: unpacks it, decodes it and picks its parser."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from uniques.errors import UniquesError
from uniques.formats.catalog import Reading, format_of, open_parser
from uniques.formats.parquet import MAGIC, ParquetReader
from uniques.formats.records import Records, Shape
from uniques.formats.stream import (
    Blocks,
    as_utf8,
    ends_lines_with_cr,
    read_head,
    refuse_binary,
    splits_at_line_feeds,
    with_line_feeds,
)
from uniques.formats.unpack import Member, chunks_of, packing, seekable
from uniques.scan.splits import Cuttable, Split


@dataclass(frozen=True)
class Opened:
    shape: Shape
    blocks: Blocks | Iterator[Records]

    @property
    def ended_at_boundary(self) -> bool:
        return not isinstance(self.blocks, Blocks) or self.blocks.ended_at_boundary


def open_part(split: Split, stream: IO[bytes], reading: Reading, columns: Sequence[str], whole_records: bool) -> Opened:
    """A part of a file that `inspect_file` found cuttable."""
    if split.parser is None:
        reader = ParquetReader(stream, columns)
        return Opened(reader.shape, reader.read(split.start, None if split.ends_file else split.end, whole_records))
    parser = copy.deepcopy(split.parser)
    if split.start:
        parser.resume()
    return Opened(parser.shape, Blocks(as_utf8(chunks_of(stream), reading.encoding), parser, split.ends_file))


def open_member(
    path: str, member: Member, reading: Reading, columns: Sequence[str], whole_records: bool, stack: ExitStack
) -> Opened:
    """A whole file, or one member of an archive."""
    name, start = member.name or path, next(member.chunks, b"")
    if not start:
        return Opened(Shape(""), iter(()))
    chunks = chain([start], member.chunks)
    if _is_parquet(name, start, reading):
        reader = ParquetReader(stack.enter_context(seekable(chunks, member.source)), columns)
        return Opened(reader.shape, reader.read(0, None, whole_records))
    head, whole_file, text = read_head(as_utf8(chunks, reading.encoding))
    refuse_binary(head, reading.encoding)
    if ends_lines_with_cr(head):
        head, whole_file, text = read_head(with_line_feeds(text))
    parser = open_parser(name, head, whole_file, reading, columns)
    return Opened(parser.shape, Blocks(text, parser))


def inspect_file(path: str, stream: IO[bytes], reading: Reading, columns: Sequence[str]) -> Cuttable | None:
    """Whether a file can be read in parts. One that is at fault is left whole, for its task to report."""
    start = stream.read(1 << 16)
    if packing(start) or not splits_at_line_feeds(reading.encoding):
        return None
    if _is_parquet(path, start, reading):
        return Cuttable(None)
    try:
        head, whole_file, _ = read_head(as_utf8(chain([start], chunks_of(stream)), reading.encoding))
        refuse_binary(head, reading.encoding)
        return Cuttable(open_parser(path, head, whole_file, reading, columns)) if b"\n" in head else None
    except UniquesError:
        return None


def record_type(path: str, member: Member, reading: Reading) -> Any:
    """The fields of a Parquet file's rows, or None for text."""
    start = next(member.chunks, b"")
    if not start or not _is_parquet(member.name or path, start, reading):
        return None
    with seekable(chain([start], member.chunks), member.source) as stream:
        return ParquetReader(stream, ()).record_type


def _is_parquet(name: str, start: bytes, reading: Reading) -> bool:
    format_name = format_of(name, reading)
    return format_name == "parquet" or (format_name is None and start.startswith(MAGIC))
