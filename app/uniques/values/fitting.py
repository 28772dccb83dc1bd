"""A result's values in the types of a table that exists. Each stays the same value, or is refused."""

import re
from decimal import Decimal
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import Flags, flags, from_numbers, matches, without
from uniques.values.times import DAY, SECOND, Times, parse_times, stamps_as_times
from uniques.values.typed import is_number, is_time, spelt
from uniques.values.zones import zone_offsets

_DIGITS_OF_A_DOUBLE = 15
_MICROSECONDS = {"s": SECOND, "ms": 1000, "us": 1}
# A month and a week stand for their first days.
_PERIOD_STARTS = {r"^\d{4}-\d\d$": r"\0-01", r"^\d{4}-W\d\d$": r"\0-1"}
_CHANGE = "Change the column's type, or the value, as round(…, 2) does in a measure."


class Misfit(DataError):
    """Its text goes on from the column's name and type."""

    def in_column(self, table: str, name: str, declared: str) -> DataError:
        return DataError(f"{table} is left as it was. Its column {name!r} is {declared}, and {self}")


def fit(values: pa.Array, kind: pa.DataType, zone: str | None) -> pa.Array:
    """`zone` is the run's. Raises a Misfit."""
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if kind == pa.string():
        return _text(values)
    try:
        return _converted(values, kind, zone)
    except Misfit:
        raise
    except (pa.ArrowException, DataError):
        if len(values) == 1:
            _refuse(values, np.ones(1, bool))
    # Arrow does not say which value is at fault.
    half = len(values) // 2
    return pa.concat_arrays([fit(values[:half], kind, zone), fit(values[half:], kind, zone)])


def refuse_longer(text: pa.Array, length: int) -> None:
    if (is_long := flags(pc.greater(pc.utf8_length(text), length))).any():
        _refuse(text, is_long)


def _converted(values: pa.Array, kind: pa.DataType, zone: str | None) -> pa.Array:
    target = pa.nulls(0, kind)
    if is_time(target):
        return _times(values, kind, zone)
    if kind == pa.bool_():
        return _text(values).cast(kind)
    if is_number(target):
        return _numbers(values.cast(pa.int8()) if values.type == pa.bool_() else values, kind)
    found = values.cast(kind)
    if not found.cast(values.type).equals(values):
        raise pa.ArrowInvalid
    return found


def _numbers(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """By way of their digits, which is how the user sees them in any other output."""
    if (values.type, kind) == (pa.float32(), pa.float64()):
        return values.cast(kind)
    text = _text(values)
    back = _text(found := text.cast(kind))
    doubted = flags(pc.not_equal(text, back))
    for given, held in zip(text.filter(doubted).to_pylist(), back.filter(doubted).to_pylist(), strict=True):
        if not _is_same_number(given, held, kind):
            _refuse(pa.array([given]), np.ones(1, bool))
    return found


def _is_same_number(given: str, held: str, kind: pa.DataType) -> bool:
    # The id 007 is not 7.
    if re.match(r"[+-]?0[0-9xX]", given):
        return False
    exact = Decimal(given)
    # Whoever declares a double wants a fraction to no more digits than that has.
    if kind == pa.float64() and abs(exact) < 10**_DIGITS_OF_A_DOUBLE:
        return abs(exact - Decimal(held)) <= abs(exact).scaleb(-_DIGITS_OF_A_DOUBLE)
    return exact == Decimal(held)


def _times(values: pa.Array, kind: pa.DataType, zone: str | None) -> pa.Array:
    if is_time(values):
        times = stamps_as_times(values, zone)
    else:
        text = _text(values)
        for label, start in _PERIOD_STARTS.items():
            text = pc.replace_substring_regex(text, label, start)
        times = parse_times(text, zone)
    is_instant, step = bool(getattr(kind, "tz", None)), DAY if kind == pa.date32() else _MICROSECONDS[kind.unit]
    # With no zone given, a time that has an offset is told in UTC.
    ticks = times.wall if zone and not is_instant else times.instant
    is_cut = (ticks % step != 0) | (False if is_time(values) else matches(text, r"[.,]\d{6}0*[1-9]"))
    if (bad := flags(values.is_valid()) & (~times.valid | is_cut)).any():
        _refuse(values, bad)
    if is_instant and (clocks := times.valid & ~times.has_offset).any():
        cure = "Use a type with no zone, such as TIMESTAMP_NTZ or DATETIME"
        if not zone:
            _refuse(values, clocks, f"It names no zone. {cure}, or say which with --tz.")
        if (unclear := clocks & _is_unclear(times, zone)).any():
            _refuse(values, unclear, f"The clocks of {zone} show that time twice, or never. {cure}.")
    found = from_numbers((ticks // step).astype(np.int32 if kind == pa.date32() else np.int64))
    return without(found, ~times.valid).view(kind)


def _is_unclear(times: Times, zone: str) -> Flags:
    """Near a change of the zone's offset, a reading of the clock must hold under just one of the two."""
    wall = np.where(times.valid, times.wall, times.wall[times.valid.argmax()])
    before, after = (zone_offsets(wall + shift, zone) for shift in (-DAY, DAY))
    holds = [zone_offsets(wall - offset, zone) == offset for offset in (before, after)]
    found: Flags = (before != after) & (holds[0] == holds[1])
    return found


def _text(values: pa.Array) -> pa.Array:
    return spelt(values, "", lists_as_json=True).view(pa.string())


def _refuse(values: pa.Array, which: Flags, cure: str = _CHANGE) -> NoReturn:
    raise Misfit(f"cannot hold {_text(values.filter(which)[:1])[0].as_py()[:100]!r} as it is. {cure}")
