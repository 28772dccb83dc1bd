"""Our own results in TSV and CSV. We know how they were written, so nothing is guessed."""

from collections.abc import Sequence
from csv import reader

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from uniques.errors import DataError, UsageError
from uniques.formats.lines import LF, line_bounds
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Reason, Shape
from uniques.formats.registry import ending
from uniques.formats.stream import Start
from uniques.ledger import ResultLayout
from uniques.values.columns import find_column
from uniques.values.written import unescaped, unguarded


class ResultParser:
    def __init__(self, layout: ResultLayout, columns: Sequence[str], start: bytes, has_header: bool) -> None:
        self.layout, self.is_csv = layout, layout.format == "csv"
        self.places = [find_column(column, layout.columns) for column in columns]
        self.header_is_next = has_header
        self.shape = Shape("delimited", "," if self.is_csv else "\t", list(layout.columns))
        if has_header:
            self.shape.header_row = 1
            self.shape.header = b"".join(self._records(start, True).shown(np.arange(1))).decode(errors="replace")

    def parse(self, data: bytes, last: bool) -> Block:
        records = self._records(data, last)
        if not len(records.starts):
            return records
        cells = self._cells(data[: records.consumed])
        if len(cells) != len(records.starts):
            raise _changed()
        records.values = [self._as_counted(cells[place].combine_chunks()) for place in self.places]
        if self.header_is_next:
            records.reasons[0], self.header_is_next = Reason.HEADER, False
        return records

    def resume(self) -> None:
        self.header_is_next = False

    def resumable(self) -> bool:
        return not self.header_is_next

    def _records(self, data: bytes, last: bool) -> Block:
        buffer = np.frombuffer(data, np.uint8)
        ends = buffer == LF
        if self.is_csv:
            ends &= ~np.logical_xor.accumulate(buffer == ord('"'))
        starts, stops, consumed = line_bounds(data, np.flatnonzero(ends), last)
        return Block(data, consumed, starts, stops, [], np.zeros(len(starts), np.uint8))

    def _cells(self, data: bytes) -> pa.Table:
        names = [str(place) for place in range(len(self.layout.columns))]
        quote = '"' if self.is_csv else False
        try:
            return csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(
                    delimiter=self.shape.separator,
                    quote_char=quote,
                    newlines_in_values=self.is_csv,
                    ignore_empty_lines=False,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid as error:
            raise _changed() from error

    def _as_counted(self, text: pa.Array) -> pa.Array:
        plain = unescaped(text) if not self.is_csv else unguarded(text) if self.layout.guards_formulas else text
        return pc.cast(plain, pa.binary())


def open_result(start: Start, reading: Reading, columns: Sequence[str]) -> ResultParser:
    if reading.result:
        return ResultParser(reading.result, columns, start.data, has_header=reading.result.format == "csv")
    if (kind := ending(start.name)) not in ("csv", "tsv"):
        raise UsageError("the format result is for a .csv or .tsv file that uniques wrote.")
    # A single file has no ledger, and names its columns in its first line.
    first = start.data.partition(b"\n")[0].decode(errors="replace")
    names = pa.array(next(reader([first])) if kind == "csv" else first.split("\t"), pa.string())
    names = unguarded(names) if kind == "csv" else unescaped(names)
    return ResultParser(ResultLayout(kind, names.to_pylist(), guards_formulas=True), columns, start.data, True)


def _changed() -> DataError:
    return DataError(
        "it no longer has the columns that it was written with. Give the edited file by its own path, with no format."
    )
