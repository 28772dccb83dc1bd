"""Opens a file, or a part of one: finds its format, decodes it, and gives its records block by block."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO

import pyarrow as pa

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.delimited.parser import DelimitedParser
from uniques.formats.format import Format
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Parser, Shape
from uniques.formats.registry import FORMATS, ending
from uniques.formats.stream import (
    Blocks,
    Start,
    as_utf8,
    ends_lines_with_cr,
    read_head,
    refuse_binary,
    refuse_markup,
    splits_at_line_feeds,
    with_line_feeds,
)
from uniques.packing.chunks import chunks_of, seekable
from uniques.packing.unpack import Member, packing, refuse_cut_signature
from uniques.values.columns import is_position

_SHOWING_BYTES = 4096


@dataclass(frozen=True)
class Opened:
    shape: Shape
    blocks: Blocks | Iterator[Block]

    @property
    def ended_at_boundary(self) -> bool:
        return not isinstance(self.blocks, Blocks) or self.blocks.ended_at_boundary


@dataclass(frozen=True)
class Cuttable:
    """A file that can be read in parts: text, with the parser that its start calls for, or else by its format."""

    parser: Parser | None = None
    format: Format | None = None


def open_member(
    path: str, member: Member, reading: Reading, columns: Sequence[str], whole_records: bool, stack: ExitStack
) -> Opened:
    """A whole file, or one member of an archive."""
    name, first = member.name or path, next(member.chunks, b"")
    if not first:
        refuse_cut_signature(name, first)
        return Opened(Shape(""), iter(()))
    chunks, found = chain([first], member.chunks), _format_of(name, first, reading)
    if found and found.turns_into:
        parser, text = found.open(replace(member, chunks=chunks), reading, columns)
        return Opened(parser.shape, Blocks(text, parser))
    if found and found.is_typed:
        reader = found.open(stack.enter_context(seekable(chunks, member.source)), reading, columns)
        return Opened(reader.shape, reader.read(0, None, whole_records))
    if splits_at_line_feeds(reading.encoding):
        refuse_cut_signature(name, first)
    head, whole_file, text = read_head(as_utf8(chunks, reading.encoding))
    if ends_lines_with_cr(head):
        head, whole_file, text = read_head(with_line_feeds(text))
    parser = _parser(found, Start(name, head, whole_file), reading, columns)
    return Opened(parser.shape, Blocks(text, parser))


def inspect_file(path: str, stream: IO[bytes], reading: Reading, columns: Sequence[str]) -> Cuttable | None:
    """Whether a file can be read in parts. One that is at fault is left whole, for its task to report."""
    first = stream.read(1 << 16)
    if packing(first) or not splits_at_line_feeds(reading.encoding):
        return None
    found = _format_of(path, first, reading)
    if found and (found.turns_into or found.is_typed):
        return Cuttable(format=found) if found.is_typed else None
    try:
        head, whole_file, _ = read_head(as_utf8(chain([first], chunks_of(stream)), reading.encoding))
        return Cuttable(_parser(found, Start(path, head, whole_file), reading, columns)) if b"\n" in head else None
    except UniquesError:
        return None


def open_part(
    cuttable: Cuttable,
    stream: IO[bytes],
    start: int,
    end: int | None,
    reading: Reading,
    columns: Sequence[str],
    whole_records: bool,
) -> Opened:
    """The records that start in `start:end` of a file. For text, the stream holds just those lines."""
    if cuttable.parser is None:
        assert cuttable.format
        reader = cuttable.format.open(stream, reading, columns)
        return Opened(reader.shape, reader.read(start, end, whole_records))
    parser = copy.deepcopy(cuttable.parser)
    if isinstance(parser, DelimitedParser):
        parser.amend(reading)
    if start:
        parser.resume()
    return Opened(parser.shape, Blocks(as_utf8(chunks_of(stream), reading.encoding), parser, end is None))


def record_type(path: str, member: Member, reading: Reading) -> pa.DataType | None:
    """The fields of a typed file's rows, or None for text."""
    first = next(member.chunks, b"")
    found = _format_of(member.name or path, first, reading)
    if not (first and found and found.is_typed):
        return None
    with seekable(chain([first], member.chunks), member.source) as stream:
        return found.open(stream, reading, ()).record_type


def _format_of(name: str, first: bytes, reading: Reading) -> Format | None:
    """A workbook or a JSON array shows by its content, and stands in for the text that was expected."""
    found = _expected_format(name, first, reading)
    text = first[:_SHOWING_BYTES].decode(reading.encoding or "utf-8", "ignore").encode(errors="ignore")
    for each in FORMATS.values():
        may_stand_in = each.turns_into and (found is None or found is FORMATS[each.turns_into])
        if (each.turns_into and each.is_signed(first)) or (may_stand_in and each.fits(Start(name, text, False))):
            return each
    return found


def _expected_format(name: str, first: bytes, reading: Reading) -> Format | None:
    """As the user says, else by the file's ending, else by its first bytes."""
    if reading.result and reading.format in (None, "delimited"):
        return FORMATS["result"]
    if reading.format:
        return FORMATS[reading.format]
    if reading.log_format:
        return FORMATS["access-log"]
    by_ending = (found for found in FORMATS.values() if ending(name) in found.endings)
    by_signature = (found for found in FORMATS.values() if found.is_signed(first))
    return next(chain(by_ending, by_signature), FORMATS["delimited"] if reading.sep else None)


def _parser(found: Format | None, start: Start, reading: Reading, columns: Sequence[str]) -> Parser:
    refuse_binary(start.data, reading.encoding)
    if found in (None, FORMATS["delimited"], FORMATS["workbook"]) or ending(start.name) in ("xls", "xlsx"):
        refuse_markup(start.data)
    for name, each in FORMATS.items():
        if each.is_typed and each.is_signed(start.data):
            raise DataError(f"it is {name.capitalize()}, not text. Give --format {name}, to a job that reads columns.")
    found = found or next((each for each in FORMATS.values() if not each.turns_into and each.fits(start)), None)
    parser: Parser = found.open(start, reading, columns) if found else _if_it_has_a_header(start, reading, columns)
    return parser


def _if_it_has_a_header(start: Start, reading: Reading, columns: Sequence[str]) -> Parser:
    """A header that holds the named columns proves a file to be delimited, whatever its ending."""
    cure = f"Its ending names no format; give --format, one of: {', '.join(FORMATS)}; or for a web log, --log-format."
    if columns and all(map(is_position, columns)):
        raise UsageError(cure)
    try:
        return _parser(FORMATS["delimited"], start, reading, columns)
    except UsageError as error:
        raise error.saying(f"{str(error).partition(' With no header')[0][:400]} {cure}") from None
