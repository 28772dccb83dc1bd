"""Cuts a block of delimited text into rows and cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from uniques.formats.delimited.quotes import NONE, Dialect, find_quoting
from uniques.formats.delimited.separators import find_separators
from uniques.formats.delimited.unquote import unquote, unquote_one
from uniques.formats.lines import LF, Blanks, line_bounds
from uniques.values.arrays import Flags, Ints, content, lengths, matches, places, slices

_blanks = cache(Blanks)


class Rows:
    def __init__(self, data: bytes, dialect: Dialect, last: bool) -> None:
        self.data, self.dialect, sep = data, dialect, dialect.sep
        buffer = np.frombuffer(data, np.uint8)
        is_line_end, is_separator = buffer == LF, buffer == ord(sep)
        quoting = find_quoting(data, dialect, last)
        self.quoted = quoting is not None
        self.open_quote: int | None = None
        if quoting and quoting.inside is not None:
            is_line_end &= ~quoting.inside
            is_separator &= ~quoting.inside
            self.open_quote = quoting.runaway if quoting.runaway is not None else quoting.unclosed if last else None
        self.starts, self.ends, self.consumed = line_bounds(data, places(is_line_end), last)
        blanks = _blanks(sep if dialect.quote == NONE else sep + '"')
        self.blank = blanks.find(data, self.starts, self.ends) if data else self.starts > 0
        self._is_separator, self._separators = is_separator, find_separators(is_separator, self.starts, self.ends)
        self.widths: Ints = self._separators.counts + 1
        self._narrowest, self._widest = int(self.widths.min(initial=len(data))), int(self.widths.max(initial=0))

    def columns(self, indexes: Sequence[int]) -> list[pa.Array]:
        """For each index, that cell of every row; empty where a row is too short."""
        wanted = sorted({edge for index in indexes for edge in (index - 1, index) if 0 <= edge < self._widest - 1})
        cuts = dict(zip(wanted, self._separators.nth(wanted), strict=True))

        def edges(index: int, past: int) -> Ints:
            if index not in cuts:
                return self.starts if index < 0 else self.ends
            found = cuts[index] + past if past else cuts[index]
            return found if self._narrowest > index + 1 else np.where(self.widths > index + 1, found, self.ends)

        cells = (slices(self.data, edges(index - 1, past=1), edges(index, past=0)) for index in indexes)
        return [unquote(column, self.dialect) if self.quoted else column for column in cells]

    def last_cell_is_blank(self, width: int) -> Flags:
        """For rows of this width; anything for the others."""
        cells = self.columns([width - 1])[0]
        return lengths(cells) == 0 if not len(content(cells)) else matches(cells, r"\A\s*\z")

    def cells(self, row: int) -> list[str]:
        """Every cell of one row. Bytes that do not decode are kept as surrogates."""
        if not self.quoted:
            return self.text(row).split(self.dialect.sep)
        cuts = (np.flatnonzero(self._is_separator[self.starts[row] : self.ends[row]]) + self.starts[row]).tolist()
        bounds = zip([self.starts[row], *(cut + 1 for cut in cuts)], [*cuts, self.ends[row]], strict=True)
        cells = (self.data[start:end] for start, end in bounds)
        return [unquote_one(cell, self.dialect).decode(errors="surrogateescape") for cell in cells]

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.ends[row]].decode(errors="surrogateescape")
