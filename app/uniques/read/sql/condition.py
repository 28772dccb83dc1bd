"""Reads `--where`: which columns it needs, and whether each is meant as text, a number or a time.

Every column is text, and Spark would compare `'1.5' > 1` by cutting to an integer or failing, and a date by its
spelling. So the scan parses such columns, and enters a value that does not parse in the ledger.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import sqlglot
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from sqlglot import exp

from uniques.errors import DataError, UsageError
from uniques.read.wanted import Field
from uniques.values.columns import fold
from uniques.values.periods import iso_text
from uniques.values.times import parse_times

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv, exp.Neg, exp.Abs, exp.Round)
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERING, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.In)
_PASS_THROUGH = (exp.Paren, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least, exp.Trim)
_TO_TIME = (exp.TsOrDsToDate, exp.Year, exp.Month, exp.Day, exp.Hour, exp.Minute, exp.DayOfWeek, exp.WeekOfYear)


@dataclass(frozen=True)
class Condition:
    fields: tuple[Field, ...]
    # In terms of the fields' names.
    sql: str

    def check(self, spark: SparkSession) -> None:
        sample = spark.range(0).select("id", *(F.lit(None).cast("string").alias(field.name) for field in self.fields))
        try:
            kind = sample.select(F.expr(self.sql)).dtypes[0][1]
        except PySparkException as error:
            raise UsageError(f"--where: {str(error).strip().splitlines()[0][:300]}") from error
        if kind != "boolean":
            raise UsageError(f"--where is a {kind}, not a condition that is true or false.")


def read_condition(sql: str, tz: str | None = None, time_column: str | None = None) -> Condition:
    tree = _parse(sql)
    fields: dict[tuple[str, str], Field] = {}
    edits: dict[tuple[int, int], str] = {}

    def respell(literal: exp.Expr) -> None:
        if (time := _as_time(literal, tz)) and "start" in literal.meta:
            edits[literal.meta["start"], literal.meta["end"]] = f"'{time}'"

    for reference in tree.find_all(exp.Column, exp.Dot):
        if isinstance(reference.parent, exp.Dot):
            continue
        parts = sorted(reference.find_all(exp.Identifier), key=lambda part: part.meta["start"])
        if not parts:
            raise UsageError(f"--where: {reference.sql()} is no column.")
        column = ".".join(part.name for part in parts)
        kind = _kind(reference, tz, fold(column) == fold(time_column or ""), respell)
        field = fields.setdefault((column, kind), Field(f"where{len(fields)}", column, kind))
        text = f"CAST({field.name} AS DECIMAL(38,12))" if kind == "number" else field.name
        edits[parts[0].meta["start"], parts[-1].meta["end"]] = text
    for (start, end), text in sorted(edits.items(), reverse=True):
        sql = sql[:start] + text + sql[end + 1 :]
    return Condition(tuple(fields.values()), sql)


def _parse(sql: str) -> exp.Expr:
    try:
        tree = sqlglot.condition(sql, dialect="spark")
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        reason = (
            str(error).partition(". Line")[0].splitlines()[0][:120] if isinstance(error, sqlglot.TokenError) else ""
        )
        raise UsageError(
            f"--where {sql!r} is not a SQL condition such as \"city = 'East' AND price > 2\". {reason}"
        ) from None
    if tree.find(exp.Query, exp.AggFunc, exp.Window, exp.Rand, exp.Uuid) or ";" in (
        token.text for token in sqlglot.tokenize(sql, "spark") if token.token_type == sqlglot.TokenType.SEMICOLON
    ):
        raise UsageError("--where looks at one record at a time: no subquery, aggregate, window or random value.")
    if not tree.find(exp.Column) and any(literal.is_string for literal in tree.find_all(exp.Literal)):
        raise UsageError("--where names no column. Quotes make a text; put a column's name in `backticks`.")
    return tree


def _kind(reference: exp.Expr, tz: str | None, is_time_column: bool, respell: Callable[[exp.Expr], None]) -> str:
    node = reference
    while isinstance(node.parent, _PASS_THROUGH):
        node = node.parent
    parent = node.parent
    if (isinstance(parent, _TO_TIME) and not parent.args.get("format")) or _is_time_cast(parent):
        return "time"
    if isinstance(parent, _ARITHMETIC):
        return "time" if parent.find(exp.Interval) else "number"
    if not isinstance(parent, _COMPARISONS):
        return "text"
    others = [other.unnest() for other in parent.iter_expressions() if other is not node]
    if any(other.is_number or (isinstance(other, _ARITHMETIC) and not other.find(exp.Interval)) for other in others):
        return "number"
    if any(_is_time_cast(other) or other.find(exp.Interval, exp.CurrentDate, exp.CurrentTimestamp) for other in others):
        return "time"
    if any(_as_time(other, tz) for other in others) and (
        is_time_column or isinstance(parent, _ORDERING) or all(_as_time(o, tz) for o in others)
    ):
        for other in others:
            respell(other)
        return "time"
    if isinstance(parent, _ORDERING) and any(isinstance(other, exp.Column) for other in others):
        raise UsageError(
            f"--where: {parent.sql('spark')} could compare text, numbers or times. Say which, as in "
            "`a + 0 > b`, `CAST(a AS TIMESTAMP) > b` or `CAST(a AS STRING) > b`."
        )
    return "text"


def _is_time_cast(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)


def _as_time(literal: exp.Expr, tz: str | None) -> str | None:
    """A text such as '2014/10/3' in the form that the scan gives times. Bare digits stay text."""
    if not literal.is_string or literal.name.replace(".", "", 1).isdigit():
        return None
    try:
        found: str | None = iso_text(parse_times(pa.array([literal.name]), tz))[0].as_py()
    except DataError:
        raise UsageError(f"--where: write the date {literal.name!r} year first, as in '2014-10-03'.") from None
    return found
