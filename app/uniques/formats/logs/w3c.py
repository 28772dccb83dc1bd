"""W3C extended logs, as IIS and CloudFront write them. A `#Fields:` line gives the layout of the lines after it."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.lines import split_lines
from uniques.formats.logs.columns import column_names
from uniques.formats.logs.language import Layout
from uniques.formats.logs.parser import FirstLines, LineReader
from uniques.formats.logs.variables import Kind, Variable
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Reason, Shape
from uniques.formats.stream import Start
from uniques.values.arrays import flags, matches
from uniques.values.columns import find_column, fold, is_position

Fields = tuple[str, ...]
_FIELDS = r"(?i)^#Fields:"
# Each is tried only on the lines that those before it do not fit. IIS quotes nothing, so a quote that a visitor sends
# must not join two of its fields; where a server does quote, a value with a space gives too many fields without.
_SEPARATORS_AND_VALUES = (("\t", r"[^\t]*"), (" ", r"[^ ]+"), (" ", r'"(?:[^"]|"")*"|[^ "][^ ]*'))


def is_w3c(start: Start) -> bool:
    lines = FirstLines(start).lines
    return bool(matches(lines[:1], "^#").any() and matches(lines, _FIELDS).any())


class W3cParser:
    def __init__(self, first_fields: Fields, columns: Sequence[str], trust_proxy: str | None) -> None:
        self.first_fields, self.trust_proxy = first_fields, trust_proxy
        self.shape = Shape("w3c", columns=_listed(first_fields), unseen=list(columns))
        self.given = list(columns)
        listed = self.shape.columns
        self.wanted = [fold(listed[find_column(name, listed)] if is_position(name) else name) for name in columns]
        self.reader: LineReader | None = None
        self.fields: Fields = ()

    def resume(self) -> None:
        self._use(self.first_fields)

    def resumable(self) -> bool:
        return self.fields == self.first_fields

    def parse(self, data: bytes, last: bool) -> Block:
        records = split_lines(data, last)
        lines = records.whole()
        directives = np.flatnonzero(flags(pc.starts_with(lines, "#")))
        records.reasons[directives] = Reason.HEADER
        parts, start = [], 0
        for place in directives[matches(lines.take(directives), _FIELDS)].tolist():
            if (fields := _names(lines[place].as_py())) != self.fields:
                parts.append(self._read(records, lines, start, place))
                self._use(fields)
                start = place
        parts.append(self._read(records, lines, start, len(lines)))
        records.values = [pa.concat_arrays(arrays) for arrays in zip(*parts, strict=True)]
        return records

    def _use(self, fields: Fields) -> None:
        self.fields = fields
        self.reader = LineReader(_layouts(fields), self.wanted, self.trust_proxy) if fields else None
        self.shape.note_columns(_listed(fields))
        for column, recipe in zip(self.given, self.reader.recipes if self.reader else (), strict=False):
            if recipe:
                self.shape.note_seen(column)

    def _read(self, records: Block, lines: pa.Array, start: int, end: int) -> list[pa.Array]:
        reasons = records.reasons[start:end]
        skipped = reasons != Reason.KEPT
        if self.reader:
            values, was_read = self.reader.read(lines[start:end], skipped, self.shape)
        else:
            values, was_read = [pa.nulls(end - start, pa.binary()) for _ in self.wanted], skipped
        reasons[~skipped & ~was_read] = Reason.FIELD_COUNT
        return values


def open_w3c(start: Start, reading: Reading, columns: Sequence[str]) -> W3cParser:
    lines = FirstLines(start).lines
    directives = lines.filter(pa.array(matches(lines, _FIELDS)))
    if len(lines) and not len(directives):
        raise DataError("it does not start with a #Fields: line, which names a W3C log's columns. Check --format.")
    return W3cParser(_names(directives[0].as_py()) if len(directives) else (), columns, reading.trust_proxy)


def _names(directive: bytes) -> Fields:
    return tuple(re.sub(_FIELDS, "", directive.decode(errors="replace")).split())


def _listed(fields: Fields) -> list[str]:
    as_written = {fold(name): name for name in fields}
    return [name if name == "time" else as_written.get(name, name) for name in column_names(list(as_written))]


def _layouts(fields: Fields) -> list[Layout]:
    layouts = []
    for separator, value in _SEPARATORS_AND_VALUES:
        kind = Kind(value, may_be_quoted=True)
        parts = [part for name in fields for part in (separator, Variable(fold(name), kind))]
        layouts.append(Layout(tuple(parts[1:]), escapes=False))
    return layouts
