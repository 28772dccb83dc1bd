"""Where a column's value must lie for a condition to be true, so that a reader can skip data by its statistics."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from uniques.sql.datatypes import BOOLEAN, DATE, NUMBERS, TEXT, TIMES
from uniques.sql.tree import Constant, Read, Step, Typed

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
# More than a number moves when it is rounded to 12 places, or to a double.
_ROUNDING, _RELATIVE_ROUNDING, _ALL_DIGITS = Decimal("1e-12"), Decimal("1e-15"), Context(prec=100)


@dataclass(frozen=True)
class Bound:
    """The condition is true only of a record whose `column`, read as `kind`, is not missing and lies within this.

    number    `low` and `high` are Decimals. NaN is above every number, as in Spark.
    time      they are datetimes with no zone: what the clock read in the run's zone
    text      `values` holds the trimmed texts. Statistics are of untrimmed values, so they alone prove nothing.
    boolean   `values` holds True or False

    Both ends are included, and None is no limit. A bound may be wider than the condition, and is never narrower.
    """

    column: str
    kind: str
    low: Any = None
    high: Any = None
    values: frozenset[Any] | None = None


def bounds_of(node: Typed) -> list[Bound]:
    """All of them hold, and a column may have several."""
    match node:
        case Read(column, "boolean"):
            return [Bound(column, "boolean", values=frozenset([True]))]
        case Step("not", [Read(column, "boolean")]):
            return [Bound(column, "boolean", values=frozenset([False]))]
        case Step("and", parts):
            return [bound for part in parts for bound in bounds_of(part)]
        case Step("or" | "coalesce", parts):
            return reduce(_either, map(bounds_of, parts))
        case Step("in", [value, *choices]):
            return reduce(_either, (_compared(value, "=", choice) for choice in choices))
        case Step("between", [value, low, high]):
            return _compared(value, ">=", low) + _compared(value, "<=", high)
        case Step(sign, [left, right]) if sign in _MIRRORED:
            return _compared(left, sign, right) + _compared(right, _MIRRORED[sign], left)
    return []


def _compared(value: Typed, sign: str, limit: Typed) -> list[Bound]:
    days = 0
    while isinstance(value, Step) and value.name.startswith("as ") and _keeps_order(value):
        days, value = days + (value.type == DATE), value.args[0]
    while isinstance(limit, Step) and limit.name.startswith("as ") and _keeps_order(limit):
        days, limit = days + (limit.type == DATE), limit.args[0]
    if not (isinstance(value, Read) and isinstance(limit, Constant)):
        return []
    if value.type == limit.type and value.type in (TEXT, BOOLEAN) and sign == "=":
        sought = limit.value if value.type == TEXT else limit.value.upper() == "TRUE"
        return [Bound(value.column, value.kind, values=frozenset([sought]))]
    low: Any
    high: Any
    try:
        if value.type in NUMBERS and limit.type in NUMBERS:
            kind, number = "number", Decimal(limit.value)
            margin = _ROUNDING + abs(number) * _RELATIVE_ROUNDING
            low, high = _ALL_DIGITS.subtract(number, margin), _ALL_DIGITS.add(number, margin)
        elif value.type in TIMES and limit.type in TIMES:
            # A date stands for any time of its day, and no clock is a day away from UTC.
            kind, time = "time", datetime.fromisoformat(limit.value.split("'")[1])
            span = timedelta(days + (value.type == DATE) + (value.kind == "utc"))
            low, high = time - span, time + span
        else:
            return []
    except (ArithmeticError, ValueError):
        return []
    return [Bound(value.column, kind, None if "<" in sign else low, None if ">" in sign else high)]


def _keeps_order(conversion: Step) -> bool:
    types = (conversion.args[0].type, conversion.type)
    is_wider = set(types) <= set(NUMBERS) and NUMBERS.index(types[0]) <= NUMBERS.index(types[1])
    return is_wider or set(types) <= set(TIMES)


def _either(these: list[Bound], those: list[Bound]) -> list[Bound]:
    """For each column that both sides limit, a bound that takes in both."""
    ours, theirs = _tightest(these), _tightest(those)
    return [_around(bound, theirs[key]) for key, bound in ours.items() if key in theirs]


def _tightest(bounds: list[Bound]) -> dict[tuple[str, str], Bound]:
    found: dict[tuple[str, str], Bound] = {}
    for bound in bounds:
        earlier = found.get((bound.column, bound.kind), bound)
        low = max((end for end in (earlier.low, bound.low) if end is not None), default=None)
        high = min((end for end in (earlier.high, bound.high) if end is not None), default=None)
        found[bound.column, bound.kind] = replace(earlier, low=low, high=high)
    return found


def _around(one: Bound, other: Bound) -> Bound:
    if one.values is not None and other.values is not None:
        return replace(one, values=one.values | other.values)
    low = None if None in (one.low, other.low) else min(one.low, other.low)
    return replace(one, low=low, high=None if None in (one.high, other.high) else max(one.high, other.high))
