"""Numbers as SQL writes them, and quoted text as the number, time or boolean that is wanted in its place."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from uniques.errors import DataError
from uniques.sql.datatypes import BOOLEAN, DATE, DOUBLE, INTEGER, NUMBERS, TIMES, TIMESTAMP, decimal, family
from uniques.sql.decimals import MOST_DIGITS
from uniques.sql.tree import Call, Constant, Node, WrongSql
from uniques.values.clock import EPOCH, time_zone

PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_ISO_TIME = re.compile(r"[12]\d{3}-\d\d-\d\d(?:[T ][0-2]\d:\d\d(?::\d\d)?(?:Z|[+-][01]\d:[0-5]\d)?)?", re.ASCII)
_SUFFIXES = {"Y": "TINYINT", "S": "SMALLINT", "L": "BIGINT", "F": "FLOAT", "D": "DOUBLE"}


def number(written: str) -> Node:
    """With the type that Spark gives it, which a last letter may name, as in `5L`."""
    digits = written.upper().rstrip("YSLFDB")
    suffix = written.upper()[len(digits) :]
    if suffix == "BD":
        digits = f"{Decimal(digits):f}"
        return Call("cast", (_plain(digits), Constant(decimal_of(digits).upper())))
    return Call("cast", (_plain(digits), Constant(_SUFFIXES[suffix]))) if suffix else _plain(digits)


def decimal_of(digits: str) -> str:
    """The least of Spark's decimals that holds a number."""
    whole, _, places = digits.lstrip("+-").partition(".")
    return decimal(max(len(whole.lstrip("0")) + len(places), 1), len(places))


def _plain(digits: str) -> Constant:
    digits = digits.removeprefix("+")
    if "E" in digits or len(digits.replace(".", "").lstrip("-")) > MOST_DIGITS:
        return Constant(digits if "E" in digits else f"{digits}E0", DOUBLE)
    if "." not in digits and -(2**63) <= int(digits) < 2**63:
        return Constant(str(int(digits)), INTEGER)
    return Constant(digits, decimal_of(digits))


def moment(time: datetime, tz: str | None) -> Constant:
    """What the clock read in the run's zone, or else as it is written."""
    if not time.tzinfo:
        return Constant(f"TIMESTAMP '{time.isoformat(' ')}'", TIMESTAMP)
    if tz:
        time = time.astimezone(time_zone(tz))
    clock, utc = (moment(each.replace(tzinfo=None), None) for each in (time, time.astimezone(timezone.utc)))
    return Constant(clock.value, TIMESTAMP, utc)


def read_as(text: str, type_: str, tz: str | None) -> Constant | None:
    """By the rules for a column's values, so that a value equals its own text in quotes."""
    text = text.strip()
    if type_ == BOOLEAN:
        return Constant(text.upper(), BOOLEAN) if text.lower() in ("true", "false") else None
    if not re.search(r"\d", text):
        return None
    if family(type_) in NUMBERS:
        digits = text if PLAIN_NUMBER.fullmatch(text) else _other_number(text)
        return _plain(digits) if digits else None
    if type_ not in TIMES or not (time := _time(text, tz)):
        return None
    return Constant(f"DATE '{time.value.split()[1][1:]}'", DATE) if type_ == DATE else time


def is_iso_time(text: str) -> bool:
    return bool(re.match(r"\d{4}-\d\d-\d\d(?:$|[T ])", text) and read_as(text, TIMESTAMP, None))


def looks_like_time(text: str) -> bool:
    """Bare digits could be a compact date or an epoch, but are more often a number."""
    return not PLAIN_NUMBER.fullmatch(text) and read_as(text, TIMESTAMP, None) is not None


def _other_number(text: str) -> str | None:
    from uniques.values.arrays import from_texts  # noqa: PLC0415 - Arrow is slow to import
    from uniques.values.numbers import decimals  # noqa: PLC0415

    digits: str | None = decimals(from_texts([text]))[0].as_py()
    return digits


def _time(text: str, tz: str | None) -> Constant | None:
    if _ISO_TIME.fullmatch(text):
        with suppress(ValueError):
            return moment(datetime.fromisoformat(text.replace("Z", "+00:00")), tz)
    from uniques.values.arrays import from_texts  # noqa: PLC0415 - Arrow is slow to import
    from uniques.values.times import parse_times  # noqa: PLC0415

    try:
        times = parse_times(from_texts([text]), tz)
    except DataError:
        raise WrongSql(f"write the date {text!r} year first, as in '2014-10-03'.") from None
    if not times.valid[0]:
        return None
    # In UTC, the last hours of 9999 may be past what Python holds.
    spans = (min(timedelta(microseconds=int(each[0])), datetime.max - EPOCH) for each in (times.wall, times.instant))
    clock, utc = (moment(EPOCH + span, None) for span in spans)
    return Constant(clock.value, TIMESTAMP, utc if times.has_offset[0] else None)
