"""Rows as the lines of each output format. It works on Arrow batches, so that every engine writes the same bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import from_flags, matches, may_hold
from uniques.values.binary import is_binary, spelt_bytes
from uniques.values.json_text import json_objects, json_texts
from uniques.values.written import escaped, guarded
from uniques.write.measures import is_measure, measure_text


@dataclass(frozen=True)
class Renderer:
    """Turns batches of rows into batches of lines."""

    output_format: str
    names: Sequence[str]
    # In CSV, put an apostrophe before text that a spreadsheet would run as a formula.
    guards_formulas: bool = True
    # Start with the header, if the format has one.
    with_header: bool = False
    # What stands before the header.
    bom: str = ""
    # The rows are a table of counts, and not records with values of their own.
    has_measures: bool = False

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        waiting = [self.header] if self.with_header and self.header else []
        for batch in filter(len, batches):
            lines = pa.concat_arrays([pa.array(waiting, pa.string()), self._lines(batch.columns)])
            yield pa.record_batch([lines], ["line"])
            waiting = []

    @property
    def header(self) -> str:
        if self.output_format != "csv":
            return ""
        return self.bom + str(self._lines([pa.array([name]) for name in self.names])[0].as_py())

    def _lines(self, columns: Sequence[pa.Array]) -> pa.Array:
        is_decimal = [self.has_measures and pa.types.is_decimal(column.type) for column in columns]
        if self.has_measures:
            columns = [measure_text(column) if is_measure(column) else column for column in columns]
        if self.output_format == "jsonl":
            # A decimal's digits are written as a number. Through a float some would be lost.
            pairs = zip(columns, is_decimal, strict=True)
            return json_objects(self.names, [each if has_digits else json_texts(each) for each, has_digits in pairs])
        cell, sep = (self._csv_cell, ",") if self.output_format == "csv" else (escaped, "\t")
        cells = [
            column.cast(pa.string()) if has_digits or _is_number(column) else cell(_text(column))
            for column, has_digits in zip(columns, is_decimal, strict=True)
        ]
        return pc.binary_join_element_wise(*cells, sep, null_handling="replace")

    def _csv_cell(self, text: pa.Array) -> pa.Array:
        text = guarded(text) if self.guards_formulas else text
        if not may_hold(text, b'",\r\n'):
            return text
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(from_flags(matches(text, r'[",\r\n]')), quoted, text)


def _is_number(column: pa.Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _text(column: pa.Array) -> pa.Array:
    if is_binary(column.type):
        return spelt_bytes(column)
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        # Lists and structs, which only Parquet records have.
        return json_texts(column)
