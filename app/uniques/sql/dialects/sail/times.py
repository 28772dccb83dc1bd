"""Dates and times."""

import re

from uniques.sql.forms.guards import between, in_dates, in_times

OFFSET = re.compile(r"UTC|GMT|Z|(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>0?\d|1[0-7])(?::?(?P<minutes>[0-5]\d))?")


def shifted(zone: str, is_from_utc: bool) -> str | None:
    """Sail knows only zones that have a name."""
    if not (offset := OFFSET.fullmatch(zone)):
        return None
    minutes = int(offset["hours"] or 0) * 60 + int(offset["minutes"] or 0)
    sign = "-" if (offset["sign"] == "-") == is_from_utc else "+"
    return in_times(f"(#0 {sign} INTERVAL '{minutes}' MINUTE)")


def _cut_to(micros: int) -> str:
    return f"(unix_micros(#0) - pmod(unix_micros(#0), {micros}))"


def _padded(number: str, most: int) -> str:
    return f"lpad(CAST({between(number, 1, most)} AS STRING), {len(str(most))}, '0')"


_WEEKDAY = "((dayofweek(#0) + 5) % 7)"
_MONTH_START = "date_sub(#0, day(#0) - 1)"
# Sail's own `trunc` and `date_trunc` fail outside the years 1678 to 2261.
_FIRST_DAYS = {
    "year yyyy yy": "date_sub(#0, dayofyear(#0) - 1)",
    "quarter": f"add_months({_MONTH_START}, 0 - (month(#0) - 1) % 3)",
    "month mm mon": _MONTH_START,
    "week": f"date_sub(#0, {_WEEKDAY})",
}
_MICROS = {"day dd": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}
_PARTS = {
    "dayofweek dow": "dayofweek(#1)",
    "dayofweek_iso dow_iso": f"({_WEEKDAY.replace('#0', '#1')} + 1)",
}


def _by_keyword(name: str, forms: dict[str, str]) -> dict[str, str]:
    return {name.format(keyword): form for keywords, form in forms.items() for keyword in keywords.split()}


FORMS = {
    "weekday": _WEEKDAY,
    **{f"{sign}(date, interval)": in_dates(f"CAST(CAST(#0 AS TIMESTAMP) {sign} #1 AS DATE)") for sign in "+-"},
    # Only their number of days is portable, so that is all that is worked out.
    "-(date, date)": "datediff(#0, #1)",
    "make_date": f"TRY_CAST(concat({_padded('#0', 9999)}, '-', {_padded('#1', 12)}, '-', {_padded('#2', 31)}) AS DATE)",
    # Before 1970, Sail would round up.
    "unix_seconds": f"({_cut_to(1_000_000)} DIV 1000000)",
    "unix_millis": f"({_cut_to(1000)} DIV 1000)",
    **_by_keyword("trunc(date, '{}')", _FIRST_DAYS),
    **_by_keyword(
        "date_trunc('{}', timestamp)",
        {unit: f"CAST({form.replace('#0', 'CAST(#1 AS DATE)')} AS TIMESTAMP)" for unit, form in _FIRST_DAYS.items()}
        | {unit: f"timestamp_micros({_cut_to(micros).replace('#0', '#1')})" for unit, micros in _MICROS.items()},
    ),
    **_by_keyword("date_part('{}', timestamp)", _PARTS),
}
