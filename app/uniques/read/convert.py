"""Reads fields out of a frame's columns by the rules of files, outside a scan and its accounts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.engines.shipping import shipped
from uniques.errors import DataError
from uniques.formats.records import FIRST_REJECTED, Reason
from uniques.formats.typed import TypedBlock
from uniques.plan.rules import Rules
from uniques.plan.wanted import TEXT_KINDS, Field, Wanted
from uniques.read.frames import FRAME_NAME, column_of, quoted
from uniques.read.label import field_types, label
from uniques.read.scan import spark_schema
from uniques.values.arrays import from_flags
from uniques.values.text import clean_sql

REASON = "_uniques_reason"
# What Spark casts to the same text as `values.typed` does.
_SPELT_ALIKE = ("string", "tinyint", "smallint", "int", "bigint", "boolean", "date", "void")
_NO_NUMBER = "no number. Leave such rows out, or treat the column as text"
_FAULTS = {
    Reason.BAD_TIME: "no time. Leave such rows out, or say how times are written with --time-format",
    Reason.BAD_ENCODING: "no UTF-8. Leave such rows out",
}


def with_fields(
    frame: DataFrame, wanted: Wanted, rules: Rules, keeping: Sequence[str] = (), with_reason: bool = False
) -> DataFrame:
    """The columns in `keeping`, then the fields. Rows that lack a required field are dropped, and a bad value fails.

    With `with_reason` all rows stay, and REASON says what is to become of each that has one.
    """
    columns = [*map(quoted, keeping), *(column_of(frame, column) for column in wanted.columns)]
    rows = frame.select(*(column.alias(f"c{index}") for index, column in enumerate(columns)))
    given = dict(zip(wanted.columns, rows.dtypes[len(keeping) :], strict=True))
    plain = {f.name: _in_spark(f, *given[f.column], rules) if f.column in given else None for f in wanted.fields}
    # Then the rows need no trip through Arrow, which takes time and cannot carry every type.
    if all(plain.values()):
        rows = rows.selectExpr(*rows.columns[: len(keeping)], *(f"{sql} AS {name}" for name, sql in plain.items()))
        for group in wanted.required:
            rows = rows.dropna("all", subset=list(group))
        return rows.toDF(*keeping, *plain)
    added = spark_schema(pa.schema(field_types(wanted) | ({REASON: pa.int32()} if with_reason else {})))
    schema = T.StructType([*rows.schema.fields[: len(keeping)], *added])
    function: Any = partial(_in_task, wanted, rules, schema.names)
    with shipped(frame.sparkSession):
        rows = rows if columns else frame.select(F.lit(0))
        return rows.mapInArrow(function, schema).toDF(*keeping, *added.names)


def _in_spark(field: Field, column: str, kind: str, rules: Rules) -> str | None:
    """The SQL for a field that Spark reads as `label` does, and in which no value can be bad."""
    if field.normalize:
        return None
    if field.ddl or ((kind, field.kind) == ("boolean", "boolean") and not rules.null):
        # NaN is a missing value.
        return f"IF(isnan({column}), NULL, {column})" if kind in ("float", "double") else column
    if field.kind == "time" and kind in ("date", "timestamp_ntz"):
        return f"CAST({column} AS TIMESTAMP_NTZ)"
    if field.kind in TEXT_KINDS and kind in _SPELT_ALIKE:
        text = f"CAST({column} AS STRING)"
        return text if field.kind == "line" else clean_sql(text, rules.null)
    return None


def _in_task(
    wanted: Wanted, rules: Rules, names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    kept = len(names) - len(field_types(wanted)) - (REASON in names)
    for batch in filter(len, batches):
        values = batch.columns[kept : kept + len(wanted.columns)]
        records = TypedBlock.of(values, pa.record_batch(values, names=wanted.columns) if values else batch)
        fields, _ = label(records, wanted, rules, FRAME_NAME)
        columns = [*batch.columns[:kept], *(fields[name] for name in field_types(wanted))]
        if REASON in names:
            yield pa.record_batch([*columns, pa.array(records.reasons, pa.int32())], names=names)
            continue
        if len(bad := np.flatnonzero(records.reasons >= FIRST_REJECTED)[:1]):
            fault = _FAULTS.get(records.reasons[bad[0]], _NO_NUMBER)
            raise DataError(f"{records.shown(bad)[0].decode(errors='replace')[:200]} holds a value that is {fault}.")
        yield pa.record_batch(columns, names=names).filter(from_flags(records.reasons == Reason.KEPT))
