"""The size that Spark gives the result of a call on its own decimals, as in its DecimalPrecision rule."""

from collections.abc import Sequence

from uniques.sql.datatypes import DECIMAL, decimal, size

MOST_DIGITS = 38
_LEAST_PLACES = 6
_CHOICES = ("case", "coalesce", "greatest", "least")


def result_type(name: str, types: Sequence[str], places: int | None = 0) -> str:
    """`types` are those of the numbers that the call is given, and `places` is what a rounding is told to keep."""
    sizes = [found for type_ in types if (found := size(type_))]
    if len(sizes) < len(types) or not sizes:
        return DECIMAL
    (digits, own), (other_digits, other) = sizes[0], sizes[-1]
    whole, other_whole = digits - own, other_digits - other
    match name:
        case "+" | "-":
            return _within_limit(max(whole, other_whole) + 1, max(own, other))
        case "*":
            return _within_limit(whole + other_whole + 1, own + other)
        case "/":
            return _within_limit(whole + other, max(_LEAST_PLACES, own + other_digits + 1))
        case "%":
            return _within_limit(min(whole, other_whole), max(own, other))
        case "abs" | "negative" | "positive":
            return types[0]
        case "floor" | "ceil" if places == 0 and not own:
            return types[0]
        case "round" | "floor" | "ceil" if places is not None and places >= 0:
            return decimal(min(whole + 1 + min(own, places), MOST_DIGITS), min(own, places))
    return holding_all(types) if name in _CHOICES else DECIMAL


def holding_all(types: Sequence[str]) -> str:
    """The least size that holds each of these, if there is one."""
    sizes = [found for type_ in types if (found := size(type_))]
    places = max((own for _, own in sizes), default=0)
    digits = max((digits - own for digits, own in sizes), default=0) + places
    return decimal(digits, places) if len(sizes) == len(types) and digits <= MOST_DIGITS else DECIMAL


def _within_limit(whole: int, places: int) -> str:
    if whole + places <= MOST_DIGITS:
        return decimal(whole + places, places)
    return decimal(MOST_DIGITS, max(MOST_DIGITS - whole, min(places, _LEAST_PLACES)))
