"""A delimited file's first rows, as each likely separator cuts them, and the style of quotes that they show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uniques.errors import DataError
from uniques.formats.delimited.quotes import BACKSLASH, BODIES, DOUBLE, NONE, Dialect, is_well_formed
from uniques.formats.delimited.rows import Rows
from uniques.formats.reading import Reading
from uniques.formats.stream import HEAD_LINES, Start, refuse_mixed_line_ends

_SEPARATORS = "\t,;|\x01"
_USUALLY_QUOTED = ",;"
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

    @property
    def misfits(self) -> int:
        widths: list[int] = self.rows.widths[~self.rows.blank].tolist()
        return len(widths) - widths.count(self.usual_width)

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
        """Until the layout says how wide rows are, no record can be judged by that, so the style counts as named."""
        if self.quote:
            return Dialect(sep, self.quote)
        usual = Dialect(sep, DOUBLE if sep in _USUALLY_QUOTED else NONE)
        if b'"' not in self.data or (usual.quote == DOUBLE and b'\\"' not in self.data):
            return usual
        styles = (style for style in (DOUBLE, BACKSLASH) if is_well_formed(self.data, sep, style, self.whole_file))
        if (style := next(styles, None)) is None:
            return replace(usual, prefers_plain=True)
        quoted = Dialect(sep, style)
        return quoted if usual.quote == DOUBLE or _shows_quoting(self._sample(quoted), self._sample(usual)) else usual


def _shows_quoting(quoted: Sample, plain: Sample) -> bool:
    """Whether quotes enclose fields: the rows are more even so, or a whole row or column is quoted, or a quote is."""
    if quoted.misfits != plain.misfits:
        return quoted.misfits < plain.misfits
    texts = [quoted.text(place) for place in range(len(quoted.filled))]
    is_double = quoted.rows.dialect.quote == DOUBLE
    if is_double and any(re.search(rf'[^"{re.escape(plain.sep)}]""', text) for text in texts):
        return True
    field = re.compile(b'"' + BODIES[quoted.rows.dialect.quote] + b'"')
    bare = (field.sub(b'"', text.encode(errors="surrogateescape")).split(plain.sep.encode()) for text in texts)
    table = [[cell.startswith(b'"') for cell in row] for row in bare if len(row) == quoted.usual_width]
    if table and len(table[0]) > 1 and all(table[0]):
        return True
    return len(table) > 1 and any(map(all, zip(*table, strict=True)))
