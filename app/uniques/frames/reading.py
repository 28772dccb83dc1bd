"""Reads a caller's frame lazily, by the rules for files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.failures import plain_failures
from uniques.engines.options import EngineOptions
from uniques.engines.settings import callers_zone
from uniques.engines.shipping import is_connect
from uniques.engines.start import open_engine
from uniques.engines.surroundings import SPARK
from uniques.errors import UsageError
from uniques.jobs.people import DEVICE, PeopleOptions
from uniques.jobs.segments import PICKED
from uniques.options import parse
from uniques.plan.columns import WHERE, Columns, Context, plan_columns
from uniques.plan.finish import FinishPlan
from uniques.plan.request import Input
from uniques.plan.wanted import Wanted, names
from uniques.read.compute import with_columns
from uniques.read.convert import with_fields
from uniques.read.frames import FrameSource, is_utc, refuse_unnamed_zone
from uniques.transforms.identities import LINKED, identified
from uniques.values.rules import WEIGHT

Names = str | Sequence[str]
_QUOTED, _ON_TIMES = re.compile(r"'(?:[^'\\]|\\.)*'"), re.compile("time|date", re.IGNORECASE)
_MEETS = "_uniques_meets"


def spark_frame(given: DataFrame) -> DataFrame:
    if not hasattr(given, "sparkSession"):
        kind = f"{type(given).__module__.partition('.')[0]}.{type(given).__name__}".removeprefix("builtins.")
        raise UsageError(
            f"the transforms take a Spark DataFrame, not a {kind}. Give a path, or a frame of pandas, Polars or Arrow, "
            "to uniques.run, as in uniques.run('count', frame, id='user')."
        )
    return given


def read_rows(
    frame: DataFrame, wanted: Wanted, where: str | Column | None, given: Mapping[str, Any], keeping: Sequence[str] = ()
) -> DataFrame:
    """The columns in `keeping`, and the wanted fields and conditions, of the rows that meet `where`."""
    with reading(frame, wanted, where, given, keeping) as (records, _, _):
        return records


@contextmanager
def reading(
    frame: DataFrame, wanted: Wanted, where: str | Column | None, given: Mapping[str, Any], keeping: Sequence[str] = ()
) -> Iterator[tuple[DataFrame, FinishPlan, str]]:
    """As `read_rows`, with the plan of `wanted.finish` and the engine's dialect. Add its SQL inside the block."""
    spark_frame(frame)
    if (people := parse(PeopleOptions, given)).anonymous:
        # A device is judged by all its rows, so `where` comes last.
        text, others = where if isinstance(where, str) else None, {**given, "anonymous": None}
        marked = frame.withColumn(_MEETS, where if not isinstance(where, str | None) else F.lit(True))
        widened = people.widened(replace(wanted, where=text))
        with reading(marked, widened, None, others, [*keeping, _MEETS]) as (rows, finish, dialect):
            named = identified(rows.withColumn(WEIGHT, F.lit(1)), names(wanted.ids), DEVICE, hold=lambda some: some)
            yield named.where(_MEETS if text is None else PICKED).drop(_MEETS, PICKED, LINKED, WEIGHT), finish, dialect
        return
    if where is not None and not isinstance(where, str):
        frame, where = frame.where(where), None
    spark, zone = frame.sparkSession, callers_zone(frame.sparkSession)
    # With no ledger to enter it in, a value that a metric's SQL cannot read must fail.
    conditions = tuple(replace(each, is_lenient=False) for each in wanted.conditions)
    asked = Input.of([frame], replace(wanted, where=where, conditions=conditions, has_ledger=False), given)
    context = Context(datetime.now(timezone.utc), has_session=True)
    columns = plan_columns(asked, FrameSource(frame).type_of, context)
    refuse_unnamed_zone(frame, columns.scanned, asked.rules, zone)
    if not (columns.expressions or columns.finish.expressions):
        yield with_fields(frame, columns.scanned, asked.rules, keeping), columns.finish, SPARK
        return
    # Spark binds SQL to the settings that hold when it is added to a frame, so those of a run are needed only here.
    with plain_failures(), closing(open_engine(EngineOptions(), spark)) as engine:
        if is_connect(spark) and not is_utc(zone):
            _refuse_times(columns, engine.dialect, zone)
        records = with_columns(frame, columns, engine, keeping)
        records = records.where(WHERE) if where is not None else records
        yield records.where(wanted.required_sql) if wanted.required_sql else records, columns.finish, engine.dialect


def _refuse_times(columns: Columns, dialect: str, zone: str) -> None:
    """Spark Connect binds SQL only when the frame is used, and by then the session has its own zone again."""
    for option, expression in (*columns.expressions, *columns.finish.expressions):
        if _ON_TIMES.search(_QUOTED.sub("", expression.sql_for(dialect))):
            raise UsageError(
                f"{option} works on times, which Spark Connect would read in the session's zone, {zone}. "
                "Give the frame to uniques.run, or set spark.sql.session.timeZone to UTC."
            )
