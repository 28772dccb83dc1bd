"""Arithmetic that gives the same digits on every engine, and NULL where it overflows or divides by zero.

The engines agree on decimals only while an exact result fits in 38 digits: past that the JVM drops places, and Sail
fails. So a product or a quotient is built from parts that do fit.
"""


def sized(sql: str, digits: int, places: int) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({digits},{places}))"


def _sum(*terms: str, sign: str = "+") -> str:
    """Each term leaves one digit free for the carry."""
    total = terms[0]
    for term in terms[1:]:
        total = f"({sized(total, 37, 12)} {sign} {sized(term, 37, 12)})"
    return total


def _product() -> str:
    wholes = [sized(operand, 25, 0) for operand in ("#0", "#1")]
    fractions = [sized(_sum(f"#{place}", whole, sign="-"), 12, 12) for place, whole in enumerate(wholes)]
    fits = f"abs(CAST({wholes[0]} AS DOUBLE) * CAST({wholes[1]} AS DOUBLE)) < 1e26"
    in_parts = _sum(
        f"IF({fits}, {wholes[0]}, NULL) * {wholes[1]}",
        f"{wholes[0]} * {fractions[1]}",
        f"{fractions[0]} * {wholes[1]}",
        f"{fractions[0]} * {fractions[1]}",
    )
    of_small_numbers = sized(f"{sized('#0', 19, 12)} * {sized('#1', 18, 12)}", 38, 12)
    return f"coalesce({of_small_numbers}, {in_parts})"


def _finite(double: str) -> str:
    """Spark would give NaN for the root of -1, and find that greater than any number."""
    return f"IF(abs({double}) <= 1.7976931348623157e308, {double}, NULL)"


def _whole_quotient(dividend: str, divisor: str) -> str:
    return f"(({dividend} - {dividend} % {divisor}) / {divisor})"


def _without_point(operand: str) -> str:
    return sized(f"replace(TRY_CAST({operand} AS STRING), '.', '')", 34, 0)


_DIVIDEND, _DIVISOR = _without_point("#0"), f"nullif({_without_point('#1')}, 0)"
# The part of a quotient after the point is less than 1, so a double holds its 12 places.
_PLACES = f"CAST(round(CAST({_DIVIDEND} % {_DIVISOR} AS DOUBLE) / CAST({_DIVISOR} AS DOUBLE) * 1e12) AS BIGINT)"
_LONGS = "CAST(#0 AS BIGINT), CAST(#1 AS BIGINT)"
# As decimals, integers have room for the opposite of the least one.
_ROOMY, _ROOMY_DIVISOR = sized("#0", 20, 0), f"nullif({sized('#1', 20, 0)}, 0)"
_NOT_ZERO = "IF(#1 = 0, NULL, #1)"
# The JVM rounds a double as it is printed, and Sail as it is stored: 0.285 is stored as 0.28499….
_ROUNDED_AS_PRINTED = f"TRY_CAST(round({sized('CAST(#0 AS STRING)', 38, 22)}, #1) AS STRING)"

FORMS = {
    "+(decimal, decimal)": _sum("#0", "#1"),
    "-(decimal, decimal)": _sum("#0", "#1", sign="-"),
    "*(decimal, decimal)": _product(),
    "/(decimal, decimal)": _sum(_whole_quotient(_DIVIDEND, _DIVISOR), f"{sized(_PLACES, 13, 0)} * 0.000000000001"),
    "div(decimal, decimal)": f"TRY_CAST({_whole_quotient(_DIVIDEND, _DIVISOR)} AS BIGINT)",
    "negative(decimal)": _sum("0", "#0", sign="-"),
    "+(integer, integer)": f"try_add({_LONGS})",
    "-(integer, integer)": f"try_subtract({_LONGS})",
    "*(integer, integer)": f"try_multiply({_LONGS})",
    "/(integer, integer)": f"(CAST(#0 AS DOUBLE) / CAST({_NOT_ZERO} AS DOUBLE))",
    "%(integer, integer)": f"(#0 % IF(#1 = -1, 1, {_NOT_ZERO}))",
    "div(integer, integer)": f"TRY_CAST({_whole_quotient(_ROOMY, _ROOMY_DIVISOR)} AS BIGINT)",
    "negative(integer)": "try_subtract(CAST(0 AS BIGINT), CAST(#0 AS BIGINT))",
    "abs(integer)": f"TRY_CAST(abs({_ROOMY}) AS BIGINT)",
    "round(integer, integer)": f"TRY_CAST(round({_ROOMY}, #1) AS BIGINT)",
    "round(double, integer)": f"IF(abs(#0) < 1e15, coalesce(CAST({_ROUNDED_AS_PRINTED} AS DOUBLE), round(#0, #1)), #0)",
    "floor(double)": "floor(IF(abs(#0) < 9.2e18, #0, NULL))",
    "ceil(double)": "ceil(IF(abs(#0) < 9.2e18, #0, NULL))",
    "div(double, double)": f"TRY_CAST(#0 / {_NOT_ZERO} AS BIGINT)",
    "+(wide, wide)": "try_add(#0, #1)",
    "-(wide, wide)": "try_subtract(#0, #1)",
    "*(wide, wide)": "try_multiply(#0, #1)",
    "/": f"(#0 / {_NOT_ZERO})",
    "%": f"(#0 % {_NOT_ZERO})",
    "div": f"(#0 DIV {_NOT_ZERO})",
    "pmod": f"pmod(#0, {_NOT_ZERO})",
    "positive": "#0",
    "pow": _finite("pow(IF(#0 = 0 AND #1 < 0, NULL, #0), #1)"),
    **{f"{sign}(double, double)": _finite(f"(#0 {sign} #1)") for sign in "+-*"},
    **{f"{sign}(double, double)": _finite(f"(#0 {sign} {_NOT_ZERO})") for sign in "/%"},
    **{
        name: _finite(f"{name}(#0)")
        for name in "acos acosh asin atanh cos cosh cot csc exp expm1 sec sin sinh sqrt tan".split()
    },
    "isnan": "coalesce(isnan(#0), FALSE)",
    "factorial": "factorial(IF(#0 BETWEEN 0 AND 20, #0, NULL))",
    "bit_get": "bit_get(CAST(#0 AS BIGINT), IF(#1 BETWEEN 0 AND 63, #1, NULL))",
}
