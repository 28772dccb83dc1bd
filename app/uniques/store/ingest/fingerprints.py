"""What is worked out from the bytes of one file. Each function answers for every member, in the archive's order."""

import zlib
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from hashlib import sha256
from itertools import chain, islice
from typing import IO

import numpy as np

from uniques.formats.opening import open_member
from uniques.formats.reading import Reading
from uniques.formats.records import Reason
from uniques.formats.registry import FORMATS
from uniques.packing.unpack import Member, Unpacker
from uniques.read.files.partitions import folders_of
from uniques.values.columns import fold

HEAD_RECORDS, HEAD_DIGITS = 100, 8
# So many lines at each end of a file are remembered by their checksums, if they lie within so many bytes of it.
_END_LINES, _END_BYTES = 8, 1 << 16


def digests(reading: Reading, _path: str, stream: IO[bytes]) -> list[tuple[str | None, str, int, bool, str]]:
    """Name, SHA-256 and size of the unpacked content, whether a line feed ends it, and its `line_marks`.

    Each named sheet of a workbook is a content of its own.
    """
    found = []
    for member in Unpacker(reading.member).members(stream):
        name, digest, size, start, end = member.name, sha256(), 0, b"", b""
        for chunk in member.chunks:
            digest.update(chunk)
            size, start, end = size + len(chunk), start or chunk, (end + chunk[-_END_BYTES:])[-_END_BYTES:]
        if reading.sheet and FORMATS["workbook"].is_signed(start):
            digest.update(fold(reading.sheet).encode())
            name = "!".join(filter(None, (name, reading.sheet)))
        found.append((name, digest.hexdigest(), size, end.endswith(b"\n"), line_marks(start[:_END_BYTES], end)))
    return found


def line_marks(start: bytes, end: bytes) -> str:
    """The checksums of a text's first and last lines, the very first one first. None if its records are not lines."""
    if b"\0" in start or start.lstrip(BOM_UTF8 + b" \r\n").startswith(b"["):
        return ""
    firsts, lasts = (text.removeprefix(BOM_UTF8).splitlines() for text in (start, end))
    if len(end) == _END_BYTES:
        # These may be cut.
        firsts, lasts = firsts[:-1], lasts[1:]
    lines = dict.fromkeys((*_first_few(firsts), *reversed(_first_few(lasts[::-1]))))
    return "".join(f"{zlib.crc32(line):08x}" for line in lines)


def marked_lines(pattern: str | None, order: int, marks: Collection[str], _path: str, stream: IO[bytes]) -> list[str]:
    """Those of other files' `line_marks` that are of lines of this member."""
    missing, rest = {int(mark, 16) for mark in marks}, b""
    for _, member in _wanted(pattern, [order], stream):
        for chunk in chain(member.chunks, [b"\n"]):
            whole, _, rest = (rest + chunk).rpartition(b"\n")
            missing.difference_update(map(zlib.crc32, whole.removeprefix(BOM_UTF8).splitlines()))
    return [mark for mark in marks if int(mark, 16) not in missing]


def prefixes(
    pattern: str | None, sizes: Mapping[str, Mapping[int, Collection[int]]], path: str, stream: IO[bytes]
) -> dict[int, list[str]]:
    """The digests of each wanted member's first so many bytes."""
    found: dict[int, list[str]] = {}
    for order, member in _wanted(pattern, sizes[path], stream):
        digest, done, rest, found[order] = sha256(), 0, b"", []
        for size in sorted(sizes[path][order]):
            while done < size and (rest := rest or next(member.chunks, b"")):
                taken, rest = rest[: size - done], rest[size - done :]
                digest.update(taken)
                done += len(taken)
            found[order].append(digest.hexdigest())
    return found


def heads(
    reading: Reading, columns: Sequence[str], orders: Mapping[str, Collection[int]], path: str, stream: IO[bytes]
) -> dict[int, str]:
    found, folders = {}, folders_of(path)
    own = [column for column in columns if fold(column) not in folders]
    for order, member in _wanted(reading.member, orders[path], stream):
        with ExitStack() as stack:
            found[order] = head(_data_records(path, member, reading, own, stack))
    return found


def head(records: Iterator[bytes]) -> str:
    """A running hash, cut short after each of the first records. Files that start alike have heads that do."""
    digest, marks = sha256(), []
    for record in islice(records, HEAD_RECORDS):
        digest.update(record + b"\n")
        marks.append(digest.hexdigest()[:HEAD_DIGITS])
    return "".join(marks)


def _first_few(lines: Sequence[bytes]) -> list[bytes]:
    """Different ones, since equal lines tell no more than one."""
    return list(islice(dict.fromkeys(filter(None, lines)), _END_LINES))


def _data_records(
    path: str, member: Member, reading: Reading, columns: Sequence[str], stack: ExitStack
) -> Iterator[bytes]:
    for records in open_member(path, member, reading, columns, True, stack).blocks:
        is_data = ~np.isin(records.reasons, (Reason.BLANK, Reason.HEADER))
        if is_data.any():
            yield from records.shown(np.flatnonzero(is_data)[:HEAD_RECORDS])


def _wanted(pattern: str | None, orders: Collection[int], stream: IO[bytes]) -> Iterator[tuple[int, Member]]:
    last = max(orders)
    for order, member in enumerate(Unpacker(pattern).members(stream)):
        if order in orders:
            yield order, member
        if order == last:
            return
