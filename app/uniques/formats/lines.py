"""Lines of text: the `lines` format, and the base of every format with one record a line."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from uniques.formats.reading import Reading
from uniques.formats.records import Block, Reason, Shape, Stateless
from uniques.formats.stream import Start
from uniques.values.arrays import Bytes, Flags, Ints, flags, matches, places, slices
from uniques.values.columns import find_column
from uniques.values.rules import WHITE_SPACE

BOM = b"\xef\xbb\xbf"
LF, CR = ord("\n"), ord("\r")


def line_bounds(data: bytes, line_feeds: Ints, last: bool) -> tuple[Ints, Ints, int]:
    """Where each whole line starts and ends, less line end and BOM, and how many bytes they take."""
    consumed = int(line_feeds[-1]) + 1 if len(line_feeds) else 0
    ends = line_feeds
    if last and consumed < len(data):
        ends, consumed = np.append(ends, len(data)), len(data)
    if not len(ends):
        return ends, ends, 0
    buffer = np.frombuffer(data, np.uint8)
    starts = np.empty_like(ends)
    starts[0] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    if b"\r" in data:
        ends = ends - ((ends > starts) & (buffer[ends - 1] == CR))
    # Joined files have a BOM at the start of each.
    if BOM[0] in data:
        marked = np.flatnonzero(buffer[starts] == BOM[0])
        for step in (1, 2):
            marked = marked[buffer.take(starts[marked] + step, mode="clip") == BOM[step]]
        starts[marked] += len(BOM)
    return starts, ends, consumed


def looked_up(codes: Bytes, table: Flags) -> Flags:
    """`table[codes]`, without the cost of making each byte an index."""
    return np.frombuffer(codes.tobytes().translate(table.tobytes()), bool)


def _any_of(characters: str) -> str:
    return "(?:" + "|".join("".join(rf"\x{byte:02x}" for byte in one.encode()) for one in characters) + ")"


class Blanks:
    """Finds rows that hold nothing but white space. `characters` is the separator, then the quote if there is one."""

    def __init__(self, characters: str = "") -> None:
        encoded = [character.encode() for character in WHITE_SPACE + characters]
        self.first, self.last = np.zeros(256, bool), np.zeros(256, bool)
        self.first[[code[0] for code in encoded]] = True
        self.last[[code[-1] for code in encoded]] = True
        self.has_quotes = '"' in characters
        space, sep = _any_of(WHITE_SPACE) + "*", _any_of(characters[:1])
        cell = f'(?: *"{space}")?{space}' if self.has_quotes else space
        self.pattern = rf"\A{cell}(?:{sep}{cell})*\z"

    def find(self, data: bytes, starts: Ints, ends: Ints, initials: Bytes | None = None) -> Flags:
        """`initials` are the rows' first bytes, if the caller has them."""
        buffer: Bytes = np.frombuffer(data, np.uint8)
        blank: Flags = starts == ends
        initials = buffer.take(starts, mode="clip") if initials is None else initials
        may_be_blank = looked_up(initials, self.first)
        if self.has_quotes and (are_quoted := initials == ord('"')).any():
            # In a file that is all in quotes, every row starts and ends as a blank one may.
            may_be_blank = looked_up(buffer.take(starts + are_quoted, mode="clip"), self.first)
        likely = may_be_blank.nonzero()[0]
        likely = likely[self.last[buffer[ends[likely] - 1]]]
        if len(likely):
            blank[likely] = matches(slices(data, starts[likely], ends[likely]), self.pattern)
        return blank


_BLANK_LINES = Blanks()


def split_lines(data: bytes, last: bool) -> Block:
    """One record a line, with the blank ones marked and no values yet."""
    starts, ends, consumed = line_bounds(data, places(np.frombuffer(data, np.uint8) == LF), last)
    records = Block(data, consumed, starts, ends, [], np.zeros(len(starts), np.uint8), one_a_line=True)
    records.mark(_BLANK_LINES.find(data, starts, ends), Reason.BLANK)
    return records


class LinesParser(Stateless):
    """Each line is a record, and its only column. With a header, that is the first line that is not blank."""

    def __init__(self, head: bytes, whole_file: bool, wanted: int, header: bool) -> None:
        self.wanted, self.shape = wanted, Shape("lines", columns=["line"])
        self.header = b""
        if header:
            lines = split_lines(head, whole_file)
            self.header = b"".join(lines.shown(np.flatnonzero(lines.reasons == Reason.KEPT)[:1]))
            self.shape.header = self.header.decode(errors="surrogateescape")

    def parse(self, data: bytes, last: bool) -> Block:
        records = split_lines(data, last)
        lines = records.whole()
        records.values = [lines] * self.wanted
        if self.header:
            records.mark(
                flags(pc.equal(lines, slices(self.header, np.array([0]), np.array([len(self.header)]))[0])),
                Reason.HEADER,
            )
        return records


def open_lines(start: Start, reading: Reading, columns: Sequence[str]) -> LinesParser:
    wanted = [find_column(column, ["line"]) for column in columns]
    return LinesParser(start.data, start.whole_file, len(wanted), reading.header)
