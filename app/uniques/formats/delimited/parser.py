"""Reads delimited rows by a known layout."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.delimited.fixed import FIXED, Fixed, fixed_layout
from uniques.formats.delimited.head import Head
from uniques.formats.delimited.layout import Layout, delimited_layout
from uniques.formats.delimited.quotes import AmbiguousQuotes
from uniques.formats.delimited.rows import Rows
from uniques.formats.reading import Reading
from uniques.formats.records import MAX_RECORD_BYTES, Block, Reason, Shape
from uniques.formats.registry import ending
from uniques.formats.stream import Start
from uniques.values.arrays import Flags, flags, matches, may_hold, slices
from uniques.values.columns import fold

_TOTAL_LABEL = re.compile(r"(?:Total|TOTAL|Grand [Tt]otal|GRAND TOTAL|合计|总计)[sS]?[:：]?")
_AMOUNT = re.compile(r"[-+(]?[$€£¥]?[\d.,\s]*%?\)?")
# What psql, sqlcmd, SQL*Plus, MySQL and Hive print under a result.
_FOOTER = (
    r"\A\s*(?:\([\d,]+ (?:rows?|rows? affected|row\(s\) affected|行记录|行受影响)\)"
    r"|(?:[\d,]+|no) rows? (?:selected|in set)\.?(?: \([\d.]+ \w+\))?"
    r"|Time taken: [\d.]+ seconds, Fetched:? \d+ row\(s\))\s*\z"
)
_FOOTER_ENDS = np.isin(np.arange(256), list(b").d \r"))


class UnclosedQuote(DataError):
    def __init__(self, text: bytes) -> None:
        start = text[:60].decode(errors="replace")
        super().__init__(
            f"a quote is not closed, at {start!r}. The file is cut, or the quote needs doubling, "
            "or it is written in another style: give --quote double, backslash or none."
        )


class DelimitedParser:
    def __init__(self, format_name: str, layout: Layout, quote_is_named: bool, fixed: Fixed | None = None) -> None:
        self.layout, self.preamble, self.fixed = layout, layout.preamble, fixed
        self.dialect = replace(
            layout.dialect,
            named=quote_is_named,
            # The fixed formats are logs and dumps, in which visitors' own quotes stand as they were typed.
            prefers_plain=layout.dialect.prefers_plain or fixed is not None,
            usual_width=layout.usual_width,
            widths=range(layout.min_width, (layout.max_width or MAX_RECORD_BYTES) + 1),
        )
        columns = layout.names or list(fixed.columns if fixed else ())
        self.shape = Shape(format_name, self.dialect.sep, columns, header=layout.header, header_row=layout.header_row)
        # The column by which a repeated header shows.
        self.first_index = layout.indexes[0] if layout.indexes else max(0, layout.min_width - 1)
        self.titles = {tuple(map(fold, title)) for title in layout.titles}
        # Joined files may bring a header although the first had none. It shows by the first wanted column's name.
        self.own_names = fixed.names_of(self.first_index) if fixed and not layout.names else []
        self.title_cells, self.title_initials = _spellings(*self.own_names, *chain(*layout.titles))

    def parse(self, data: bytes, last: bool) -> Block:
        if not last and (line_start := data.rfind(b"\n") + 1) < len(data) // 2:
            # A long line is cut into cells only once it is whole, and so within the limit.
            data = data[:line_start]
        rows = Rows(data, self.dialect, last)
        if rows.open_quote is not None:
            raise UnclosedQuote(data[rows.open_quote :][:60])
        total = self._total_row(rows)
        if total is not None and not last:
            # It is a total only if no row follows, so it waits for the next block.
            return self._records(Rows(data[: data.rfind(b"\n", 0, rows.starts[total]) + 1], self.dialect, False), None)
        return self._records(rows, total)

    def resume(self) -> None:
        self.preamble = []

    def resumable(self) -> bool:
        return not self.preamble

    def _records(self, rows: Rows, total: int | None) -> Block:
        layout = self.layout
        values = rows.columns(layout.indexes)
        records = Block(
            rows.data,
            rows.consumed,
            rows.starts,
            rows.ends,
            values,
            np.zeros(len(rows.starts), np.uint8),
            one_a_line=not rows.quoted,
        )
        records.mark(rows.blank, Reason.BLANK)
        if self.preamble:
            above = np.flatnonzero(~rows.blank)[: len(self.preamble)]
            # The layout counted the rows above the data in the file's usual style of quotes.
            place = len(self.preamble) - len(layout.preamble) + layout.header_place
            if layout.header and 0 <= place < len(above) and rows.text(above[place]) != layout.header:
                raise AmbiguousQuotes(rows.data[rows.data.find(b'"') :])
            records.reasons[above], self.preamble = self.preamble[: len(above)], self.preamble[len(above) :]
        misfit = self._misfits(rows)
        if (rows.widths == 1).any():
            records.mark(_footers(rows), Reason.HEADER)
        if self.titles or self.own_names:
            suspects = self._like_a_title((values or rows.columns([self.first_index]))[0])
            if misfit.any():
                suspects = suspects | (misfit & np.isin(rows.widths, [len(title) for title in self.titles]))
            if len(self.titles) > 1 and self.first_index:
                # A padded title fills only the first cell.
                suspects = suspects | self._like_a_title(rows.columns([0])[0])
            self._mark_repeats(rows, records, np.flatnonzero(suspects).tolist())
        if total is not None and records.reasons[total] == Reason.KEPT:
            records.reasons[total] = Reason.TOTAL_ROW
        records.mark(misfit, Reason.FIELD_COUNT)
        return records

    def _misfits(self, rows: Rows) -> Flags:
        layout, widths = self.layout, rows.widths
        misfit: Flags = widths < layout.min_width
        if layout.max_width and layout.trailing_sep:
            width = layout.max_width
            misfit |= (widths > width + 1) | ((widths == width + 1) & ~rows.last_cell_is_blank(width + 1))
            if (widths == width).any():
                # Such a row has lost a cell, unless it has no separator at its end.
                misfit |= (widths == width) & rows.last_cell_is_blank(width)
        elif layout.max_width:
            misfit |= widths > layout.max_width
        return misfit

    def _like_a_title(self, cells: pa.Array) -> np.ndarray:
        if not may_hold(cells, self.title_initials):
            return np.zeros(len(cells), bool)
        lowered = pc.ascii_lower(pc.ascii_trim_whitespace(cells.view(pa.string())))
        return flags(pc.is_in(lowered.view(pa.binary()), self.title_cells))

    def _mark_repeats(self, rows: Rows, records: Block, suspects: list[int]) -> None:
        names = set(map(fold, self.layout.names)) - {""}
        for row in suspects:
            if records.reasons[row] != Reason.KEPT:
                continue
            cells = tuple(map(fold, rows.cells(row)))
            if cells in self.titles or self._is_late_header(cells):
                records.reasons[row] = Reason.HEADER
            elif len(names.intersection(cells)) > max(1, len(names) / 2):
                raise DataError(
                    f"a second header has other columns or another order: {rows.text(row)[:80]!r}. Split it there."
                )

    def _is_late_header(self, cells: tuple[str, ...]) -> bool:
        named = set(cells[self.first_index :][:1]) & set(self.own_names)
        return bool(self.fixed and named and not self.fixed.looks_like_data(cells))

    def _total_row(self, rows: Rows) -> int | None:
        """The last row, if it reads like the sum that a spreadsheet puts under a table."""
        if len(self.layout.names) < 2 or not (filled := np.flatnonzero(~rows.blank)[-1:].tolist()):
            return None
        label, *others = (cell.strip() for cell in rows.cells(filled[0]))
        is_total = _TOTAL_LABEL.fullmatch(label) and all(_AMOUNT.fullmatch(cell) for cell in others)
        return filled[0] if is_total else None


def _footers(rows: Rows) -> Flags:
    """The rows in which a query tool says how many it printed. In a table of one column they would pass for ids."""
    found = np.zeros(len(rows.starts), bool)
    if b" " in rows.data:
        ends = np.frombuffer(rows.data, np.uint8)[rows.ends - 1]
        likely = np.flatnonzero((rows.widths == 1) & _FOOTER_ENDS[ends])
        found[likely] = matches(slices(rows.data, rows.starts[likely], rows.ends[likely]).view(pa.string()), _FOOTER)
    return found


@lru_cache(maxsize=8)
def _spellings(*cells: str) -> tuple[pa.Array, bytes]:
    """The cells in every letter case, with ASCII lowered; and the bytes that any of them may start with."""
    trimmed = [cell.strip() for cell in cells]
    forms = {form for cell in trimmed if cell for form in (cell, cell.lower(), cell.upper(), cell.title())}
    lowered = [form.encode(errors="surrogateescape").lower() for form in forms]
    initials = bytes(form[0] for form in lowered)
    return pa.array(lowered, pa.binary()), bytes({*initials, *initials.upper()})


def open_delimited(start: Start, reading: Reading, columns: Sequence[str]) -> DelimitedParser:
    head = Head.of(start, reading, "\t" if ending(start.name) in ("tsv", "tab") else ",")
    return DelimitedParser("delimited", delimited_layout(head, columns, reading.header), bool(reading.quote))


def open_fixed(start: Start, reading: Reading, columns: Sequence[str]) -> DelimitedParser:
    fixed = FIXED[str(reading.format)]
    layout = fixed_layout(fixed, Head.of(start, reading, "\t"), columns)
    return DelimitedParser(fixed.name, layout, bool(reading.quote), fixed)
