"""Where a column's value must lie for a condition to be true, so that a reader can skip data by its statistics."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from uniques.sql.datatypes import BOOLEAN, DATE, DECIMAL, DIGITS, DOUBLE, EXACT, INTEGER, NUMBERS, TEXT, TIMES, family
from uniques.sql.tree import Constant, Read, Step, Typed

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_WIDENING = (INTEGER, DECIMAL, DIGITS, EXACT, DOUBLE)
_SPAN = re.compile(r"INTERVAL '(-?\d{1,6})' (WEEK|DAY|HOUR|MINUTE|SECOND)")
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
    value, days = _unconverted(value)
    limit, limit_days = _unconverted(limit)
    shift = timedelta()
    match limit:
        case Step("+" | "-" as plus, [start, Constant(interval)]) if span := _SPAN.fullmatch(interval):
            shift = timedelta(**{f"{span[2].lower()}s": int(span[1]) * (1 if plus == "+" else -1)})
            limit, start_days = _unconverted(start)
            limit_days += start_days
    if not (isinstance(value, Read) and isinstance(limit, Constant)):
        return []
    if value.type == limit.type and value.type in (TEXT, BOOLEAN) and sign == "=":
        sought = limit.value if value.type == TEXT else limit.value.upper() == "TRUE"
        return [Bound(value.column, value.kind, values=frozenset([sought]))]
    low: Any
    high: Any
    try:
        if family(value.type) in _WIDENING and family(limit.type) in NUMBERS:
            kind, number = "number", Decimal(limit.value)
            margin = _ROUNDING + abs(number) * _RELATIVE_ROUNDING
            low, high = _ALL_DIGITS.subtract(number, margin), _ALL_DIGITS.add(number, margin)
        elif value.type in TIMES and limit.type in TIMES:
            # A date stands for any time of its day, and no clock is a day away from UTC.
            kind, time = "time", datetime.fromisoformat(limit.value.split("'")[1]) + shift
            slack = timedelta(days + limit_days + (value.type == DATE) + (value.kind == "utc"))
            low, high = time - slack, time + slack
        else:
            return []
    except (ArithmeticError, ValueError):
        return []
    return [Bound(value.column, kind, None if "<" in sign else low, None if ">" in sign else high)]


def _unconverted(node: Typed) -> tuple[Typed, int]:
    """Without the conversions that keep its order, and by how many days those may have moved it."""
    if isinstance(node, Step) and node.name == f"as {family(node.type)}":
        types = [family(node.args[0].type), family(node.type)]
        is_wider = set(types) <= set(_WIDENING) and types == sorted(types, key=_WIDENING.index)
        if is_wider or set(types) <= set(TIMES):
            inner, days = _unconverted(node.args[0])
            return inner, days + (node.type == DATE)
    return node, 0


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
