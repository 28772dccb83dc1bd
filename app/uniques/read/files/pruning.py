"""Finds the `key=value` folders that `--where` rules out by those columns alone."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.formats.records import Reason
from uniques.formats.typed import TypedBlock
from uniques.plan.columns import Columns
from uniques.plan.wanted import Wanted
from uniques.read.compute import value_of
from uniques.read.files.looks import at_once
from uniques.read.files.partitions import Folder
from uniques.read.label import label
from uniques.sql.expression import Expression
from uniques.values.columns import fold

Values = tuple[str | None, ...]


def ruled_out(
    engine: Engine,
    columns: Columns,
    files: Sequence[Mapping[str, Folder]],
    own_keys: Callable[[int, Collection[str]], Collection[str]],
) -> dict[int, str]:
    """For each file that need not be read, by index, the outermost folder that shows it.

    A column of a file's own wins over a folder's. `own_keys` says which of some keys a file has as such.
    """
    assert columns.where
    inputs = {field.name: field for field in columns.where.inputs if field in columns.scanned.fields}
    # For each file, the keys of each part of the condition that its folders fail.
    failed: dict[int, list[list[str]]] = {}
    for part in columns.where.expression.conjuncts:
        if not (part.uses and part.is_deterministic and all(use.name in inputs for use in part.uses)):
            continue
        wanted = Wanted(tuple(replace(inputs[use.name], ddl=None) for use in part.uses))
        keys = [fold(field.column) for field in {field.column: field for field in wanted.fields}.values()]
        placed = {
            n: tuple(found[key].value for key in keys) for n, found in enumerate(files) if found.keys() >= {*keys}
        }
        failing = _failing(engine, columns, part, wanted, list(dict.fromkeys(placed.values())))
        for index in (index for index, values in placed.items() if values in failing):
            failed.setdefault(index, []).append(keys)

    owned = at_once(lambda index: own_keys(index, {key for keys in failed[index] for key in keys}), failed)
    found = {}
    for (index, parts), own in zip(failed.items(), owned, strict=True):
        deciding = [[files[index][key].path for key in keys] for keys in parts if not set(keys) & set(own)]
        if deciding:
            found[index] = min((max(folders, key=len) for folders in deciding), key=len)
    return found


def _failing(engine: Engine, columns: Columns, part: Expression, wanted: Wanted, rows: list[Values]) -> set[Values]:
    """A folder whose value cannot be read is not among them: its records are read, and rejected."""
    if not rows:
        return set()
    values = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    records = TypedBlock.of(values, pa.record_batch(values, names=wanted.columns))
    try:
        fields, _ = label(records, wanted, columns.rules, "")
    except DataError:
        # Such a value has no one meaning without the evidence of the records.
        return set()
    read = [fields[use.name].to_pylist() for use in part.uses]
    readable = [row for row in zip(range(len(rows)), *read, strict=True) if records.reasons[row[0]] == Reason.KEPT]
    schema = ", ".join(f"{use.name} {use.ddl}" for use in part.uses)
    frame = engine.spark.createDataFrame(readable, f"index long, {schema}")
    failing = frame.where(~F.coalesce(value_of(part, engine), F.lit(False))).select("index").collect()
    return {rows[index] for (index,) in failing}
