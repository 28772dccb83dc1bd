"""A delimited file's first rows, as each likely separator cuts them, and the style of quotes that they show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uniques.errors import DataError
from uniques.formats.delimited.quotes import Dialect
from uniques.formats.delimited.rows import Rows
from uniques.formats.delimited.signs import LOG, USUALLY_QUOTED, Witness
from uniques.formats.delimited.styles import guess
from uniques.formats.lines import BOM
from uniques.formats.reading import Reading
from uniques.formats.stream import HEAD_LINES, Start, refuse_mixed_line_ends

_SEPARATORS = "\t,;|\x01"
NUMBER_OR_DATE = re.compile(r"[-+\d.,:/ ]*\d")
# The line that tells Excel a file's separator. Saved again, it is padded like any other row.
_SEP_LINE = re.compile(rb'(?i)(?:\xef\xbb\xbf)?\s*"?sep=(\\t|[^"\r\n][\x80-\xbf]*)"?(?:\1|[ \t,;])*\r*\n')


def most_usual(widths: Sequence[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def lone_cells_above(counts: Sequence[int]) -> int:
    """How many first rows of one cell each stand above a wider table. In a short export they outnumber its rows."""
    above = next((place for place, count in enumerate(counts) if count > 1), 0)
    wide = [count for count in counts[above:] if count > 1]
    is_table = len(wide) > 1 and 2 * len(wide) > len(counts) - above
    # A few rows with one separator each may as well be the end of a table of one column.
    return above if is_table and (sum(wide) > above or most_usual(wide) > 2) else 0


@dataclass(frozen=True)
class Sample:
    """A file's first rows that are not blank, as one dialect cuts them."""

    rows: Rows
    filled: list[int]

    @property
    def sep(self) -> str:
        return self.rows.dialect.sep

    @cached_property
    def widths(self) -> list[int]:
        found: list[int] = self.rows.widths[self.filled].tolist()
        return found

    @cached_property
    def table_widths(self) -> list[int]:
        return self.widths[lone_cells_above(self.widths) :]

    @property
    def usual_width(self) -> int:
        return most_usual(self.table_widths)

    def cells(self, place: int) -> list[str]:
        return self.rows.cells(self.filled[place])

    def text(self, place: int) -> str:
        return self.rows.text(self.filled[place])


@dataclass(frozen=True)
class Head:
    data: bytes
    whole_file: bool
    sep: str | None
    quote: str | None
    # For a file with a single column, where no separator shows.
    usual_sep: str
    has_sep_line: bool
    # The fixed formats are logs and dumps, in which visitors' own quotes stand as they were typed.
    is_log: bool = False

    @classmethod
    def of(cls, start: Start, reading: Reading, usual_sep: str) -> "Head":
        refuse_mixed_line_ends(start.data)
        sep, sep_line = reading.sep, _SEP_LINE.match(start.data)
        if sep_line and not sep:
            sep = sep_line[1].decode(errors="replace").replace("\\t", "\t")
            if len(sep) > 1 or not sep.isascii():
                raise DataError(f"its sep= line names {sep!r}, but a separator must be one ASCII character.")
        return cls(start.data, start.whole_file, sep, reading.quote, usual_sep, bool(sep_line))

    def samples(self) -> Iterator[Sample]:
        present = [sep for sep in _SEPARATORS if sep.encode() in self.data]
        for sep in self.sep or dict.fromkeys([*present, self.usual_sep]):
            yield self._sample(self._dialect(sep))

    def _sample(self, dialect: Dialect) -> Sample:
        rows = Rows(self.data, dialect, self.whole_file)
        if rows.blank.all() and not self.whole_file:
            # The first row is longer than the head, or this separator makes it seem so.
            rows = Rows(self.data, dialect, True)
            if rows.blank.all():
                raise DataError(f"its first {len(self.data):,} bytes are blank rows. Remove them.")
        return Sample(rows, np.flatnonzero(~rows.blank)[:HEAD_LINES].tolist())

    def _dialect(self, sep: str) -> Dialect:
        """Unless the user named the style of quotes, it is a guess, which the whole file must bear out."""
        if self.quote:
            return Dialect(sep, self.quote)
        first_line = self.data[: self.data.find(b"\n") + 1].removeprefix(BOM).decode(errors="replace")
        kind = {USUALLY_QUOTED: int(is_usually_quoted(sep, first_line.strip("\r\n"))), LOG: int(self.is_log)}
        return Dialect(sep, guess(Witness(sep, None, kind), self.data, self.whole_file))


def is_usually_quoted(sep: str, header: str) -> bool:
    """CSV has quoted fields. With another separator, a header that is all in quotes shows that the file has them."""
    return sep in ",;" or bool(re.fullmatch(rf'"[^"]*"(?:{re.escape(sep)}"[^"]*")+', header))
