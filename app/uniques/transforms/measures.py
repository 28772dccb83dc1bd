"""Sums, counts and extremes beside a distinct count.

In one aggregate with a distinct count, each would be carried through the shuffle of every group and id. So they are
taken in a small aggregate of their own, and only the results are put together.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import WEIGHT

if TYPE_CHECKING:
    from uniques.sql.measures import Aggregate


def with_aggregates(
    counts: DataFrame, records: DataFrame, keys: Sequence[str], aggregates: Sequence["Aggregate"]
) -> DataFrame:
    """`counts` has a row for each value of `keys`. `records` has, under each aggregate's name, what goes into it."""
    taken = records.groupBy(*keys).agg(
        *(F.expr(each.sql_for(each.name, WEIGHT)).alias(each.name) for each in aggregates)
    )
    own = [name for name in counts.columns if name not in keys]
    above = counts.withColumns({each.name: F.lit(None).cast(each.ddl) for each in aggregates})
    below = taken.withColumns({name: F.lit(None).cast("long") for name in own})
    # Each column has one value in a group. A union does what a join would, and every engine can do it on disk.
    merged = {name: F.max(name) for name in (*own, *(each.name for each in aggregates))}
    merged |= {each.name: F.coalesce(merged[each.name], F.lit(0)) for each in aggregates if each.function == "count"}
    return above.unionByName(below).groupBy(*keys).agg(*(value.alias(name) for name, value in merged.items()))
