"""NULL where there is no value. Spark would fail the run in ANSI mode, or else wrap an integer around or give NaN."""

from uniques.sql.forms.exact import sized


def between(sql: str, least: object, most: object) -> str:
    return f"IF({sql} BETWEEN {least} AND {most}, {sql}, NULL)"


def in_dates(sql: str) -> str:
    """A date outside the years 1 to 9999 is NULL, as it is no time in a file."""
    return between(sql, "DATE '0001-01-01'", "DATE '9999-12-31'")


def in_times(sql: str) -> str:
    return between(sql, "TIMESTAMP '0001-01-01 00:00:00'", "TIMESTAMP '9999-12-31 23:59:59.999999'")


def _of_micros(sql: str) -> str:
    return f"timestamp_micros({between(sql, -62135596800000000, 253402300799999999)})"


def _days(count: str) -> str:
    """Any more would leave the range of dates, and could overflow on the way."""
    return between(count, -3_700_000, 3_700_000)


def _from_either_end(place: str) -> str:
    """A place that counts from 1, or back from -1. It cannot be 0, nor the least integer."""
    return f"IF({place} = 0, NULL, IF({place} < -2147483647, -2147483647, {place}))"


_LONGS = "CAST(#0 AS BIGINT), CAST(#1 AS BIGINT)"
# As a decimal, an integer has room for the opposite of the least one.
ROOMY = sized("#0", 20, 0)
NOT_ZERO = "IF(#1 = 0, NULL, #1)"
_AT_OFFSET = "try_element_at(#0, IF(#1 BETWEEN 0 AND 2147483646, #1, NULL) + 1)"
_BASE64 = "'^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?$'"
_MORE = "%[89ab][0-9a-f]"
# One character of UTF-8, escaped. On any other `%`, `url_decode` fails or guesses.
_ESCAPED_CHARACTER = (
    f"(?i)%[0-7][0-9a-f]|(?:%c[2-9a-f]|%d[0-9a-f]|%e0%[ab][0-9a-f]|%ed%[89][0-9a-f]|%e[1-9abcef]{_MORE}"
    f"|(?:%f0%[9ab][0-9a-f]|%f[1-3]{_MORE}|%f4%8[0-9a-f]){_MORE}){_MORE}"
)

FORMS = {
    # Numbers.
    "+(integer, integer)": f"try_add({_LONGS})",
    "-(integer, integer)": f"try_subtract({_LONGS})",
    "*(integer, integer)": f"try_multiply({_LONGS})",
    "negative(integer)": "try_subtract(CAST(0 AS BIGINT), CAST(#0 AS BIGINT))",
    "abs(integer)": f"TRY_CAST(abs({ROOMY}) AS BIGINT)",
    "round(integer, integer)": f"TRY_CAST(round({ROOMY}, #1) AS BIGINT)",
    "div(integer, integer)": f"IF(#1 = -1, try_subtract(CAST(0 AS BIGINT), CAST(#0 AS BIGINT)), #0 DIV {NOT_ZERO})",
    "div(exact, exact)": "IF(greatest(abs(#0), abs(#1)) < 1e22 AND abs(try_divide(#0, #1)) < 9223372036854775808, "
    "#0 DIV #1, NULL)",
    "div(double, double)": f"TRY_CAST(#0 / {NOT_ZERO} AS BIGINT)",
    "/": "try_divide(#0, #1)",
    "%": f"(#0 % {NOT_ZERO})",
    # Inside an IF, a constant would count as a wider decimal.
    "%(decimal, decimal)": "IF(#1 = 0, NULL, #0 % #1)",
    "div": f"(#0 DIV {NOT_ZERO})",
    "pmod": f"pmod(#0, {NOT_ZERO})",
    **{f"{name}(double)": f"{name}(IF(abs(#0) < 9.2e18, #0, NULL))" for name in ("floor", "ceil")},
    # Spark finds NaN greater than any number.
    **{name: f"nanvl({name}(#0), NULL)" for name in "acos acosh asin atanh cos cot csc sec sin sqrt tan".split()},
    "pow": "nanvl(pow(IF(#0 = 0 AND #1 < 0, NULL, #0), #1), NULL)",
    "bit_get": "bit_get(CAST(#0 AS BIGINT), IF(#1 BETWEEN 0 AND 63, #1, NULL))",
    # Times.
    **dict.fromkeys(("date_add", "+(date, integer)"), in_dates(f"date_add(#0, {_days('#1')})")),
    **dict.fromkeys(("date_sub", "-(date, integer)"), in_dates(f"date_sub(#0, {_days('#1')})")),
    "+(integer, date)": in_dates(f"date_add(#1, {_days('#0')})"),
    "add_months": in_dates(f"add_months(#0, {between('#1', -120_000, 120_000)})"),
    "make_date": in_dates("make_date(#0, #1, #2)"),
    "date_from_unix_date": in_dates(f"date_from_unix_date({_days('#0')})"),
    **{f"{sign}(date, interval)": in_dates(f"(#0 {sign} #1)") for sign in "+-"},
    **{f"{sign}(timestamp, interval)": in_times(f"(#0 {sign} #1)") for sign in "+-"},
    "+(interval, timestamp)": in_times("(#1 + #0)"),
    **{name: in_times(f"{name}(#0, #1)") for name in ("from_utc_timestamp", "to_utc_timestamp")},
    "timestampadd": in_times("timestampadd(#0, #1, #2)"),
    "timestamp_seconds": _of_micros(f"CAST({sized('#0', 18, 6)} * 1000000 AS BIGINT)"),
    "timestamp_millis": _of_micros("try_multiply(CAST(#0 AS BIGINT), CAST(1000 AS BIGINT))"),
    "timestamp_micros": _of_micros("CAST(#0 AS BIGINT)"),
    "to_timestamp(text, text)": "try_to_timestamp(#0, #1)",
    # Text, lists and maps.
    "split_part": f"split_part(#0, #1, {_from_either_end('#2')})",
    "substring_index": "substring_index(#0, #1, IF(#2 < -2147483647, -2147483647, #2))",
    "unbase64": f"unbase64(IF(#0 RLIKE {_BASE64}, #0, NULL))",
    "url_decode": f"url_decode(IF(contains(regexp_replace(#0, '{_ESCAPED_CHARACTER}', ''), '%'), NULL, #0))",
    **dict.fromkeys(("[](list, integer)", "get"), _AT_OFFSET),
    **dict.fromkeys(("[](map, text)", "element_at"), "try_element_at(#0, #1)"),
    "element_at(list, integer)": f"try_element_at(#0, {_from_either_end('#1')})",
    "size": "IF(#0 IS NULL, NULL, size(#0))",
    "slice": f"slice(#0, {_from_either_end('#1')}, IF(#2 < 0, NULL, #2))",
    "array_insert": f"array_insert(#0, {_from_either_end('#1')}, #2)",
    # Spark 3.5 has neither.
    "dayname": "date_format(#0, 'EEE')",
    "monthname": "date_format(#0, 'MMM')",
}
