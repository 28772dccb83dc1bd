"""The one place where a plan's steps and the user's conditions are applied to a frame."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import TYPE_CHECKING

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import UsageError
from uniques.formats.records import Reason
from uniques.plan.columns import Columns, Operand
from uniques.plan.derived.kind import BAD_VALUE, LATE_REASON, UNREADABLE, Step
from uniques.plan.rules import Rules
from uniques.plan.wanted import Field, Wanted, bad_flag
from uniques.read.convert import REASON, with_fields

if TYPE_CHECKING:
    from uniques.sql.expression import Expression

_FEW_CONDITIONS = 6
_TOO_LARGE = 1e26


def check_sql(engine: Engine, columns: Columns) -> None:
    """Have the engine look at the SQL, so that a mistake is named before the input is read."""
    conditions = [test.expression for test in columns.tests]
    for option, expression in columns.expressions:
        kind = type_in_engine(engine, expression, option)
        if expression in conditions and kind != "boolean":
            raise UsageError(f"{option} is a {kind}, not a condition that is true or false.")


def type_in_engine(engine: Engine, expression: "Expression", option: str) -> str:
    nulls = (f"CAST(NULL AS {use.ddl}) AS {use.name}" for use in expression.uses)
    try:
        return engine.spark.range(0).selectExpr("id", *nulls).select(value_of(expression, engine)).dtypes[0][1]
    except PySparkException as error:
        raise UsageError(f"{option}: {str(error).strip().splitlines()[0][:300]}") from error


def value_of(expression: "Expression", engine: Engine) -> Column:
    return F.expr(expression.sql_for(engine.dialect))


def with_columns(frame: DataFrame, columns: Columns, engine: Engine, keeping: Sequence[str] = ()) -> DataFrame:
    """`computed` for a frame that no scan has read. There is no ledger, so a bad value fails."""
    check_sql(engine, columns)
    return computed(with_fields(frame, columns.scanned, columns.rules, keeping), columns, engine)


def computed(rows: DataFrame, columns: Columns, engine: Engine) -> DataFrame:
    """To the scanned fields, adds those of the steps, the conditions, LATE_REASON and BAD_VALUE."""
    if not (columns.steps or columns.tests or columns.operands):
        return rows
    rows = rows.withColumns({LATE_REASON: F.lit(Reason.KEPT.value), BAD_VALUE: F.lit(None).cast("string")})
    for step in columns.steps:
        is_bad = _any_bad(rows.columns, step.inputs)
        rows = _with_outputs(step.derived.add(rows, step, engine), step, columns.rules, is_bad)
    for group in columns.late_required:
        is_missing = reduce(and_, (F.col(name).isNull() for name in group))
        if columns.repeats_records:
            # The id may be in such a list, so its record stays rejected.
            is_missing &= F.col(UNREADABLE).isNull()
        rows = rows.withColumn(LATE_REASON, F.when(is_missing, Reason.MISSING_ID.value).otherwise(F.col(LATE_REASON)))
    present, added = rows.columns, dict[str, Column]()
    for test in columns.tests:
        is_bad = _any_bad(present, test.inputs)
        holds = F.coalesce(value_of(test.expression, engine), F.lit(False))
        added |= {test.name: holds & ~is_bad, bad_flag(test.name): is_bad}
    for operand in columns.operands:
        added |= _operand_columns(operand, present, engine)
    rows = rows.withColumns(added) if added else rows
    conditions = [test.name for test in columns.tests]
    return _behind_a_barrier(rows, conditions) if len(conditions) > _FEW_CONDITIONS else rows


def _operand_columns(operand: Operand, present: Sequence[str], engine: Engine) -> dict[str, Column]:
    """A bad value in a record that the filter leaves out is no loss, and so is not flagged."""
    aggregate, is_bad = operand.aggregate, _any_bad(present, operand.argument_inputs)
    for field in operand.unbounded_inputs:
        is_bad |= F.coalesce(F.abs(F.col(field.name).cast("double")) >= _TOO_LARGE, F.lit(False))
    value, is_taken = value_of(aggregate.argument, engine) if aggregate.argument else F.lit(1), ~is_bad
    if aggregate.filter:
        holds = F.coalesce(value_of(aggregate.filter, engine), F.lit(False))
        is_bad = _any_bad(present, operand.filter_inputs) | (holds & is_bad)
        is_taken = holds & ~is_bad
    return {aggregate.name: F.when(is_taken, value), bad_flag(aggregate.name): is_bad}


def _behind_a_barrier(rows: DataFrame, columns: list[str]) -> DataFrame:
    """The same rows, behind a generator of one row each, through which Spark pushes no filter on these columns.

    Of a filter that it has pushed below n of them, it would derive 2^n forms.
    """
    others = (name for name in rows.columns if name not in columns)
    return rows.select(*others, F.inline(F.array(F.struct(*columns))))


def _with_outputs(rows: DataFrame, step: Step, rules: Rules, is_bad: Column) -> DataFrame:
    """A derived value is read as any other: trimmed, missing if blank, and as the number or time that is wanted."""
    # A table's values were read so with the table.
    for name in () if step.table else step.names.values():
        rows, outputs = (
            rows.withColumn(name, F.when(~is_bad, F.col(name))),
            [f for f in step.outputs if f.column == name],
        )
        rows = with_fields(rows, Wanted(tuple(outputs)), rules, rows.columns, with_reason=True)
        if REASON in rows.columns:
            is_first = (F.col(LATE_REASON) == Reason.KEPT.value) & (F.col(REASON) != Reason.KEPT.value)
            blamed = {LATE_REASON: F.col(REASON), BAD_VALUE: F.coalesce(F.col(name).cast("string"), F.lit(""))}
            rows = rows.withColumns({n: F.when(is_first, now).otherwise(F.col(n)) for n, now in blamed.items()})
            rows = rows.drop(REASON)
    for field in (field for field in step.outputs if field.is_lenient):
        rows = rows.withColumn(bad_flag(field.name), is_bad | _any_bad(rows.columns, [field]))
    return rows


def _any_bad(present: Sequence[str], fields: Sequence[Field]) -> Column:
    return reduce(or_, [F.col(flag) for field in fields if (flag := bad_flag(field.name)) in present], F.lit(False))
