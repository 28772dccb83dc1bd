"""Finds the `key=value` folders that `--where` rules out by those columns alone."""

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa
from pyspark.sql import functions as F

from uniques.formats.records import Reason
from uniques.formats.typed import TypedBlock
from uniques.read.files.partitions import Folder
from uniques.read.label import label
from uniques.read.plan import Plan
from uniques.read.wanted import Field, Wanted, names
from uniques.sql.expression import Expression, conjuncts
from uniques.values.columns import fold


def ruled_out(plan: Plan, files: Sequence[Mapping[str, Folder]], keys: Collection[str]) -> dict[int, str]:
    """For each file that need not be opened, by index, the outermost folder that shows it."""
    found: dict[int, str] = {}
    for part in conjuncts(plan.wanted.where or "", "--where"):
        expression = plan.expression("folder", part, "--where", is_condition=True)
        columns = list(dict.fromkeys(use.column for use in expression.uses))
        if not all(fold(column) in keys and plan.is_from_source(column) for column in columns):
            continue
        placed = {
            index: [folders[fold(column)] for column in columns]
            for index, folders in enumerate(files)
            if all(fold(column) in folders for column in columns)
        }
        values = {index: tuple(folder.value for folder in folders) for index, folders in placed.items()}
        failing = _failing(plan, expression, list(dict.fromkeys(values.values())))
        for index in (index for index in placed if values[index] in failing):
            deepest = max((folder.path for folder in placed[index]), key=len)
            found[index] = min(found.get(index, deepest), deepest, key=len)
    return found


def _failing(plan: Plan, expression: Expression, rows: list[tuple[str | None, ...]]) -> set[tuple[str | None, ...]]:
    """A folder whose value cannot be read is not among them: its records are read, and rejected."""
    if not rows:
        return set()
    wanted = Wanted(tuple(Field(use.name, use.column, use.kind) for use in expression.uses))
    values = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    records = TypedBlock.of(values, pa.record_batch(values, names=wanted.columns))
    fields, _ = label(records, wanted, plan.rules)
    columns = [fields[name].to_pylist() for name in names(wanted.fields)]
    readable = [row for row in zip(range(len(rows)), *columns, strict=True) if records.reasons[row[0]] == Reason.KEPT]
    schema = ", ".join(f"{use.name} {use.ddl}" for use in expression.uses)
    frame = plan.session.engine.spark.createDataFrame(readable, f"index long, {schema}")
    failing = frame.where(~F.coalesce(F.expr(expression.sql), F.lit(False))).select("index").collect()
    return {rows[index] for (index,) in failing}
