"""Dates and times. One outside the years 1 to 9999 is NULL, as it is no time in a file."""

from uniques.sql.forms.arithmetic import sized


def _between(sql: str, least: object, most: object) -> str:
    return f"IF({sql} BETWEEN {least} AND {most}, {sql}, NULL)"


def _date(sql: str) -> str:
    return _between(sql, "DATE '0001-01-01'", "DATE '9999-12-31'")


def _timestamp(sql: str) -> str:
    return _between(sql, "TIMESTAMP '0001-01-01 00:00:00'", "TIMESTAMP '9999-12-31 23:59:59.999999'")


def _of_micros(sql: str) -> str:
    return f"timestamp_micros({_between(sql, -62135596800000000, 253402300799999999)})"


def _cut_to(micros: int) -> str:
    return f"(unix_micros(#0) - pmod(unix_micros(#0), {micros}))"


def _days(count: str) -> str:
    """Any more would leave the range of dates, and could overflow on the way."""
    return _between(count, -3_700_000, 3_700_000)


def _padded(number: str, most: int) -> str:
    return f"lpad(CAST({_between(number, 1, most)} AS STRING), {len(str(most))}, '0')"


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
    "dayname": "date_format(#0, 'EEE')",
    "monthname": "date_format(#0, 'MMM')",
    "date_add": _date(f"date_add(#0, {_days('#1')})"),
    "+(date, integer)": _date(f"date_add(#0, {_days('#1')})"),
    "+(integer, date)": _date(f"date_add(#1, {_days('#0')})"),
    "date_sub": _date(f"date_sub(#0, {_days('#1')})"),
    "-(date, integer)": _date(f"date_sub(#0, {_days('#1')})"),
    "add_months": _date(f"add_months(#0, {_between('#1', -120_000, 120_000)})"),
    "+(date, interval)": _date("CAST(CAST(#0 AS TIMESTAMP) + #1 AS DATE)"),
    "-(date, interval)": _date("CAST(CAST(#0 AS TIMESTAMP) - #1 AS DATE)"),
    "+(timestamp, interval)": _timestamp("(#0 + #1)"),
    "+(interval, timestamp)": _timestamp("(#1 + #0)"),
    "-(timestamp, interval)": _timestamp("(#0 - #1)"),
    "timestampadd": _timestamp("timestampadd(#0, #1, #2)"),
    "make_date": f"TRY_CAST(concat({_padded('#0', 9999)}, '-', {_padded('#1', 12)}, '-', {_padded('#2', 31)}) AS DATE)",
    "date_from_unix_date": _date(f"date_from_unix_date({_days('#0')})"),
    "timestamp_seconds": _of_micros(f"CAST({sized('#0', 18, 6)} * 1000000 AS BIGINT)"),
    "timestamp_millis": _of_micros("try_multiply(CAST(#0 AS BIGINT), CAST(1000 AS BIGINT))"),
    "timestamp_micros": _of_micros("CAST(#0 AS BIGINT)"),
    # Before 1970, Sail would round up.
    "unix_seconds": f"({_cut_to(1_000_000)} DIV 1000000)",
    "unix_millis": f"({_cut_to(1000)} DIV 1000)",
    "to_timestamp(text, text)": "try_to_timestamp(#0, #1)",
    "to_timestamp(timestamp, text)": "#0",
    "to_timestamp(date, text)": "CAST(#0 AS TIMESTAMP)",
    **_by_keyword("trunc(date, '{}')", _FIRST_DAYS),
    **_by_keyword(
        "date_trunc('{}', timestamp)",
        {unit: f"CAST({form.replace('#0', 'CAST(#1 AS DATE)')} AS TIMESTAMP)" for unit, form in _FIRST_DAYS.items()}
        | {unit: f"timestamp_micros({_cut_to(micros).replace('#0', '#1')})" for unit, micros in _MICROS.items()},
    ),
    **_by_keyword("date_part('{}', timestamp)", _PARTS),
}
