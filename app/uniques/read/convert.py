"""Reads fields out of a frame's columns by the rules of files, outside a scan and its accounts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from uniques.engines.shipping import shipped
from uniques.errors import DataError
from uniques.formats.records import FIRST_REJECTED, Reason
from uniques.formats.typed import TypedBlock
from uniques.read.frames import column_of, quoted
from uniques.read.label import LookUp, field_types, label
from uniques.read.rules import Rules
from uniques.read.scan import spark_schema
from uniques.read.wanted import Wanted
from uniques.values.arrays import from_flags

REASON = "_uniques_reason"


def with_fields(
    frame: DataFrame,
    wanted: Wanted,
    rules: Rules,
    keeping: Sequence[str] = (),
    look_up: LookUp | None = None,
    with_reason: bool = False,
) -> DataFrame:
    """The columns in `keeping`, then the fields. Rows that lack a required field are dropped, and a bad value fails.

    With `with_reason` all rows stay, and REASON says what is to become of each.
    """
    columns = [*map(quoted, keeping), *(column_of(frame, column) for column in wanted.columns)]
    rows = frame.select(*(column.alias(f"c{index}") for index, column in enumerate(columns)))
    added = spark_schema(pa.schema(field_types(wanted) | ({REASON: pa.int32()} if with_reason else {})))
    schema = T.StructType([*rows.schema.fields[: len(keeping)], *added])
    function: Any = partial(_in_task, wanted, rules, look_up, schema.names)
    with shipped(frame.sparkSession):
        return rows.mapInArrow(function, schema).toDF(*keeping, *added.names)


def _in_task(
    wanted: Wanted, rules: Rules, look_up: LookUp | None, names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    width = len(wanted.columns)
    for batch in filter(len, batches):
        values = batch.columns[-width:]
        records = TypedBlock.of(values, pa.record_batch(values, names=wanted.columns))
        fields, _ = label(records, wanted, rules, look_up)
        columns = [*batch.columns[:-width], *(fields[name] for name in field_types(wanted))]
        if REASON in names:
            yield pa.record_batch([*columns, pa.array(records.reasons, pa.int32())], names=names)
            continue
        if len(bad := np.flatnonzero(records.reasons >= FIRST_REJECTED)[:1]):
            kind = "time" if records.reasons[bad[0]] == Reason.BAD_TIME else "number"
            raise DataError(
                f"{records.shown(bad)[0].decode(errors='replace')[:200]} holds a value that is no {kind}. Leave such "
                "rows out, compare the column as text, or say how times are written with --time-format."
            )
        yield pa.record_batch(columns, names=names).filter(from_flags(records.reasons == Reason.KEPT))
