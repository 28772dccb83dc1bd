"""Rows in the types of a catalog table. Spark's own casts would cut fractions off, and take every clock for UTC's."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from uniques.engines.batches import numbered_columns
from uniques.engines.private import arrow_schema
from uniques.values.fitting import Misfit, fit, refuse_longer

# Spark shows CHAR and VARCHAR as strings, and keeps their lengths here.
_DECLARED = "__CHAR_VARCHAR_TYPE_STRING"


def conformed(rows: DataFrame, fields: Sequence[T.StructField], table: str, zone: str | None) -> DataFrame:
    """There is a field for each column, in order. A value that does not fit fails the frame when it is computed."""
    declared = [field.metadata.get(_DECLARED) or field.dataType.simpleString() for field in fields]
    names = [field.name for field in fields]
    if declared == [field.dataType.simpleString() for field in rows.schema]:
        return rows.toDF(*names)
    schema = T.StructType([T.StructField(field.name, field.dataType) for field in fields])
    function: Any = partial(_in_task, arrow_schema(schema), declared, table, zone)
    return numbered_columns(rows).mapInArrow(function, schema)


def _in_task(
    schema: pa.Schema, declared: Sequence[str], table: str, zone: str | None, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        columns = []
        for values, field, ddl in zip(batch.columns, schema, declared, strict=True):
            try:
                columns.append(fit(values, field.type, zone))
                if length := re.fullmatch(r"(?:var)?char\((\d+)\)", ddl):
                    refuse_longer(columns[-1], int(length[1]))
            except Misfit as misfit:
                raise misfit.in_column(table, field.name, ddl) from None
        yield pa.record_batch(columns, schema=schema)
