"""Turns a block's raw values into the job's fields, and gives each record that falls out its reason.

These are the rules for values. Files, tables and DataFrames all come through here.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.lists import as_json
from uniques.formats.records import MAX_RECORD_BYTES, Block, Reason, RecordTooLong
from uniques.formats.typed import TypedBlock
from uniques.plan.rules import Rules
from uniques.plan.wanted import JSON_KINDS, RECORD, TEXT_KINDS, TIME_KINDS, Field, Wanted, bad_flag
from uniques.values.arrays import Flags, flags, from_flags, from_numbers, lengths, without
from uniques.values.marks import DecimalMark
from uniques.values.numbers import all_digits, decimals, integers
from uniques.values.periods import period_labels
from uniques.values.ranks import EXACT_RANK_TYPE, ranks, with_rest
from uniques.values.rules import FILE_NAME, PERIODS
from uniques.values.text import booleans, clean, decode, normalized, storable
from uniques.values.times import Times, parse_times, stamps_as_times
from uniques.values.typed import arrow_type, as_stored, is_number, is_time, spelt, typed_ranks

_TYPES = {"digits": pa.bool_(), "boolean": pa.bool_(), "integer": pa.int64(), "instant": pa.int64()}
_TYPES |= dict.fromkeys(("time", "utc"), pa.timestamp("us")) | {"rank": EXACT_RANK_TYPE}


def field_types(wanted: Wanted) -> dict[str, pa.DataType]:
    """The columns that `label` gives, but for the whole record."""
    flagged = (field for field in wanted.fields if field.is_lenient and field.kind not in TEXT_KINDS)
    types = {f.name: arrow_type(f.ddl) if f.ddl else _TYPES.get(f.kind, pa.string()) for f in wanted.fields}
    return types | {bad_flag(field.name): pa.bool_() for field in flagged}


def label(
    records: Block, wanted: Wanted, rules: Rules, path: str, evidence: dict[str, int] | None = None
) -> tuple[dict[str, pa.Array], Times | None]:
    """The fields of every record, and the times behind the period if there is one. Sets `records.reasons`.

    What speaks for a way to read the values is added to the file's `evidence`. With none, each value is judged alone.
    """
    records.refuse_losses(wanted.columns, wanted.id_columns, wanted.with_record)
    cells = _Cells(records, wanted, rules, path)
    fields: dict[str, pa.Array] = {}
    if wanted.with_record:
        whole = records.whole()
        fields[RECORD] = _decoded(records, whole) if whole.type == pa.binary() else whole
    fields |= {field.name: cells.value(field) for field in wanted.fields}
    for group in wanted.required:
        if all(fields[name].null_count for name in group):
            records.mark(np.logical_and.reduce([flags(fields[name].is_null()) for name in group]), Reason.MISSING_ID)

    unchecked, period_times = np.zeros(len(records.reasons), bool), None
    # Headers and the like must not reach the time parser, which fails the run on an ambiguous date.
    fallen_out = records.reasons != Reason.KEPT
    parsed: dict[str, Times] = {}
    for field in (field for field in wanted.fields if field.kind not in TEXT_KINDS):
        values = without(fields[field.name], unchecked | fallen_out)
        if field.kind == "digits":
            fields[field.name] = all_digits(values)
            unchecked = ~flags(fields[field.name])
            continue
        if field.kind in TIME_KINDS:
            if values.type != pa.string():
                times = stamps_as_times(values, rules.tz)
            elif field.column in parsed:
                times = parsed[field.column]
            else:
                times = parsed[field.column] = parse_times(values, rules.tz, rules.time_format, evidence, field.column)
            fields[field.name], bad = _from_times(times, values, field.kind)
            period_times = times if field.kind in (*PERIODS, "instant") else period_times
        else:
            mark = DecimalMark(rules.decimal_mark(path, field.column), field.column, evidence)
            fields[field.name], bad = _converted(values, field.kind, rules, mark)
        if field.is_lenient:
            fields[bad_flag(field.name)] = from_flags(bad)
        else:
            records.mark(bad & ~unchecked, Reason.BAD_TIME if field.kind in TIME_KINDS else Reason.BAD_VALUE)
    return fields, period_times


class _Cells:
    """A block's columns. One that has a type keeps it, unless a field wants it as text."""

    def __init__(self, records: Block, wanted: Wanted, rules: Rules, path: str) -> None:
        self.records, self.nulls, self.path = records, rules.null, path
        self.raw = dict(zip(wanted.columns, records.values, strict=True))
        self.texts: dict[tuple[str, bool], pa.Array] = {}

    def value(self, field: Field) -> pa.Array:
        if field.column == FILE_NAME:
            return pa.repeat(storable(self.path), len(self.records.reasons))
        raw = self.raw[field.column]
        if field.ddl:
            return as_stored(raw, field.ddl)
        if (is_time(raw) and field.kind in (*TIME_KINDS, "rank")) or (is_number(raw) and field.kind == "rank"):
            return raw
        if field.kind == "list" and pa.types.is_nested(raw.type):
            return as_json(raw)
        text = self.text(field.column, field.kind in JSON_KINDS)
        if field.kind in ("line", "cell"):
            return text
        return normalized(clean(text, self.nulls), field.normalize)

    def text(self, column: str, lists_as_json: bool) -> pa.Array:
        if (column, lists_as_json) in self.texts:
            return self.texts[column, lists_as_json]
        values = self.raw[column]
        if isinstance(self.records, TypedBlock):
            values = spelt(values, column, lists_as_json)
            if lengths(values).max(initial=0) > MAX_RECORD_BYTES:
                raise RecordTooLong
        return self.texts.setdefault((column, lists_as_json), _decoded(self.records, values))


def _decoded(records: Block, values: pa.Array) -> pa.Array:
    text, undecodable = decode(values)
    records.mark(undecodable, Reason.BAD_ENCODING)
    return text


def _from_times(times: Times, values: pa.Array, kind: str) -> tuple[pa.Array, Flags]:
    """The field, and which of its values are bad."""
    if kind in ("time", "utc"):
        found, known = (times.wall, times.valid) if kind == "time" else (times.instant, times.valid & times.has_offset)
        return without(from_numbers(found), ~known).view(_TYPES[kind]), ~times.valid & flags(values.is_valid())
    found = without(from_numbers(times.instant), ~times.valid) if kind == "instant" else period_labels(times, kind)
    return found, ~times.valid


def _converted(values: pa.Array, kind: str, rules: Rules, mark: DecimalMark) -> tuple[pa.Array, Flags]:
    if kind == "integer":
        found = integers(values)
        return found, flags(found.is_null())
    if kind == "rank" and values.type == pa.string():
        return ranks(values, rules.tz, rules.time_format, mark)
    if kind == "rank":
        found, bad = typed_ranks(values)
        return with_rest(found, values), bad
    found = decimals(values, mark) if kind == "number" else booleans(values)
    return found, flags(pc.and_(found.is_null(), values.is_valid()))
