"""Arithmetic on numbers that were text. It is right to 12 places, and NULL where it overflows.

Spark would keep only 6 places of a product or a quotient of two decimals this wide. So each is built from parts that
fit in its 38 digits.
"""

from uniques.sql.tree import quoted

PLACES = 12
# Stands for the places of a number that has too many to count.
ENDLESS = 99
TOO_SMALL = (
    "a value is too small for the 12 decimal places that are kept. "
    "Scale it where it is read, as in x * 1e15, or let it be 0 with round(x, 12)."
)
TOO_LARGE = "a value is too large to be exact. Scale it where it is read, as in x / 1e15."


def failure(holder: str, cause: str, ddl: str) -> str:
    """Stops the run. An engine's failure reaches us as text, in which this line is looked for."""
    message = quoted(f"uniques.errors.DataError: {holder}: {cause}\n")
    return f"CAST(raise_error({message}) AS {ddl})"


def sized(sql: str, digits: int, places: int) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({digits},{places}))"


def of_small_double(double: str) -> str:
    """For one below 1000. The engines' own casts round a half differently."""
    return sized(f"{sized(f'round({double} * 1e12)', 16, 0)} * 0.000000000001", 38, 12)


def unless_small(exact: str) -> str:
    """`exact` converts the double `#0`."""
    return f"IF(abs(#0) < 1e-3, {of_small_double('#0')}, {exact})"


def total(*terms: str, sign: str = "+") -> str:
    """Each term leaves one digit free for the carry."""
    sql = terms[0]
    for term in terms[1:]:
        sql = f"({sized(sql, 37, 12)} {sign} {sized(term, 37, 12)})"
    return sql


def whole_quotient(dividend: str, divisor: str) -> str:
    return f"(({dividend} - {dividend} % {divisor}) / {divisor})"


def without_point(operand: str) -> str:
    return sized(f"replace(TRY_CAST({operand} AS STRING), '.', '')", 34, 0)


def _product() -> str:
    wholes = [sized(operand, 25, 0) for operand in ("#0", "#1")]
    fractions = [sized(total(f"#{place}", whole, sign="-"), 12, 12) for place, whole in enumerate(wholes)]
    roughly = "CAST(#0 AS DOUBLE) * CAST(#1 AS DOUBLE)"
    in_parts = total(
        f"IF(abs({roughly}) < 1e26, {wholes[0]}, NULL) * {wholes[1]}",
        f"{wholes[0]} * {fractions[1]}",
        f"{fractions[0]} * {wholes[1]}",
        f"{fractions[0]} * {fractions[1]}",
    )
    of_small_numbers = sized(f"{sized('#0', 19, 12)} * {sized('#1', 18, 12)}", 38, 12)
    return f"coalesce({of_small_numbers}, {in_parts})"


def _nearest_quotient() -> str:
    """Spark divides text as doubles, in which 0.3 / 0.1 is not 3. As whole millionths, both are exact in a double."""
    millionths = [f"rint(#{place} * 1e6)" for place in (0, 1)]
    are_whole = " AND ".join(f"abs(#{place}) < 1e9 AND {millionths[place]} / 1e6 = #{place}" for place in (0, 1))
    return f"IF(#1 = 0, NULL, IF({are_whole}, {millionths[0]} / nullif({millionths[1]}, 0), #0 / nullif(#1, 0)))"


def _places() -> str:
    """Those that a number is written with, less trailing zeros. One with an exponent is left to doubles."""
    text = "TRY_CAST(#0 AS STRING)"
    after_point = f"length(trim(TRAILING '0' FROM {text})) - nullif(instr({text}, '.'), 0)"
    return f"IF(contains({text}, 'E') OR contains({text}, 'e'), {ENDLESS}, greatest({after_point}, 0))"


def _of_double() -> str:
    """Short, and the same for every engine. One would print a larger double with an exponent, and not read that."""
    large = sized(f"{sized('CAST(#0 / 1e10 AS STRING)', 26, 11)} * 10000000000", 38, 12)
    return unless_small(f"IF(abs(#0) < 1e15, {sized('CAST(#0 AS STRING)', 38, 12)}, {large})")


DIVIDEND, DIVISOR = without_point("#0"), f"nullif({without_point('#1')}, 0)"
# The part of a quotient after the point is less than 1, so a double holds its 12 places.
_FRACTION = f"CAST(round(CAST({DIVIDEND} % {DIVISOR} AS DOUBLE) / CAST({DIVISOR} AS DOUBLE) * 1e12) AS BIGINT)"

FORMS = {
    "+(exact, exact)": total("#0", "#1"),
    "-(exact, exact)": total("#0", "#1", sign="-"),
    "negative(exact)": total("0", "#0", sign="-"),
    "*(exact, exact)": _product(),
    "quotient": _nearest_quotient(),
    # Only a measure divides so.
    "exact/": total(whole_quotient(DIVIDEND, DIVISOR), f"{sized(_FRACTION, 13, 0)} * 0.000000000001"),
    # The steps of `sql/doubles.py`.
    "places": _places(),
    "places(double)": f"IF(rint(#0 * 1e6) / 1e6 <> #0, {ENDLESS}, 6)",
    "of double": _of_double(),
    "places of product": "(#0 + #1)",
    "with rest": f"IF(#1 IS NULL, #0, {total('#0', of_small_double('#1'))})",
    "with rest(double, double)": "(#0 + coalesce(#1, 0e0))",
    "held": "IF(#1 AND abs(nullif(#2, 0)) < 5e-13, #3, #0)",
    "in range": "coalesce(#0, IF(#1 IS NULL, NULL, #2))",
}
