"""Counts each record once where it may have several rows: one for each element of its list, all with one RECORD_ID."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.transforms.measures import with_aggregates
from uniques.values.rules import RECORD_ID, RECORDS, WEIGHT

if TYPE_CHECKING:
    from uniques.sql.measures import Aggregate


def records_meeting(rows: DataFrame, conditions: Sequence[Column], by: Sequence[str] = ()) -> DataFrame:
    """The groups, and for each condition how many records have a row that meets it. The rows need have no RECORD_ID."""
    if RECORD_ID in rows.columns:
        marks = {f"meets{number}": F.bool_or(condition) for number, condition in enumerate(conditions)}
        rows = rows.groupBy(*by, RECORD_ID, WEIGHT).agg(*(mark.alias(name) for name, mark in marks.items()))
        conditions = [F.col(name) for name in marks]
    sums = (F.coalesce(F.sum(F.when(condition, F.col(WEIGHT))), F.lit(0)) for condition in conditions)
    return rows.groupBy(*by).agg(*(each.alias(f"records{number}") for number, each in enumerate(sums)))


def recounted(
    counts: DataFrame,
    rows: DataFrame,
    keys: Sequence[str],
    aggregates: Sequence["Aggregate"],
    of_elements: Collection[str],
) -> DataFrame:
    """The counts, with RECORDS and the aggregates. Only those named in `of_elements` take each of a record's rows."""
    by_element = [each for each in aggregates if each.name in of_elements]
    by_record = [each for each in aggregates if each.name not in of_elements]
    # A record has the same value in all its rows, or null in those that an aggregate's filter leaves out.
    values = (F.max(name).alias(name) for name in (WEIGHT, *(each.name for each in by_record)))
    records = rows.groupBy(*keys, RECORD_ID).agg(*values)
    sums = records.groupBy(*keys).agg(F.coalesce(F.sum(WEIGHT), F.lit(0)).alias(RECORDS))
    both = counts.withColumn(RECORDS, F.lit(0).cast("long")).unionByName(sums, allowMissingColumns=True)
    counts = both.groupBy(*keys).agg(*(F.max(name).alias(name) for name in both.columns if name not in keys))
    for taken, some in ((records, by_record), (rows, by_element)):
        counts = with_aggregates(counts, taken, keys, some) if some else counts
    return counts


def standing_for_records(rows: DataFrame, which: Column, order: Sequence[str]) -> DataFrame:
    """Of a record with a row that meets `which`, only the first such row is left. Few rows must meet it."""
    nth = F.row_number().over(Window.partitionBy(RECORD_ID).orderBy(*order))
    firsts = rows.where(which).withColumn("nth", nth).where("nth = 1").drop("nth")
    # An anti join, with the few on the left, which an engine may keep in memory.
    others = firsts.select(F.col(RECORD_ID).alias("met")).join(rows, F.col("met") == F.col(RECORD_ID), "right")
    return others.where(F.col("met").isNull()).drop("met").unionByName(firsts)
