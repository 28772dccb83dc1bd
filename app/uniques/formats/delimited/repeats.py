"""Finds headers below the first: a repeat is skipped, and the header of another table fails the run."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.delimited.fixed import Fixed
from uniques.formats.delimited.head import NUMBER_OR_DATE
from uniques.formats.delimited.layout import Layout
from uniques.formats.delimited.rows import Rows
from uniques.formats.lines import looked_up
from uniques.formats.records import NeedsWholeFile, Reason
from uniques.values.arrays import Bytes, Flags, content, content_starts, flags, from_flags, from_texts, lengths, matches
from uniques.values.columns import fold

# What psql, sqlcmd, SQL*Plus, MySQL and Hive print under a result.
_FOOTER = (
    r"\A\s*(?:\([\d,]+ (?:rows?|rows? affected|row\(s\) affected|行记录|行受影响)\)"
    r"|(?:[\d,]+|no) rows? (?:selected|in set)\.?(?: \([\d.]+ \w+\))?"
    r"|Time taken: [\d.]+ seconds, Fetched:? \d+ row\(s\)"
    r"|(?:Completion time|完成时间): [-\d]+T[-+\d:.]+)\s*\z"
)
_FOOTER_ENDS = np.isin(np.arange(256), list(b").d \r"))
_FOOTER_STARTS = np.isin(np.arange(256), [ord("C"), "完".encode()[0]])
# What people write in a column of numbers where they have none.
_NO_NUMBER = re.compile(r"\W*|\\n|n/?a|nan|null|none|nil|unknown|tbd|无|未知|暂无")
_UNDECODED = re.compile("[\udc80-\udcff]")
# How many titles may stand between a gap and a second table's header.
_MAX_TITLES = 3


def footers(rows: Rows) -> Flags:
    """The rows in which a query tool says how many it printed. In a table of one column they would pass for ids."""
    found = np.zeros(len(rows), bool)
    if b" " in rows.data:
        may_be = _FOOTER_ENDS[rows.buffer[rows.ends - 1]] | looked_up(rows.initials, _FOOTER_STARTS)
        likely = np.flatnonzero((rows.widths == 1) & may_be)
        found[likely] = matches(rows.whole(likely).view(pa.string()), _FOOTER)
    return found


class Repeats:
    """Files that were joined bring their titles and headers with them."""

    def __init__(self, layout: Layout, fixed: Fixed | None) -> None:
        self.layout, self.fixed = layout, fixed
        # The column by which a repeated header shows.
        self.index = layout.indexes[0] if layout.indexes else max(0, layout.min_width - 1)
        self.titles = {tuple(map(fold, title)) for title in layout.titles}
        # A later file may have a header although the first had none. It shows by the first wanted column's name.
        self.own_names = fixed.names_of(self.index) if fixed and not layout.names else []
        self.title_cells = (*self.own_names, *chain(*layout.titles))

    def mark(self, rows: Rows, values: Sequence[pa.Array], reasons: Bytes, misfit: Flags) -> None:
        if not self.title_cells:
            return
        suspects = self._like_a_title((values or rows.columns([self.index]))[0])
        if misfit.any():
            suspects |= misfit & np.isin(rows.widths, [len(title) for title in self.titles])
        if len(self.titles) > 1:
            # A padded title fills only the first cell, and a row of a stacked header may leave that blank.
            suspects |= rows.initials == ord(rows.dialect.sep) if any(not title[0] for title in self.titles) else False
            suspects |= self._like_a_title(rows.columns([0])[0]) if self.index else False
        found = np.flatnonzero(suspects)
        for row in found[reasons[found] == Reason.KEPT].tolist():
            cells = tuple(map(fold, rows.cells(row)))
            if cells in self.titles or self._is_late_header(cells):
                reasons[row] = Reason.HEADER
            elif len((names := set(map(fold, self.layout.names)) - {""}).intersection(cells)) > max(1, len(names) / 2):
                raise DataError(
                    f"a second header has other columns or another order: {rows.text(row)[:80]!r}. Split it there."
                )

    def _like_a_title(self, cells: pa.Array) -> Flags:
        spellings, initials, finals = _spellings(self.title_cells)
        if not len(text := content(cells)):
            return np.zeros(len(cells), bool)
        starts = content_starts(cells)
        likely: Flags = looked_up(text.take(starts, mode="clip"), initials).copy()
        if likely.any():
            likely &= looked_up(text.take(starts + lengths(cells) - 1, mode="clip"), finals)
        if not likely.any():
            return likely
        lowered = pc.ascii_lower(pc.ascii_trim_whitespace(cells.filter(from_flags(likely)).view(pa.string())))
        likely[likely] = flags(pc.is_in(lowered, spellings))
        return likely

    def _is_late_header(self, cells: tuple[str, ...]) -> bool:
        named = set(cells[self.index :][:1]) & set(self.own_names)
        return bool(self.fixed and named and not self.fixed.looks_like_data(cells))


@lru_cache(maxsize=8)
def _spellings(cells: tuple[str, ...]) -> tuple[pa.Array, Flags, Flags]:
    """The cells in every letter case, with ASCII lowered; and tables of the bytes that they start and end with."""
    trimmed = {cell.strip() for cell in cells if not _UNDECODED.search(cell)} - {""}
    forms = {form.encode().lower() for cell in trimmed for form in (cell, cell.lower(), cell.upper(), cell.title())}
    initials, finals = (bytes(form[end] for form in forms) + b" \t\r" for end in (0, -1))
    tables = (np.isin(np.arange(256), list({*found, *found.upper()})) for found in (initials, finals))
    return from_texts([form.decode() for form in forms]), next(tables), next(tables)


class SecondTables:
    """Below a blank row or a total, a row of words may head another table, whose rows would pass for records."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        # Whether the row before the next block is blank or a total. None in the middle of a file, where it is unknown.
        self.after_gap: bool | None = False

    def check(self, rows: Rows, reasons: Bytes, misfit: Flags, last: bool) -> int:
        """Returns how many of the rows that have `reasons` are settled. The others wait for the rows below them."""
        if not len(reasons):
            return 0
        if self.after_gap is False and not reasons.any():
            return len(reasons)
        is_gap = (reasons == Reason.BLANK) | (reasons == Reason.TOTAL_ROW)
        firsts = np.flatnonzero(np.append(self.after_gap is not False, is_gap[:-1]) & (reasons == Reason.KEPT))
        sep = rf"\x{ord(rows.dialect.sep):02x}"
        has_number = rf'(?:\A|{sep})[ "]*[-+\d.:/ ]*\d[ "]*(?:{sep}|\z)'
        for first in firsts[~matches(rows.whole(firsts), has_number)].tolist() if len(firsts) else ():
            header, below = self._header_and_row(rows, reasons, first)
            if below is None and header is not None and not last:
                if first or self.after_gap is not None:
                    self.after_gap = True
                return int(first)
            if header is None or below is None or misfit[below] or not self._is_header(rows, header, below):
                continue
            if first == 0 and self.after_gap is None:
                raise NeedsWholeFile
            raise DataError(
                f"a second table starts with the header {rows.text(header)[:80]!r}. Remove it or save it apart; "
                "if that row is a record, remove the blank row above it."
            )
        self.after_gap = bool(is_gap[-1])
        return len(reasons)

    def _header_and_row(self, rows: Rows, reasons: Bytes, first: int) -> tuple[int | None, int | None]:
        """Past any titles, the row that could be a header, and the row below it unless the block ends before that."""
        for row in range(first, min(first + _MAX_TITLES + 1, len(reasons))):
            if reasons[row] not in (Reason.KEPT, Reason.BLANK):
                return None, None
            if len(set(map(fold, rows.cells(row))) - {""}) > 1:
                if row + 1 == len(reasons):
                    return row, None
                return (row, row + 1) if reasons[row + 1] == Reason.KEPT else (None, None)
        return (first if first + _MAX_TITLES >= len(reasons) else None), None

    def _is_header(self, rows: Rows, header: int, below: int) -> bool:
        """Whether it is all words, and it or the row below it does not fit the columns of the first table."""
        names, values, layout = list(map(fold, rows.cells(header))), rows.cells(below), self.layout
        if any(map(NUMBER_OR_DATE.fullmatch, names)):
            return False
        words = {
            index for index, name in enumerate(names) if not (_NO_NUMBER.fullmatch(name) or re.search(r"\d", name))
        }
        numbers = {index for index, value in enumerate(values) if NUMBER_OR_DATE.fullmatch(value.strip())}
        shares_a_name = bool({names[index] for index in words} & set(map(fold, layout.names)))
        return shares_a_name or bool(words & (layout.with_digits | (numbers & layout.without_digits)))
