"""Reads delimited rows by a known layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uniques.formats.delimited.fixed import FIXED, Fixed, fixed_layout
from uniques.formats.delimited.head import Head, is_usually_quoted
from uniques.formats.delimited.layout import Layout, delimited_layout
from uniques.formats.delimited.losses import SheetBlock, TableBlock
from uniques.formats.delimited.notes import Notes
from uniques.formats.delimited.quotes import NONE
from uniques.formats.delimited.repeats import Repeats, SecondTables, footers
from uniques.formats.delimited.rows import Rows
from uniques.formats.delimited.signs import LOG, USUALLY_QUOTED, Witness, excerpt
from uniques.formats.delimited.styles import AmbiguousQuotes, UnclosedQuote, guess
from uniques.formats.delimited.sums import Sums
from uniques.formats.delimited.totals import Totals
from uniques.formats.reading import Reading
from uniques.formats.records import MAX_RECORD_BYTES, Block, Reason, Shape
from uniques.formats.registry import ending
from uniques.formats.stream import Start
from uniques.values.arrays import Bytes, Flags


class DelimitedParser:
    def __init__(self, name: str, head: Head, layout: Layout, reading: Reading, fixed: Fixed | None = None) -> None:
        self.layout, self.preamble, self.dialect = layout, layout.preamble, layout.dialect
        columns = layout.names or list(fixed.columns if fixed else ())
        self.shape = Shape(name, self.dialect.sep, columns, header=layout.header, header_row=layout.header_row)
        self.repeats = Repeats(layout, fixed)
        is_table = len(layout.names) > 1
        self.totals = Totals(len(layout.names), self.shape.signs) if is_table else None
        self.second_tables = SecondTables(layout) if is_table else None
        self.notes, self.witness = Notes(layout), None
        if not reading.quote:
            self.shape.signs[USUALLY_QUOTED] = is_usually_quoted(self.dialect.sep, layout.header)
            self.shape.signs[LOG] = fixed is not None
            self.witness = Witness(self.dialect.sep, layout.usual_width, self.shape.signs, self.shape.examples)
        # Until the first quote, all styles read alike.
        self.style_is_open = not reading.quote and b'"' not in head.data
        # Set once the style has met a quote that does not close. The rest is read only for its signs.
        self.has_given_up = False
        # Whether the text was made of a workbook.
        self.is_sheet = False
        self.amend(reading)

    def amend(self, reading: Reading) -> None:
        """Follow what an earlier reading of the whole file has found."""
        if reading.tried_quote:
            self.dialect, self.style_is_open = replace(self.dialect, quote=reading.tried_quote), False
        if reading.has_subtotals and self.totals:
            self.totals.sums = Sums(self.totals.width)

    def parse(self, data: bytes, last: bool) -> Block:
        if not last and (line_start := data.rfind(b"\n") + 1) < len(data) // 2:
            # A long line is cut into cells only once it is whole, and so within the limit.
            data = data[:line_start]
        if self.witness and self.style_is_open and b'"' in data:
            self.dialect, self.style_is_open = replace(self.dialect, quote=guess(self.witness, data, last)), False
        if not self.has_given_up:
            rows = Rows(data, self.dialect, last, self.layout.indexes)
            if (unclosed := self._unclosed(rows)) is None:
                return self._records(rows, last)
            if not self.witness:
                raise UnclosedQuote(excerpt(data, unclosed))
            self.witness.note_unclosed(self.dialect.quote, excerpt(data, unclosed))
            self.has_given_up = True
        return self._rejects(Rows(data, replace(self.dialect, quote=NONE), last))

    def resume(self) -> None:
        self.preamble = []
        if self.second_tables:
            self.second_tables.after_gap = None

    def resumable(self) -> bool:
        return self.has_given_up or not self.preamble

    def _unclosed(self, rows: Rows) -> int | None:
        if not rows.quoting:
            return None
        # A log's stray quote must not make one record of all that follows, until it is too long.
        may_be_plain = self.witness and (rows.quoting.has_backslash or not self.shape.signs[USUALLY_QUOTED])
        if may_be_plain and len(rows.data) - rows.consumed > MAX_RECORD_BYTES and rows.has_long_rows:
            return rows.consumed
        return rows.quoting.unclosed

    def _rejects(self, lines: Rows) -> Block:
        assert self.witness
        self.witness.note_lines(lines, len(lines), is_flawless=False)
        reasons = np.full(len(lines), Reason.FIELD_COUNT, np.uint8)
        values = lines.columns(self.layout.indexes)
        return Block(lines.data, lines.consumed, lines.starts, lines.ends, values, reasons, one_a_line=True)

    def _records(self, rows: Rows, last: bool) -> Block:
        values, misfit = rows.columns(self.layout.indexes), self._misfits(rows)
        reasons = rows.blank * np.uint8(Reason.BLANK)
        self._mark_preamble(rows, reasons)
        if rows.narrowest == 1:
            reasons[footers(rows) & (reasons == Reason.KEPT)] = Reason.HEADER
        self.repeats.mark(rows, values, reasons, misfit)
        count = len(rows)
        if self.totals and self.second_tables:
            count = self.totals.mark(rows, reasons, last)
            count = self.notes.mark(rows, reasons[:count], last, self.second_tables.after_gap)
            count = self.second_tables.check(rows, reasons[:count], misfit, last)
            self.totals.add_up(rows, reasons[:count])
        consumed = rows.consumed
        if count < len(rows):
            # What the last rows are depends on those below them, so they wait for the next block.
            consumed, values = rows.data.rfind(b"\n", 0, rows.starts[count]) + 1, [each[:count] for each in values]
        if self.witness:
            self.witness.note(rows, count, values)
        bounds = rows.starts[:count], rows.ends[:count]
        kind = SheetBlock if self.is_sheet else TableBlock
        records = kind(rows.data, consumed, *bounds, values, reasons[:count], one_a_line=not rows.has_long_rows)
        records.mark(misfit[:count], Reason.FIELD_COUNT)
        return records

    def _mark_preamble(self, rows: Rows, reasons: Bytes) -> None:
        if not self.preamble:
            return
        layout, above = self.layout, np.flatnonzero(~rows.blank)[: len(self.preamble)]
        # The layout counted the rows above the data in the style of quotes that the file's start suggests.
        place = len(self.preamble) - len(layout.preamble) + layout.header_place
        if layout.header and 0 <= place < len(above) and not layout.header.startswith(rows.text(above[place])):
            raise AmbiguousQuotes(excerpt(rows.data, max(0, rows.data.find(b'"'))))
        reasons[above], self.preamble = self.preamble[: len(above)], self.preamble[len(above) :]

    def _misfits(self, rows: Rows) -> Flags:
        layout, widths = self.layout, rows.widths
        misfit: Flags = widths < layout.min_width
        if layout.max_width and layout.trailing_sep:
            width = layout.max_width
            misfit |= (widths > width + 1) | ((widths == width + 1) & ~rows.last_cell_is_blank(width + 1))
            if (widths == width).any():
                # Such a row has lost a cell, unless it has no separator at its end.
                misfit |= (widths == width) & rows.last_cell_is_blank(width)
        elif layout.max_width and rows.widest > layout.max_width:
            misfit |= widths > layout.max_width
        return misfit


def open_delimited(start: Start, reading: Reading, columns: Sequence[str]) -> DelimitedParser:
    head = Head.of(start, reading, "\t" if ending(start.name) in ("tsv", "tab") else ",")
    return DelimitedParser("delimited", head, delimited_layout(head, columns, reading.header), reading)


def open_fixed(start: Start, reading: Reading, columns: Sequence[str]) -> DelimitedParser:
    fixed, head = FIXED[str(reading.format)], replace(Head.of(start, reading, "\t"), is_log=True)
    return DelimitedParser(fixed.name, head, fixed_layout(fixed, head, columns), reading, fixed)
