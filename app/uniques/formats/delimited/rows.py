"""Cuts a block of delimited text into rows and cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from uniques.formats.delimited.quotes import find_quoting, unquote, unquote_one
from uniques.formats.delimited.separators import find_separators
from uniques.formats.lines import LF, Blanks, line_bounds
from uniques.values.arrays import Ints, places, slices

QUOTING_SEPARATORS = ",;"


@cache
def _blanks(sep: str) -> Blanks:
    return Blanks(sep + ('"' if sep in QUOTING_SEPARATORS else ""))


class Rows:
    def __init__(self, data: bytes, sep: str, last: bool) -> None:
        self.data, self.sep = data, sep
        buffer = np.frombuffer(data, np.uint8)
        is_line_end, is_separator = buffer == LF, buffer == ord(sep)
        self.quoted = sep in QUOTING_SEPARATORS and b'"' in data
        self.open_quote: int | None = None
        if self.quoted:
            quoting = find_quoting(data, ord(sep))
            is_line_end &= ~quoting.inside
            is_separator &= ~quoting.inside
            self.open_quote = quoting.runaway if quoting.runaway is not None else quoting.unclosed if last else None
        self.starts, self.ends, self.consumed = line_bounds(data, places(is_line_end), last)
        self.blank = _blanks(sep).find(data, self.starts, self.ends) if data else self.starts > 0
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
        return list(map(unquote, cells) if self.quoted else cells)

    def cells(self, row: int) -> list[str]:
        """Every cell of one row. Bytes that do not decode are kept as surrogates."""
        if not self.quoted:
            return self.text(row).split(self.sep)
        cuts = (np.flatnonzero(self._is_separator[self.starts[row] : self.ends[row]]) + self.starts[row]).tolist()
        bounds = zip([self.starts[row], *(cut + 1 for cut in cuts)], [*cuts, self.ends[row]], strict=True)
        cells = (self.data[start:end] for start, end in bounds)
        return [unquote_one(cell).decode(errors="surrogateescape") for cell in cells]

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.ends[row]].decode(errors="surrogateescape")
