"""Finds the lines of text around a table that has no total: notes at the file's end, and a joined file's titles."""

import re
from difflib import SequenceMatcher

import numpy as np

from uniques.errors import DataError
from uniques.formats.delimited.layout import Layout
from uniques.formats.delimited.rows import Rows
from uniques.formats.delimited.totals import LABELLED, MAX_NOTES
from uniques.formats.records import NeedsWholeFile, Reason
from uniques.values.arrays import Bytes
from uniques.values.columns import fold

_RULE = re.compile(r"[-=*_]{5,}")
# How much of a title must be as in the first file's: `March orders` and `April orders` have 0.75.
_LIKENESS = 0.6


class Notes:
    """A row with one value may be a record. So it also takes a blank row, a rule or a like title to make it a note."""

    def __init__(self, layout: Layout) -> None:
        self.width = layout.min_width
        self.titles = [fold(title[0]) for title in layout.titles[: layout.header_place]]

    def mark(self, rows: Rows, reasons: Bytes, last: bool, after_gap: bool | None) -> int:
        """Returns how many rows are settled. `after_gap` tells of the row before these, if that is known."""
        headers = np.flatnonzero(reasons == Reason.HEADER).tolist() if reasons.any() else []
        for end in (*(row for row in headers if self._values(rows, row)[1:]), len(reasons)):
            loose = self._loose_above(rows, reasons, end)
            is_header = end < len(reasons)
            for place, row in enumerate(loose):
                text, is_gapped = self._first(rows, row), _follows_gap(reasons, row, after_gap)
                # A short row with several values is a damaged record, unless it stands under a rule.
                are_lone = not any(self._values(rows, below)[1:] for below in loose[place:])
                is_title = are_lone and self._is_like_a_title(text)
                if not (_RULE.fullmatch(text) or is_title or (are_lone and is_gapped)):
                    continue
                if not (is_header or last):
                    return row
                if _RULE.fullmatch(text) or (is_header and is_title) or (is_gapped and LABELLED.search(text)):
                    reasons[loose[place:]] = Reason.HEADER
                    break
                if is_header:
                    raise DataError(
                        f"{rows.text(row)[:80]!r} may be a record, or the title of the table below it. "
                        "Remove it; if it is a record, remove the blank row above it."
                    )
        return len(reasons)

    def _loose_above(self, rows: Rows, reasons: Bytes, end: int) -> list[int]:
        start = end
        while start > max(0, end - MAX_NOTES) and self._is_loose(rows, reasons, start - 1):
            start -= 1
        return [row for row in range(start, end) if reasons[row] == Reason.KEPT]

    def _is_like_a_title(self, text: str) -> bool:
        return any(SequenceMatcher(None, text[:200], title[:200]).ratio() > _LIKENESS for title in self.titles)

    def _is_loose(self, rows: Rows, reasons: Bytes, row: int) -> bool:
        """Whether it is blank, too short for a record, or has a value in its first cell alone."""
        if reasons[row] != Reason.KEPT:
            return bool(reasons[row] == Reason.BLANK)
        return bool(rows.widths[row] < self.width or self._values(rows, row) == [self._first(rows, row)])

    def _values(self, rows: Rows, row: int) -> list[str]:
        """A value in merged cells stands in each of them."""
        return list(dict.fromkeys(filter(None, map(fold, rows.cells(row)))))

    def _first(self, rows: Rows, row: int) -> str:
        return fold(rows.cells(row)[0])


def _follows_gap(reasons: Bytes, row: int, after_gap: bool | None) -> bool:
    if row:
        return reasons[row - 1] in (Reason.BLANK, Reason.TOTAL_ROW)
    if after_gap is None:
        raise NeedsWholeFile
    return after_gap
