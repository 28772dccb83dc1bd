"""JSON Lines: one object a line. Values are text as written, so 7 and "7" are one id."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from uniques.formats.json.columns import Expected, read_columns
from uniques.formats.json.keys import Key, Path, leaves
from uniques.formats.json.survey import with_known_columns
from uniques.formats.json.syntax import fit_for_arrow, refuse_deep_nesting, with_key
from uniques.formats.lines import split_lines
from uniques.formats.reading import Reading
from uniques.formats.records import HAS_LISTS, Block, Reason, Shape
from uniques.formats.stream import HEAD_LINES, Start, refuse_mixed_line_ends
from uniques.values.arrays import Flags, flags, from_flags, from_numbers, matches, replaced, slices, without
from uniques.values.columns import fold
from uniques.values.json_text import to_json

_ESCAPE = re.compile(r'(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\')
# Stands for a backslash that starts no escape, as in nginx's \x22. It matters only in a wanted value.
_BROKEN = "\ud800"
_INT64_DIGITS = 18


class _Integer(str):
    """A JSON integer, kept as its digits."""


class _Fraction(str):
    """Any other JSON number, kept as it is written."""


_DECODER = json.JSONDecoder(
    parse_int=lambda digits: _Integer("0" if digits == "-0" else digits),
    parse_float=_Fraction,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
)


class JsonlParser:
    """Arrow reads the lines whose wanted values are where, and what, the earlier ones were. Python reads the others."""

    def __init__(self, start: Start, reading: Reading, columns: Sequence[str]) -> None:
        self.json_columns = reading.json_columns
        self.columns = list(columns)
        head = split_lines(start.data, start.whole_file)
        refuse_deep_nesting(head)
        first_lines = head.whole()[:HEAD_LINES].to_pylist()
        first_records = [record for line in first_lines if (record := _object(line)) is not None]
        self.keys = {column: Key(column, first_records) for column in columns}
        self.shape = Shape("jsonl", unseen=list(columns))
        self.expected: dict[str, Expected] = {}

    def resume(self) -> None:
        for key in self.keys.values():
            key.resumed = True

    def resumable(self) -> bool:
        return all(key.resumable for key in self.keys.values())

    def parse(self, data: bytes, last: bool) -> Block:
        records = split_lines(data, last)
        refuse_deep_nesting(records)
        one_by_one = records.reasons == Reason.KEPT
        objects = one_by_one & (bool(self.columns) and fit_for_arrow(records))
        values = [pa.nulls(len(objects), pa.binary())] * len(self.columns)
        if objects.any():
            # These show what to expect.
            for line in records.shown(np.flatnonzero(objects)[: 1 if self.expected else HEAD_LINES]):
                self._read_line(line)
            values, was_read = self._read_objects(_with_line_ends(records, objects))
            one_by_one[objects] = ~was_read
            if not objects.all():
                rows = without(from_numbers(np.cumsum(objects) - 1), ~objects)
                values = [array.take(rows) for array in values]
        if not self.columns and one_by_one.any():
            for line in records.shown(np.flatnonzero(one_by_one)[:HEAD_LINES]):
                self._read_line(line)
            one_by_one &= ~with_known_columns(records.whole(), self.shape.columns)
        if one_by_one.any():
            reasons, rows = zip(*map(self._read_line, records.shown(np.flatnonzero(one_by_one))), strict=True)
            records.reasons[one_by_one] = reasons
            columns = zip(*rows, strict=True)
            values = [replaced(array, one_by_one, column) for array, column in zip(values, columns, strict=True)]
        records.values = values
        return records

    def _read_objects(self, lines: pa.Array) -> tuple[list[pa.Array], Flags]:
        expected = [self.expected.get(name) or Expected(tuple(name.split(".")), pa.string()) for name in self.columns]
        values, was_read = read_columns(lines, expected)
        for column, each, array in zip(self.columns, expected, values, strict=True):
            if array.null_count < len(array):
                self.shape.note_seen(column)
            was_read &= ~self._spelt_otherwise(lines, column, each.path, flags(array.is_null()), was_read)
        return values, was_read

    def _spelt_otherwise(self, lines: pa.Array, column: str, path: Path, absent: Flags, was_read: Flags) -> Flags:
        """The lines that may have the column under other keys than the path that Arrow has followed."""
        names = [fold(key) for key in path]
        if len(set(names)) < len(names) or any(mark in name for name in names for mark in '."'):
            return was_read
        # Until a record has shown Python the column under this very path, that path is in doubt too.
        is_settled = self.keys[column].spelling == ".".join(path) and column not in self.shape.unseen
        known, whole = path if is_settled else path[:-1], f".{'.'.join(names)}."
        # The user's own spelling would win even beside a value that Arrow has found.
        which = was_read & (absent | (not is_settled or ".".join(path) != column))
        doubtful = np.zeros(len(lines), bool)
        if which.any():
            chosen = lines if which.all() else lines.filter(from_flags(which))
            doubtful[which] = with_key(chosen, lambda key: key not in known and f".{fold(key)}." in whole)
        return doubtful

    def _read_line(self, line: bytes) -> tuple[Reason, list[bytes | None]]:
        nothing: list[bytes | None] = [None] * len(self.columns)
        if (record := _object(line)) is None:
            return Reason.BAD_JSON, nothing
        if self.shape.unseen or not self.columns:
            self.shape.note_columns(leaves(record))
        values = [self._value(record, column) for column in self.columns]
        if any(isinstance(value, dict | list) or _BROKEN in (value or "") for value in values):
            if any(isinstance(value, list) for value in values):
                self.shape.tallies[HAS_LISTS] = 1
            return Reason.BAD_VALUE, nothing
        return Reason.KEPT, [None if value is None else value.encode(errors="surrogatepass") for value in values]

    def _value(self, record: dict[str, Any], column: str) -> Any:
        if (found := self.keys[column].find(record)) is None:
            return None
        self.shape.note_seen(column)
        path, value = found
        if column in self.json_columns and isinstance(value, dict | list):
            if isinstance(value, list) and value and isinstance(value[0], str):
                self.expected[column] = Expected(path, _kind(value[0]) or pa.string(), in_list=True, is_whole=True)
            return to_json(value)
        # Caddy and Go's other programs log each header as a list, nearly always of one value.
        if in_list := isinstance(value, list) and len(value) < 2:
            value = value[0] if value else None
        if isinstance(value, bool | str):
            kind, before = _kind(value), self.expected.get(column)
            is_steady = before is None or before.kind == kind
            self.expected[column] = Expected(path, kind if is_steady else None, in_list)
        return json.dumps(value) if isinstance(value, bool) else value


def _object(line: bytes) -> dict[str, Any] | None:
    text = line.decode(errors="surrogateescape")
    try:
        try:
            record = _DECODER.decode(text)
        except ValueError:
            record = _DECODER.decode(_ESCAPE.sub(lambda found: found[1] or _BROKEN, text))
    except ValueError:
        return None
    return record if isinstance(record, dict) else None


def _kind(value: bool | str) -> pa.DataType | None:
    """The type as which Arrow keeps such a value as it is written, if there is one."""
    if isinstance(value, _Integer):
        return pa.int64() if len(value) <= _INT64_DIGITS else None
    return None if isinstance(value, _Fraction) else pa.bool_() if isinstance(value, bool) else pa.string()


def _with_line_ends(records: Block, which: Flags) -> pa.Array:
    starts, ends = records.starts[which], records.ends[which]
    has_cr = np.frombuffer(records.data, np.uint8).take(ends, mode="clip") == ord("\r")
    ends = np.minimum(ends + 1 + has_cr, len(records.data))
    if not np.array_equal(starts[1:], ends[:-1]):
        return slices(records.data, starts, ends)
    # Lines that follow each other need no copy.
    edges = np.append(starts, ends[-1]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(starts), [None, pa.py_buffer(edges), pa.py_buffer(records.data)])


def is_jsonl(start: Start) -> bool:
    """Whether most of the first lines are objects. A log may start with a banner, or in the middle of a line."""
    records = split_lines(start.data, start.whole_file)
    lines = records.whole().filter(from_flags(records.reasons == Reason.KEPT))
    return 2 * int(matches(lines, r'\A[ \t]*\{[ \t]*".*\}[ \t]*\z').sum()) > len(lines)


def open_jsonl(start: Start, reading: Reading, columns: Sequence[str]) -> JsonlParser:
    refuse_mixed_line_ends(start.data)
    return JsonlParser(start, reading, columns)
