"""From counted rows to the answer: measures, `--having`, `--sort`, `--top`, and the names that users see."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.count_distinct import Count
from uniques.transforms.grouping import Grouping
from uniques.transforms.groups import arranged, as_all_groups, count_groups

if TYPE_CHECKING:
    from uniques.plan.finish import FinishPlan, SortKey

Hold = Callable[[DataFrame], DataFrame]


def table_of_counts(
    records: DataFrame, grouping: Grouping, count: Count, plan: "FinishPlan", dialect: str, hold: Hold
) -> DataFrame:
    """The whole answer of `count`."""
    return finished(*count_groups(records, grouping, count, plan.aggregates), plan, dialect, hold)


def finished(counts: DataFrame, totals: DataFrame | None, plan: "FinishPlan", dialect: str, hold: Hold) -> DataFrame:
    """`totals` are counted by period alone. They come first in each period, whatever `--having` and `--top` say.

    With no `--sort`, `--top` goes by the first of the counts. `hold` is `Engine.hold`, for rows that are used twice.
    """
    asked, values = plan.asked, {column: F.expr(value.sql_for(dialect)) for column, value in plan.measures}
    if values:
        counts = counts.withColumns(values)
        totals = None if totals is None else as_all_groups(totals, asked.by).withColumns(values)
    if plan.having:
        counts = counts.where(F.expr(plan.having.sql_for(dialect)))
    if of_text := [key for key in plan.sort if key.as_numbers]:
        counts = _with_numbers(hold(counts), of_text, dialect)
    order = [each for key in plan.sort for each in _order(key)] or ([F.desc(asked.counts[0])] if asked.top else [])
    rows, order = arranged(counts, asked.period, asked.by, totals, asked.top, order)
    return (rows.orderBy(*order) if order else rows).select(*plan.columns).toDF(*plan.columns.values())


def _with_numbers(rows: DataFrame, keys: Sequence["SortKey"], dialect: str) -> DataFrame:
    """Adds each key's readings as a number. They are null throughout if some text of its column is no number."""
    has_words: dict[str, Column] = {}
    numbers: dict[str, Column] = {}
    for key in keys:
        readings, flag = [F.expr(each.sql_for(dialect)) for each in key.as_numbers], f"{key.column}_has_words"
        has_words[flag] = F.count(F.when(readings[0].isNull(), F.col(key.column))) > 0
        numbers |= {name: F.when(~F.col(flag), value) for name, value in zip(_readings(key), readings, strict=True)}
    flags = rows.agg(*(holds.alias(flag) for flag, holds in has_words.items()))
    return flags.hint("broadcast").crossJoin(rows).withColumns(numbers).drop(*has_words)


def _readings(key: "SortKey") -> list[str]:
    return [f"{key.column}_number{place}" for place in range(len(key.as_numbers))]


def _order(key: "SortKey") -> list[Column]:
    direction = F.desc_nulls_last if key.is_descending else F.asc_nulls_last
    return [direction(name) for name in (*_readings(key), key.column)]
