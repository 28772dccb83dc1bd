"""The aggregates of exact numbers. They add only decimals, so the order of the rows cannot change a digit."""

from uniques.sql.datatypes import EXACT_DDL
from uniques.sql.forms.exact import TOO_LARGE, TOO_SMALL, failure, sized, total


def weighted_sum(value: str, weight: str, option: str) -> str:
    """It fails wherever it could overflow, since not every engine would notice that."""
    times, whole = sized(weight, 10, 0), sized(value, 25, 0)
    in_parts = total(f"{whole} * {times}", f"{sized(total(value, whole, sign='-'), 13, 12)} * {times}")
    product = f"IF({weight} = 1, {value}, coalesce({sized(value, 27, 12)} * {times}, {in_parts}))"
    may_overflow = f"CAST(max(abs({value})) AS DOUBLE) * sum({weight}) >= 1e25"
    return f"IF({may_overflow}, {failure(option, TOO_LARGE, EXACT_DDL)}, {sized(f'sum({product})', 38, 12)})"


def rest_of(function: str, exact: str, double: str, weight: str, option: str) -> str:
    """What rounding each value to 12 places took from the aggregate of `exact`, or NULL for nothing.

    `double` is as `doubles.unrounded` gives it. Only below 1000 does a double have more places than an exact number.
    """
    rounded = f"IF({double} <> 0 AND abs({double}) < 1e3, {double}, NULL)"
    failures = {f"count({double}) > count({exact})": TOO_LARGE}
    if function == "sum":
        units = f"TRY_CAST(rint(IF({rounded} IS NULL, NULL, {double} - {_double(exact)}) * 1e30) AS BIGINT)"
        rest = _double(f"sum({sized(units, 19, 0)} * {sized(weight, 10, 0)})") + " / 1e30"
        # Less than this is the noise of doubles, as in 0.30000000000000004 - 0.3.
        rest = f"IF(abs({rest}) > max(abs({rounded})) * 1e-15, {rest}, NULL)"
        # The 30 places of the rest would hold fewer than 12 digits of these.
        failures[f"max(abs({rounded})) < 1e-18 AND max(abs({exact})) = 0"] = TOO_SMALL
    else:
        of_others = _double(f"{function}(IF({rounded} IS NULL, {exact}, NULL))")
        extreme = f"{'least' if function == 'min' else 'greatest'}({function}({rounded}), {of_others})"
        rest = f"nullif({extreme} - {_double(f'{function}({exact})')}, 0)"
    branches = (f"WHEN {when} THEN {failure(option, cause, 'DOUBLE')}" for when, cause in failures.items())
    return f"CASE {' '.join(branches)} ELSE {rest} END"


def _double(decimal: str) -> str:
    """By way of text, every engine finds the nearest."""
    return f"CAST(CAST({decimal} AS STRING) AS DOUBLE)"
