"""A summary of every column, from one shuffle."""

from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import UNIQUES, WEIGHT


def describe_columns(records: DataFrame, shown: Mapping[str, str]) -> DataFrame:
    """For each text column: its `place`, its shown name as `column`, UNIQUES, `missing`, `example` and `greatest`."""
    cells = F.posexplode(F.array(*shown).cast("array<string>")).alias("place", "value")
    values = records.select(cells, WEIGHT).groupBy("place", "value").agg(F.sum(WEIGHT).alias(WEIGHT))
    found = values.groupBy("place").agg(
        F.count("value").alias(UNIQUES),
        F.sum(F.when(F.col("value").isNull(), F.col(WEIGHT))).alias("missing"),
        F.min("value").alias("example"),
        F.max("value").alias("greatest"),
    )
    # An input with no records still has its columns.
    columns = records.sparkSession.createDataFrame(list(enumerate(shown.values())), "place int, `column` string")
    return columns.join(found, "place", "left").fillna(0, [UNIQUES, "missing"])
