"""Which visits a question is about: a range of days, and a condition on the groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UsageError
from uniques.read.columns import Field, names
from uniques.store.table.days import day_text
from uniques.store.table.manifest import DAY, VISITS
from uniques.store.table.snapshot import Snapshot
from uniques.values.numbers import decimals
from uniques.values.periods import iso_text
from uniques.values.times import parse_times


@dataclass(frozen=True)
class Selection:
    # Day numbers, both included. None leaves that end to the store.
    first: int | None = None
    last: int | None = None
    where: str | None = None


EVERYTHING = Selection()


@dataclass(frozen=True)
class DayRange:
    first: int
    last: int
    notes: list[str] = field(default_factory=list)


def day_range(snapshot: Snapshot, selection: Selection, reach: int = 0) -> DayRange:
    """Both ends of the range. The answer for a day also takes the `reach` days before it."""
    first, last, horizon = selection.first, selection.last, snapshot.manifest.horizon
    if first is not None and last is not None and first > last:
        raise UsageError(f"--from {day_text(first)} is after --to {day_text(last)}.")
    loaded, notes = snapshot.loaded_days or [horizon or 0], []
    if horizon is not None:
        dropped = f"`compact --before` has dropped the days before {day_text(horizon)}"
        if any(end - reach < horizon for end in (first, last) if end is not None) or (
            reach and first is None and horizon + reach > loaded[-1]
        ):
            cure = "a shorter --rolling, or " * bool(reach)
            raise DataError(f"{dropped}, and this range reaches them. Give {cure}a later --from and --to.")
        if first is None:
            first, notes = horizon + reach, [f"{dropped}, so this starts at {day_text(horizon + reach)}"]
    if first is None:
        first = loaded[0] if last is None else min(loaded[0], last)
    return DayRange(first, max(loaded[-1], first) if last is None else last, notes)


def visits_between(snapshot: Snapshot, first: int, last: int, where: str | None = None) -> DataFrame:
    """Only the files that hold some of these days are opened."""
    parts = [part for part in snapshot.manifest.table(VISITS) if part.reaches(DAY, first, last)]
    visits = snapshot.read(VISITS, parts).where(F.col(DAY).between(first, last))
    snapshot.engine.size_shuffles(sum(part.rows for part in parts) // 4)
    return visits if where is None else _filtered(snapshot, visits, where)


def _filtered(snapshot: Snapshot, visits: DataFrame, where: str) -> DataFrame:
    from uniques.read.sql.condition import read_condition  # noqa: PLC0415 - the SQL parser takes long to import

    definitions = snapshot.manifest.definitions
    condition = read_condition(where, definitions["tz"], definitions["time"])
    visits = visits.withColumns({f.name: F.col(snapshot.group(f.column, "--where").name) for f in condition.fields})
    snapshot.context.check_condition(condition.sql, condition.fields)
    if parsed := [field for field in condition.fields if field.kind != "text"]:
        convert: Any = partial(_convert, parsed, definitions["tz"], definitions["time_format"])
        visits = visits.mapInArrow(convert, visits.schema)
    return visits.where(condition.sql).drop(*names(condition.fields))


def _convert(
    fields: Sequence[Field], tz: str | None, time_format: str | None, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Groups as the scan reads numbers and times. A query has no ledger to reject a value in, so it fails."""
    for batch in batches:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for wanted in fields:
            text = columns[wanted.name].cast(pa.string())
            values = decimals(text) if wanted.kind == "number" else iso_text(parse_times(text, tz, time_format))
            if len(bad := text.filter(pc.and_(values.is_null(), text.is_valid()))):
                raise DataError(
                    f"--where: {wanted.column} holds {bad[0].as_py()!r}, which is no {wanted.kind}. Compare it as "
                    f"text, in quotes, or pass over such values with try_cast({wanted.column} AS DOUBLE)."
                )
            columns[wanted.name] = values.cast(columns[wanted.name].type)
        yield pa.RecordBatch.from_arrays(list(columns.values()), schema=batch.schema)
