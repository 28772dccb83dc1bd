"""How a column of `values.ranks` is compared: as instants if every value reads as a time, and else as numbers."""

from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError

_MIXED = "the column for latest holds both times and numbers that are none."
# A double tells apart all numbers of so many digits.
_DIGITS_OF_A_DOUBLE = 15


def kinds_of(records: DataFrame, ranks: Sequence[str]) -> DataFrame:
    """One row, which says what each rank holds."""
    found = {}
    for rank in ranks:
        time, number = F.col(rank)["time"], F.col(rank)["number"]
        found[f"{rank}_has_times"] = time.isNotNull() & number.isNull()
        found[f"{rank}_has_numbers"] = time.isNull() & number.isNotNull()
        found[f"{rank}_is_long"] = F.length(number) > _DIGITS_OF_A_DOUBLE
        found[f"{rank}_has_rests"] = F.col(rank)["rest"].isNotNull()
    return records.agg(*((F.count(F.when(holds, 1)) > 0).alias(name) for name, holds in found.items()))


def compared(rank: str, kinds: Mapping[str, bool]) -> list[Column]:
    """The values to compare in turn, given the row of `kinds_of`."""
    time, rest, *numbers = _readings(rank)
    if not kinds[f"{rank}_has_numbers"]:
        return [time, rest] if kinds[f"{rank}_has_rests"] else [time]
    if kinds[f"{rank}_has_times"]:
        raise DataError(_MIXED)
    return numbers if kinds[f"{rank}_is_long"] else numbers[:1]


def compared_lazily(rank: str) -> list[Column]:
    """As `compared`, for records that have been joined to that row."""
    (time, rest, *numbers), has_numbers = _readings(rank), F.col(f"{rank}_has_numbers")
    mixed = F.raise_error(f"uniques.errors.DataError: {_MIXED}").cast("long")
    as_time = F.when(F.col(f"{rank}_has_times") & has_numbers, mixed).when(~has_numbers, time)
    return [as_time, F.when(~has_numbers, rest), *(F.when(has_numbers, number) for number in numbers)]


def _readings(rank: str) -> list[Column]:
    """As a time and its rest; as a double, which has the range; and as a decimal, which tells long numbers apart."""
    return [
        F.col(rank)["time"],
        F.col(rank)["rest"],
        *(F.expr(f"try_cast({rank}.number AS {kind})") for kind in ("double", "decimal(38,12)")),
    ]
