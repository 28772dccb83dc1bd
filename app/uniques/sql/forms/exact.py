"""Arithmetic on numbers that were text. It is right to 12 places, and NULL where it overflows.

Spark would keep only 6 places of a product or a quotient of two decimals this wide. So each is built from parts that
fit in its 38 digits.
"""


def sized(sql: str, digits: int, places: int) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({digits},{places}))"


def not_lost(exact: str, double: str) -> str:
    """A number that is too small for 12 places counts as the least that they hold, and so is not 0."""
    return f"IF(abs({double}) < 1e-12, CAST(sign({double}) AS INT) * 0.000000000001, {exact})"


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


def weighted_sum(value: str, weight: str) -> str:
    """An aggregate. It is NULL wherever it could overflow, since not every engine would notice that."""
    times, whole = sized(weight, 10, 0), sized(value, 25, 0)
    in_parts = total(f"{whole} * {times}", f"{sized(total(value, whole, sign='-'), 13, 12)} * {times}")
    product = f"IF({weight} = 1, {value}, coalesce({sized(value, 27, 12)} * {times}, {in_parts}))"
    return f"IF(CAST(max(abs({value})) AS DOUBLE) * sum({weight}) < 1e25, {sized(f'sum({product})', 38, 12)}, NULL)"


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
    return not_lost(f"coalesce({of_small_numbers}, {in_parts})", roughly)


def _nearest_quotient() -> str:
    """Spark divides text as doubles, in which 0.3 / 0.1 is not 3. As whole millionths, both are exact in a double."""
    millionths = [f"rint(#{place} * 1e6)" for place in (0, 1)]
    are_whole = " AND ".join(f"abs(#{place}) < 1e9 AND {millionths[place]} / 1e6 = #{place}" for place in (0, 1))
    return f"IF(#1 = 0, NULL, IF({are_whole}, {millionths[0]} / nullif({millionths[1]}, 0), #0 / nullif(#1, 0)))"


DIVIDEND, DIVISOR = without_point("#0"), f"nullif({without_point('#1')}, 0)"
# The part of a quotient after the point is less than 1, so a double holds its 12 places.
_PLACES = f"CAST(round(CAST({DIVIDEND} % {DIVISOR} AS DOUBLE) / CAST({DIVISOR} AS DOUBLE) * 1e12) AS BIGINT)"

FORMS = {
    "+(exact, exact)": total("#0", "#1"),
    "-(exact, exact)": total("#0", "#1", sign="-"),
    "negative(exact)": total("0", "#0", sign="-"),
    "*(exact, exact)": _product(),
    "quotient": _nearest_quotient(),
    # Only a measure divides so.
    "exact/": total(whole_quotient(DIVIDEND, DIVISOR), f"{sized(_PLACES, 13, 0)} * 0.000000000001"),
}
