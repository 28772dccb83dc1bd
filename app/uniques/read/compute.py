"""Computes the user's columns and conditions in Spark, on the rows that the tasks have folded."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.formats.records import Reason
from uniques.read.convert import REASON, with_fields
from uniques.read.label import TEXT_KINDS, LookUp
from uniques.read.plan import Plan, Step
from uniques.read.wanted import Field, Wanted, bad_flag
from uniques.values.text import clean_sql

# What Spark casts to the same text as `values.typed` does.
SPELT_ALIKE = ("string", "tinyint", "smallint", "int", "bigint", "boolean", "date", "void")
_FEW_CONDITIONS = 6
# Why a record falls out, now that its columns are computed; and the value that was to blame.
LATE_REASON, BAD_VALUE = "_uniques_late_reason", "_uniques_bad_value"


def computed(rows: DataFrame, plan: Plan, look_up: LookUp | None) -> DataFrame:
    """Adds the fields that come of computed columns, the conditions, LATE_REASON and BAD_VALUE."""
    rows = rows.withColumns({LATE_REASON: F.lit(Reason.KEPT.value), BAD_VALUE: F.lit(None).cast("string")})
    for step in plan.columns:
        rows = _with_outputs(rows.withColumn(step.name, F.expr(step.expression.sql)), step, plan, look_up)
    for group in plan.late_required:
        is_missing = reduce(and_, (F.col(name).isNull() for name in group))
        rows = rows.withColumn(LATE_REASON, F.when(is_missing, Reason.MISSING_ID.value).otherwise(F.col(LATE_REASON)))
    for step in plan.conditions:
        is_bad = _any_bad(rows, step.inputs)
        holds = F.coalesce(F.expr(step.expression.sql), F.lit(False))
        rows = rows.withColumns({step.name: holds & ~is_bad, bad_flag(step.name): is_bad})
    conditions = [step.name for step in plan.conditions]
    return _behind_a_barrier(rows, conditions) if len(conditions) > _FEW_CONDITIONS else rows


def _behind_a_barrier(rows: DataFrame, columns: list[str]) -> DataFrame:
    """The same rows, behind a generator of one row each, through which Spark pushes no filter on these columns.

    Of a filter that it has pushed below n of them, it would derive 2^n forms.
    """
    others = (name for name in rows.columns if name not in columns)
    return rows.select(*others, F.inline(F.array(F.struct(*columns))))


def _with_outputs(rows: DataFrame, step: Step, plan: Plan, look_up: LookUp | None) -> DataFrame:
    """A computed value is read as any other: trimmed, and missing if blank."""
    is_bad = _any_bad(rows, step.inputs)
    rows = rows.withColumn(step.name, F.when(~is_bad, F.col(step.name)))
    is_plain = dict(rows.dtypes)[step.name] in SPELT_ALIKE
    # Plain text is cleaned in Spark, which saves the rows a trip to Python.
    in_spark = [f for f in step.outputs if is_plain and f.kind in TEXT_KINDS and not f.normalize and not f.place]
    text = f"CAST({step.name} AS STRING)"
    for field in in_spark:
        rows = rows.withColumn(field.name, F.expr(text if field.kind == "line" else clean_sql(text, plan.rules.null)))
    if others := tuple(field for field in step.outputs if field not in in_spark):
        rows = with_fields(rows, Wanted(others), plan.rules, rows.columns, look_up, with_reason=True)
        is_first = (F.col(LATE_REASON) == Reason.KEPT.value) & (F.col(REASON) != Reason.KEPT.value)
        blamed = {LATE_REASON: F.col(REASON), BAD_VALUE: F.coalesce(F.expr(text), F.lit(""))}
        rows = rows.withColumns({n: F.when(is_first, now).otherwise(F.col(n)) for n, now in blamed.items()}).drop(
            REASON
        )
    for field in (field for field in step.outputs if field.is_lenient):
        rows = rows.withColumn(bad_flag(field.name), is_bad | _any_bad(rows, [field]))
    return rows


def _any_bad(rows: DataFrame, fields: Sequence[Field]) -> Column:
    flags = [F.col(flag) for field in fields if (flag := bad_flag(field.name)) in rows.columns]
    return reduce(or_, flags, F.lit(False))
