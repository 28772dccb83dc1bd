"""The ways to write a time, and where each keeps its numbers. Nothing here loads Arrow.

A time's outline is its text with every digit as 0, such as `00/Oct/0000:00:00:00 +0000`. A column of millions of times
has only a few outlines, so each is matched against the forms once, and says where all its times have their digits.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from uniques.values.clock import EPOCH_PATTERN

_FRACTION = r"(?:[.,](?P<fraction>\d+))?"
# Go, Java and JavaScript write the zone's name after its offset. A name alone, such as CST, fixes no offset.
_ZONE = (
    r"(?: ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[+-])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?)"
    r"(?:\[[A-Z/_]+\]| \([^()]+\)| UTC| [A-Z]{1,3}T)?)?"
)
_CLOCK = (
    r"(?P<before>上午|下午)? ?(?P<hour>\d\d?)"
    rf"(?:[:时点](?P<minute>\d\d?)(?:[:分](?P<second>\d\d?){_FRACTION})?)?[时点分秒]?"
    rf"(?: ?(?P<after>[AP])\.?M\.?)?{_ZONE}"
)
_COMPACT_DATE = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
_WEEKDAYS = "MON|TUE|WED|THU|FRI|SAT|SUN"
_WEEKDAY = rf"(?:(?:{_WEEKDAYS})[A-Z]*,? )?"
_MONTH_NAMES = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()
_MONTHS = {name[:letters]: number for number, name in enumerate(_MONTH_NAMES, 1) for letters in (None, 3, 4)}
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:ST|ND|RD|TH)?", r"(?P<name>[A-Z]+)\.?", r"(?P<year>\d{4})"
# Seconds, then milliseconds, then microseconds and nanoseconds.
_EPOCH_FORMS = (
    r"(?P<epoch>\d{9,10})(?:\.(?P<fraction>\d+))?",
    r"(?P<epoch>\d{9,10})(?P<fraction>\d{3})(?P<micros>\.\d+)?",
    r"(?P<epoch>\d{10})(?P<fraction>\d{6})(?P<nanos>(?:\d{3})?(?:\.\d+)?)",
)
_FORMS = (
    *_EPOCH_FORMS,
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:(?:T|,? +){_CLOCK})?",
    rf"\[?{_WEEKDAY}{_DAY}\.?[-/ ]{_NAME},?[-/ ]{_YEAR}(?:(?::|,? +){_CLOCK})?\]?",
    rf"{_COMPACT_DATE}(?: +{_CLOCK})?",
    rf"{_COMPACT_DATE}[T ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_FRACTION}{_ZONE}",
    rf"{_COMPACT_DATE}(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<fraction>\d{{3}})",
    rf"{_COMPACT_DATE}T(?P<hour>\d\d)(?::?(?P<minute>\d\d)(?::(?P<second>\d\d){_FRACTION})?)?{_ZONE}",
    rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号](?: ?(?:星期|周).)?(?: *{_CLOCK})?",
    rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}(?:,? +{_CLOCK})?",
    rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} {_YEAR}",
    rf"{_YEAR}-?W(?P<week>\d\d)-?(?P<day>\d)(?:T{_CLOCK})?",
    rf"{_YEAR}-(?P<ordinal>\d{{3}})(?:T{_CLOCK})?",
)
_EITHER_ORDER = r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d|\d{4})(?:[ T,]|$)"
# strftime's usual codes, as parts of a form.
_CODES = {
    "%Y": _YEAR,
    "%y": r"(?P<short_year>\d\d)",
    "%m": r"(?P<month>\d\d?)",
    "%d": r"(?P<day>\d\d?)",
    "%M": r"(?P<minute>\d\d?)",
    "%S": r"(?P<second>\d\d?)",
    "%f": r"(?P<fraction>\d+)",
    "%p": "(?P<after>[AP])M",
    "%z": r"(?P<zone>Z|(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d))",
    "%a": f"(?:{_WEEKDAYS})",
    **dict.fromkeys(("%H", "%I"), r"(?P<hour>\d\d?)"),
    **dict.fromkeys(("%b", "%B"), "(?P<name>[A-Z]+)"),
}
_FRACTION_DIGITS = 6
# The digits that a time's microseconds leave out make its `rest`, counted in parts of a second with so many places.
REST_PLACES = 18
# The groups that may have such digits, each with the decimal place of its first one.
_FIRST_PLACES = {"fraction": 1, "micros": 4, "nanos": 7}
_HALVES = {"上午": 0, "A": 0, "下午": 12, "P": 12}


@dataclass(frozen=True)
class Template:
    """How to read the times that share an outline. One with no digits is no time."""

    # For each number, such as `year`: at which byte each of its digits stands, and what a 1 is worth there.
    digits: Mapping[str, Sequence[tuple[int, int]]] = field(default_factory=dict)
    named_month: int = 0
    # The hour at which its half of the day starts, or -1 on a clock of 24 hours.
    half: int = -1
    # Of the offset from UTC; 0 if there is none.
    sign: int = 0
    # Whether day and month could stand in either order.
    is_ambiguous: bool = False


@lru_cache(maxsize=1 << 14)
def template(outline: str, pattern: str | None) -> Template:
    """`outline` is in capitals. With a pattern, a time that has no template may still be one that strptime reads."""
    forms = _FORMS if pattern is None else _forms_of(pattern)
    found = next(filter(None, (re.fullmatch(form, outline, re.ASCII) for form in forms)), None)
    if not found:
        return Template(is_ambiguous=not pattern and bool(re.match(_EITHER_ORDER, outline, re.ASCII)))
    parts, digits = {name: text for name, text in found.groupdict().items() if text}, {}
    for name, text in parts.items():
        if text.isdigit():
            start, count = len(outline[: found.start(name)].encode()), len(text)
            width = _FRACTION_DIGITS if name == "fraction" else count
            digits[name] = [(start + place, 10 ** (width - 1 - place)) for place in range(min(count, width))]
    read = {byte for byte, _ in digits.get("fraction", ())}
    digits["rest"] = [
        each for name in _FIRST_PLACES if name in parts for each in _worths(found, name) if each[0] not in read
    ]
    return Template(
        digits,
        _MONTHS.get(parts.get("name", ""), 0),
        _HALVES.get(parts.get("before") or parts.get("after", ""), -1),
        -1 if parts.get("sign") == "-" else int("zone" in parts),
    )


def _worths(found: re.Match[str], name: str) -> list[tuple[int, int]]:
    """The byte of each digit in a part of a second, and what a 1 is worth there."""
    start = len(found.string[: found.start(name)].encode())
    at = [start + index for index, character in enumerate(found[name]) if character != "."]
    places = range(_FIRST_PLACES[name], REST_PLACES + 1)
    return [(byte, 10 ** (REST_PLACES - place)) for byte, place in zip(at, places, strict=False)]


def _forms_of(pattern: str) -> Sequence[str]:
    """No form at all, if the pattern has something that only strptime knows."""
    if pattern == EPOCH_PATTERN:
        return _EPOCH_FORMS
    pieces = re.findall(r"(?s)%?.", pattern)
    if ("%I" in pieces) != ("%p" in pieces) or any(re.match(r"[%\d]", each) for each in set(pieces) - set(_CODES)):
        return ()
    form = "".join(_CODES.get(piece) or re.escape(piece.encode().upper().decode()) for piece in pieces)
    # Where numbers touch, only their full width shows where each ends.
    return (form.replace(r"\d\d?", r"\d\d") if re.search("%[YymdHIMS]%[YymdHIMSf]", pattern) else form,)
