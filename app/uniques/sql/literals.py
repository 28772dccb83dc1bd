"""Quoted text as the number, time or boolean that is wanted in its place."""

import re

import pyarrow as pa

from uniques.errors import DataError
from uniques.sql.datatypes import BOOLEAN, NUMBERS, TIMES, TIMESTAMP
from uniques.sql.parse import number
from uniques.sql.tree import Constant, WrongSql
from uniques.values.numbers import decimals
from uniques.values.periods import iso_text
from uniques.values.times import parse_times


def read_as(text: str, type_: str, tz: str | None) -> Constant | None:
    """By the rules for a column's values, so that a value equals its own text in quotes."""
    text = text.strip()
    if type_ in NUMBERS:
        digits = decimals(pa.array([text]))[0].as_py()
        return number(digits) if digits else None
    if type_ in TIMES:
        try:
            time = iso_text(parse_times(pa.array([text]), tz))[0].as_py()
        except DataError:
            raise WrongSql(f"write the date {text!r} year first, as in '2014-10-03'.") from None
        return Constant(f"TIMESTAMP '{time}'", TIMESTAMP) if time else None
    return Constant(text.upper(), BOOLEAN) if type_ == BOOLEAN and text.lower() in ("true", "false") else None


def is_iso_time(text: str) -> bool:
    return bool(re.match(r"\d{4}-\d\d-\d\d(?:$|[T ])", text) and read_as(text, TIMESTAMP, None))


def looks_like_time(text: str) -> bool:
    """Bare digits could be a compact date or an epoch, but are more often a code."""
    return not text.replace(".", "", 1).isdigit() and read_as(text, TIMESTAMP, None) is not None
