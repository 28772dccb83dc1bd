"""Arithmetic that gives the same digits on every engine, and NULL where it overflows or divides by zero.

The engines agree on decimals only while an exact result fits in 38 digits: past that the JVM drops places, and Sail
fails. So a product or a quotient is built from parts that do fit. In a template, `#0` and `#1` are the operands.
"""

from uniques.read.sql.types import DECIMAL, DECIMAL_DDL, DOUBLE, INTEGER, WIDE


def _sized(sql: str, digits: int, places: int) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({digits},{places}))"


def _sum(*terms: str, sign: str = "+") -> str:
    """Each term leaves one digit free for the carry."""
    total = terms[0]
    for term in terms[1:]:
        total = f"({_sized(total, 37, 12)} {sign} {_sized(term, 37, 12)})"
    return total


def _product() -> str:
    wholes = [_sized(operand, 25, 0) for operand in ("#0", "#1")]
    fractions = [_sized(_sum(f"#{place}", whole, sign="-"), 12, 12) for place, whole in enumerate(wholes)]
    fits = f"abs(CAST({wholes[0]} AS DOUBLE) * CAST({wholes[1]} AS DOUBLE)) < 1e26"
    in_parts = _sum(
        f"IF({fits}, {wholes[0]}, NULL) * {wholes[1]}",
        f"{wholes[0]} * {fractions[1]}",
        f"{fractions[0]} * {wholes[1]}",
        f"{fractions[0]} * {fractions[1]}",
    )
    of_small_numbers = _sized(f"{_sized('#0', 19, 12)} * {_sized('#1', 18, 12)}", 38, 12)
    return f"coalesce({of_small_numbers}, {in_parts})"


def _without_point(operand: str) -> str:
    return _sized(f"replace(TRY_CAST({operand} AS STRING), '.', '')", 34, 0)


_DIVIDEND, _DIVISOR = _without_point("#0"), f"nullif({_without_point('#1')}, 0)"
_REST = f"({_DIVIDEND} % {_DIVISOR})"
_WHOLE_QUOTIENT = f"(({_DIVIDEND} - {_REST}) / {_DIVISOR})"
# The part after the point is less than 1, so a double holds its 12 places.
_PLACES = f"CAST(round(CAST({_REST} AS DOUBLE) / CAST({_DIVISOR} AS DOUBLE) * 1e12) AS BIGINT)"
_LONG = ("CAST(#0 AS BIGINT)", "CAST(#1 AS BIGINT)")
_REMAINDER = "(#0 % nullif(#1, 0))"

# By the name of the operation and the type of its operands.
ARITHMETIC = {
    ("+", DECIMAL): _sum("#0", "#1"),
    ("-", DECIMAL): _sum("#0", "#1", sign="-"),
    ("*", DECIMAL): _product(),
    ("/", DECIMAL): _sum(_WHOLE_QUOTIENT, f"{_sized(_PLACES, 13, 0)} * 0.000000000001"),
    ("%", DECIMAL): f"CAST({_REMAINDER} AS {DECIMAL_DDL})",
    ("div", DECIMAL): f"TRY_CAST({_WHOLE_QUOTIENT} AS BIGINT)",
    ("negative", DECIMAL): _sum("0", "#0", sign="-"),
    ("+", INTEGER): "try_add({}, {})".format(*_LONG),
    ("-", INTEGER): "try_subtract({}, {})".format(*_LONG),
    ("*", INTEGER): "try_multiply({}, {})".format(*_LONG),
    ("/", INTEGER): "(CAST(#0 AS DOUBLE) / nullif(CAST(#1 AS DOUBLE), 0))",
    # The least integer has no opposite, and dividing it by -1 overflows.
    ("%", INTEGER): "({} % nullif(IF(#1 = -1, 1, {}), 0))".format(*_LONG),
    ("div", INTEGER): f"TRY_CAST((({_sized('#0', 20, 0)} - #0 % nullif({_sized('#1', 20, 0)}, 0)) / "
    f"nullif({_sized('#1', 20, 0)}, 0)) AS BIGINT)",
    ("negative", INTEGER): f"try_subtract(CAST(0 AS BIGINT), {_LONG[0]})",
    ("abs", INTEGER): f"TRY_CAST(abs({_sized('#0', 20, 0)}) AS BIGINT)",
    ("/", DOUBLE): "(#0 / IF(#1 = 0, NULL, #1))",
    ("%", DOUBLE): "(#0 % IF(#1 = 0, NULL, #1))",
    ("div", DOUBLE): "TRY_CAST(#0 / IF(#1 = 0, NULL, #1) AS BIGINT)",
    ("+", WIDE): "try_add(#0, #1)",
    ("-", WIDE): "try_subtract(#0, #1)",
    ("*", WIDE): "try_multiply(#0, #1)",
    ("/", WIDE): "try_divide(#0, #1)",
    ("%", WIDE): _REMAINDER,
    ("div", WIDE): "(#0 DIV nullif(#1, 0))",
}
