"""Feeds a stream of text to a parser, block by block, as UTF-8 with line feeds."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from uniques.errors import DataError
from uniques.formats.records import MAX_RECORD_BYTES, Block, MixedLineEnds, NeedsWholeFile, Parser, RecordTooLong
from uniques.packing.chunks import BLOCK_BYTES

# Enough for the most title rows that are allowed, a header and some records.
HEAD_LINES = 128
_HEAD_BYTES = 1 << 14
_MAX_HEAD_STEP = 24 << 20
_FILLED_LINE = re.compile(rb'^[ \t\r,;|"]*[^\s,;|"].*\n', re.MULTILINE)
_HTML = re.compile(
    rb"(?is)(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,3}<(?:!doctype html|html|head|meta|style|body|div|table)[\s>]"
    rb"|MIME-Version:.*text/html"
)

# Bytes that do not decode become 0xFF, which is not UTF-8 either: they matter only in a field that the job uses.
codecs.register_error("uniques", lambda error: ("\udcff", getattr(error, "end", 0)))


@dataclass(frozen=True)
class Start:
    """A text file's name and its first lines, as UTF-8. They tell how the rest is laid out."""

    name: str
    data: bytes
    whole_file: bool


def splits_at_line_feeds(encoding: str | None) -> bool:
    """Whether byte 0x0A always ends a line, and decoding can start after it."""
    name = codecs.lookup(encoding or "utf-8").name
    return bool(re.match(r"utf-8|gb|big5|cp(9|12|43|8[56])|euc|shift|iso8859|ascii|koi", name))


def as_utf8(chunks: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    if codecs.lookup(encoding or "utf-8").name == "utf-8":
        yield from chunks
        return
    try:
        for text in codecs.iterdecode(chunks, encoding or "utf-8", "uniques"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise DataError(f"it is not {encoding} ({error}). Check --encoding; utf-16-le needs no BOM.") from error


def read_head(chunks: Iterator[bytes]) -> tuple[bytes, bool, Iterator[bytes]]:
    """Enough of the start to hold titles, header and some rows; whether that is all; and the whole stream again.

    The head depends on the bytes alone, not on how they came in chunks.
    """
    taken, size, ended = b"", _HEAD_BYTES, False
    while True:
        more, have = [], len(taken)
        while have <= size and not ended:
            more.append(next(chunks, b""))
            have, ended = have + len(more[-1]), not more[-1]
        taken = b"".join([taken, *more])
        head, whole_file = taken[:size], len(taken) <= size
        if whole_file or _is_enough(head):
            return head, whole_file, chain([taken], chunks)
        size = size * 4 if size < BLOCK_BYTES else size + min(size, _MAX_HEAD_STEP)


def _is_enough(head: bytes) -> bool:
    whole_lines = head.rfind(b"\n") + 1
    filled = len(list(islice(_FILLED_LINE.finditer(head, 0, whole_lines), HEAD_LINES)))
    if len(head) < BLOCK_BYTES:
        return filled == HEAD_LINES
    # Only a long first line makes the head longer. XML may be all one line, of many records.
    if filled or 2 * whole_lines > len(head) or ends_lines_with_cr(head) or re.search(rb"<(?i:row)[\s/>]", head):
        return True
    if len(head) - whole_lines > MAX_RECORD_BYTES + len(b"\r"):
        raise RecordTooLong
    return False


def ends_lines_with_cr(head: bytes) -> bool:
    """Old Mac files, which Excel still offers, have no line feed at all."""
    return b"\n" not in head and b"\r" in head[:-1]


def with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if b"\n" in chunk:
            raise MixedLineEnds
        yield chunk.replace(b"\r", b"\n")


def refuse_mixed_line_ends(head: bytes) -> None:
    """One LF among many CRs would make a single record of all the lines before it."""
    if b"\r" in head[: max(0, head.find(b"\n"))].strip() and head.count(b"\r") > head.count(b"\n") + head.count(
        b"\r\n"
    ):
        raise MixedLineEnds


def refuse_binary(head: bytes, encoding: str | None) -> None:
    start = head[:4096]
    if re.match(rb"SEQ[\x04-\x06].org\.", start):
        raise DataError("it is a Hadoop SequenceFile, which cannot be read. Turn it into text with `hadoop fs -text`.")
    if start.startswith(bytes(512)):
        raise DataError("it starts with NUL bytes, as an empty tar or a log cut by copytruncate does. Remove them.")
    if re.fullmatch(rb"\0[0-7 ]{7}\0", start[99:108]):
        raise DataError("it is a tar archive whose first header is cut or damaged.")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or re.match(
        rb"(?:[^\0]\0){3}|(?:\0[^\0]){3}", start
    ):
        raise DataError(f"it is not {encoding or 'UTF-8'}, and looks like UTF-16. Give --encoding utf-16.")


def refuse_markup(head: bytes) -> None:
    """Many sites export a web page under the name of a workbook, because spreadsheets open that too."""
    start = head[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
    cure = "not a table of text or a workbook. Open it in a spreadsheet, and save it as .xlsx or CSV."
    if re.match(rb"<\?xml", start) and re.search(rb"<(?:\w+:)?Workbook\s", start):
        raise DataError(f"it is Excel's XML of 2003, {cure}")
    if _HTML.match(start):
        raise DataError(f"it is HTML, {cure}")


class Blocks:
    """The records in a stream. With `ends_file` false the stream is a part of a file, and ends with a line."""

    def __init__(self, chunks: Iterator[bytes], parser: Parser, ends_file: bool = True) -> None:
        self.chunks, self.parser, self.ends_file = chunks, parser, ends_file
        # Whether the next part may start where this one ended; known once the stream is read.
        self.ended_at_boundary = False

    def __iter__(self) -> Iterator[Block]:
        # The part then has not ended at a boundary, so the file is read again by one task.
        with suppress(NeedsWholeFile):
            yield from self._blocks()

    def _blocks(self) -> Iterator[Block]:
        rest: bytes = b""
        fresh: list[bytes] = []
        waiting = 0
        for chunk in self.chunks:
            # Parsing a chunk only when another follows saves a small file the cost of a second, empty block.
            # A long record waits until its bytes have doubled, so that it is not searched again for every chunk.
            if waiting > len(rest) or len(rest) + waiting > MAX_RECORD_BYTES:
                records, rest = self._parse(b"".join([rest, *fresh]), False)
                fresh, waiting = [], 0
                yield records
            fresh.append(chunk)
            waiting += len(chunk)
        records, rest = self._parse(b"".join([rest, *fresh]), self.ends_file)
        self.ended_at_boundary = self.ends_file or (not rest and self.parser.resumable())
        yield records

    def _parse(self, data: bytes, last: bool) -> tuple[Block, bytes]:
        records = self.parser.parse(data, last)
        rest = data[records.consumed :]
        if (
            len(data) > MAX_RECORD_BYTES
            and max(len(rest) - 1, (records.ends - records.starts).max(initial=0)) > MAX_RECORD_BYTES
        ):
            raise RecordTooLong
        return records, rest
