"""Rows as the lines of each output format. It works on Arrow batches, so that every engine writes the same bytes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import from_flags, matches, may_hold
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
        if self.output_format == "jsonl" and any(is_decimal):
            return _json_with_digits(self.names, columns, is_decimal)
        if self.output_format == "jsonl":
            rows = zip(*(column.to_pylist() for column in columns), strict=True)
            return pa.array([_json(dict(zip(self.names, row, strict=True))) for row in rows], pa.string())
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


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _json_with_digits(names: Sequence[str], columns: Sequence[pa.Array], is_decimal: Sequence[bool]) -> pa.Array:
    """Decimals come as text, and are written as numbers. Through a float they would lose digits."""
    members = [
        [f"{key}:{value if has_digits and value else _json(value)}" for value in column.to_pylist()]
        for key, column, has_digits in zip(map(_json, names), columns, is_decimal, strict=True)
    ]
    return pa.array([f"{{{','.join(row)}}}" for row in zip(*members, strict=True)], pa.string())


def _text(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        # Lists, structs and bytes, which only Parquet records have.
        return pa.array([None if value is None else _json(value) for value in column.to_pylist()], pa.string())
