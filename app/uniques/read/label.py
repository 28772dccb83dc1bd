"""Turns a block's raw values into the job's fields, and gives each record that falls out its reason."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.records import MAX_RECORD_BYTES, Reason, Records, RecordTooLong
from uniques.formats.typed import TypedRecords
from uniques.read.rules import Rules
from uniques.read.wanted import RECORD, Field, Wanted
from uniques.values.arrays import Flags, flags, lengths, without
from uniques.values.numbers import all_digits, decimals, integers
from uniques.values.periods import iso_text, period_labels
from uniques.values.ranks import RANK_TYPE, ranks
from uniques.values.rules import PERIODS
from uniques.values.text import clean, decode
from uniques.values.times import Times, parse_times
from uniques.values.typed import spelt

_TYPES = {"digits": pa.bool_(), "integer": pa.int64(), "rank": RANK_TYPE}


def field_type(field: Field) -> pa.DataType:
    return _TYPES.get(field.kind, pa.string())


def label(records: Records, wanted: Wanted, rules: Rules) -> tuple[dict[str, pa.Array], Times | None]:
    """The fields of every record, and the times behind the period if there is one. Sets `records.reasons`."""
    texts = {
        column: _text(records, values, column) for column, values in zip(wanted.columns, records.values, strict=True)
    }
    fields: dict[str, pa.Array] = {}
    if wanted.with_record:
        whole = records.whole()
        fields[RECORD] = _decoded(records, whole) if whole.type == pa.binary() else whole
    for field in wanted.fields:
        fields[field.name] = texts[field.column] if field.kind == "line" else clean(texts[field.column], rules.null)
    for group in wanted.required:
        if all(fields[name].null_count for name in group):
            records.mark(np.logical_and.reduce([flags(fields[name].is_null()) for name in group]), Reason.MISSING_ID)

    unchecked, period_times = np.zeros(len(records.reasons), bool), None
    for field in wanted.fields:
        if field.kind in ("text", "line"):
            continue
        # Headers and the like must not reach the time parser, which fails the run on an ambiguous date.
        text = without(fields[field.name], unchecked | (records.reasons != Reason.KEPT))
        if field.kind == "digits":
            fields[field.name] = all_digits(text)
            unchecked = ~flags(fields[field.name])
        elif field.kind in PERIODS:
            period_times = parse_times(text, rules.tz, rules.time_format)
            fields[field.name] = period_labels(period_times, field.kind)
            records.mark(~period_times.valid & ~unchecked, Reason.BAD_TIME)
        else:
            fields[field.name], bad = _convert(text, field.kind, rules)
            records.mark(bad & ~unchecked, Reason.BAD_TIME if field.kind == "time" else Reason.BAD_VALUE)
    return fields, period_times


def _text(records: Records, values: pa.Array, column: str) -> pa.Array:
    if isinstance(records, TypedRecords):
        values = spelt(values, column)
        if lengths(values).max(initial=0) > MAX_RECORD_BYTES:
            raise RecordTooLong
    return _decoded(records, values)


def _decoded(records: Records, values: pa.Array) -> pa.Array:
    text, undecodable = decode(values)
    records.mark(undecodable, Reason.BAD_ENCODING)
    return text


def _convert(text: pa.Array, kind: str, rules: Rules) -> tuple[pa.Array, Flags]:
    """The values, and which of them are bad."""
    if kind == "rank":
        return ranks(text, rules.tz, rules.time_format)
    if kind == "integer":
        values = integers(text)
        return values, flags(values.is_null())
    values = decimals(text) if kind == "number" else iso_text(parse_times(text, rules.tz, rules.time_format))
    return values, flags(pc.and_(values.is_null(), text.is_valid()))
