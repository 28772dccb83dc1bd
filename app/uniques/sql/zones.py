"""Clocks and instants.

Every time in our SQL is what a clock read, in a session whose zone is UTC: the clock of the run's zone, or else the
one that wrote it. Spark's times are instants. So the calls that go between the two are told the zone, and where a
time names its offset, it is the instant that is compared, subtracted and counted from 1970.
"""

import re
from dataclasses import replace
from datetime import timezone
from functools import reduce

from uniques.sql.datatypes import BOOLEAN, INTEGER, INTERVAL, NULL, TEXT, TIMESTAMP
from uniques.sql.tree import Constant, Read, Step, Typed
from uniques.values.clock import time_zone

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_NO_TIME = Step("as timestamp", (Constant("NULL", NULL),), TIMESTAMP)


def in_zone(step: Step, tz: str | None) -> Typed:
    """The step as Spark means it. Its arguments have been through here already."""
    if tz and step.name == "current_timezone":
        return _zone(tz)
    if tz and _gives_instant(step):
        return Step("from_utc_timestamp", (step, _zone(tz)), TIMESTAMP)
    if not any(arg.type == TIMESTAMP for arg in step.args):
        return step
    first, instants = step.args[0], [_instant(arg, tz) for arg in step.args]
    on_instants = replace(step, args=tuple(utc or arg for utc, arg in zip(instants, step.args, strict=True)))
    known = sum(utc is not None for utc in instants)
    match step.name:
        case "unix_seconds" | "unix_millis" | "unix_micros":
            clock = Step("to_utc_timestamp", (first, _zone(tz)), TIMESTAMP) if tz else first
            return replace(step, args=(_first_known(instants[0], clock),))
        case "from_utc_timestamp" if not tz:
            return replace(step, args=(_first_known(instants[0], first), *step.args[1:]))
        case "between" | "in" if instants[0] and known > 1:
            signs = (">=", "<=") if step.name == "between" else "=" * len(step.args)
            parts = (in_zone(Step(sign, (first, arg), BOOLEAN), tz) for sign, arg in zip(signs, step.args[1:]))  # noqa: B905
            return Step("and" if step.name == "between" else "or", tuple(parts), BOOLEAN)
        case "greatest" | "least" if known > 1:
            return reduce(lambda best, other: _better(best, other, step.name, tz), step.args)
        case "<=>" if known == 2:
            return _first_known(Step("=", on_instants.args, BOOLEAN), step)
        case name if known == 2 and (name in _COMPARISONS or (name in ("-", "timestampdiff") and not tz)):
            # Within one zone, Spark too subtracts what the clock read.
            return _first_known(_without_zone(on_instants), _without_zone(step))
    return _without_zone(step)


def clock_of_text(text: Typed, tz: str | None) -> Step:
    return Step("as timestamp", (text, _zone(tz)) if tz else (text,), TIMESTAMP)


def _instant(node: Typed, tz: str | None) -> Typed | None:
    """The time in UTC, which is NULL for a value that names no offset. None if no value can name one."""
    if node.type != TIMESTAMP:
        return None
    match node:
        case Constant():
            return node.utc
        case Read(kind="time", ddl=None):
            return replace(node, kind="utc")
        case Step() if _gives_instant(node):
            return node
        case Step("from_utc_timestamp", [Step() as inner, _]) if tz and _gives_instant(inner):
            return inner
        case Step("as timestamp", [text, *_]) if text.type == TEXT:
            return Step("as instant", (text,), TIMESTAMP)
        case Step("+" | "-" | "timestampadd", args) if not tz or _adds_no_days(node):
            place = [arg.type for arg in args].index(TIMESTAMP)
            utc = _instant(args[place], tz)
            return utc and replace(node, args=(*args[:place], utc, *args[place + 1 :]))
        case Step("date_trunc", [_, time]) if not tz and (utc := _instant(time, tz)):
            cut, clock, utc = (Step("unix_micros", (each,), INTEGER) for each in (node, time, utc))
            return Step("timestamp_micros", (Step("+", (cut, Step("-", (utc, clock), INTEGER)), INTEGER),), TIMESTAMP)
        case Step("coalesce", [*choices, last]):
            tests = (Step("not", (Step("isnull", (choice,), BOOLEAN),), BOOLEAN) for choice in choices)
            branches = (arg for branch in zip(tests, choices, strict=True) for arg in branch)
            return _instant(Step("case", (*branches, last), TIMESTAMP), tz) if choices else _instant(last, tz)
        case Step("case", args) if any(instants := [_instant(arg, tz) for arg in args]):
            chosen = (arg if arg.type == BOOLEAN else utc or _NO_TIME for arg, utc in zip(args, instants, strict=True))
            return Step("case", tuple(chosen), TIMESTAMP)
    return None


def _gives_instant(step: Step) -> bool:
    match step.name, step.args:
        case "to_timestamp", [time, Constant(pattern)]:
            return time.type == TEXT and bool(re.search("[XxZzOV]", re.sub("'[^']*'", "", pattern)))
        case "make_timestamp", args:
            # The last of so many arguments is a zone.
            return len(args) in (3, 7)
    return step.name in ("timestamp_seconds", "timestamp_millis", "timestamp_micros")


def _adds_no_days(step: Step) -> bool:
    """A day is not always 24 hours in a zone."""
    spans = (arg.value for arg in step.args if isinstance(arg, Constant) and arg.type == INTERVAL)
    return any(re.fullmatch(r"INTERVAL '-?\d+' (HOUR|MINUTE|SECOND)", span) for span in spans)


def _first_known(value: Typed | None, otherwise: Typed) -> Typed:
    if value is None or value == otherwise or isinstance(value, Constant):
        return value or otherwise
    return Step("coalesce", (value, otherwise), otherwise.type)


def _better(best: Typed, other: Typed, name: str, tz: str | None) -> Typed:
    wins = in_zone(Step(">" if name == "greatest" else "<", (other, best), BOOLEAN), tz)
    return Step("case", (Step("or", (Step("isnull", (best,), BOOLEAN), wins), BOOLEAN), other, best), TIMESTAMP)


def _without_zone(step: Step) -> Step:
    """Columns and constants compare as TIMESTAMP_NTZ, which spares giving each value the session's zone."""
    if step.type != BOOLEAN or not all(isinstance(arg, Read | Constant) and arg.type == TIMESTAMP for arg in step.args):
        return step
    args = (
        Constant(arg.value.replace("TIMESTAMP", "TIMESTAMP_NTZ"), TIMESTAMP) if isinstance(arg, Constant) else arg
        for arg in step.args
    )
    return replace(step, args=tuple(replace(a, ddl="TIMESTAMP_NTZ") if isinstance(a, Read) else a for a in args))


def _zone(tz: str) -> Constant:
    zone = time_zone(tz)
    return Constant((str(zone).removeprefix("UTC") or "UTC") if isinstance(zone, timezone) else str(zone), TEXT)
