"""A pandas or Polars frame, or an Arrow table, as a source."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import pandas as pd
import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.engines.scratch import new_file
from uniques.errors import UsageError
from uniques.formats.typed import leaf_type
from uniques.read.frames import FRAME_NAME, is_utc
from uniques.read.scan import Scan
from uniques.read.task import Task
from uniques.read.typed_rows import Part, TypedRows
from uniques.values.objects import spelt_objects
from uniques.values.rules import PERIODS

BATCH_ROWS = 65_536


@dataclass(frozen=True, eq=False)
class MemorySource(TypedRows):
    frame: Any

    @property
    def name(self) -> str:
        return FRAME_NAME

    @property
    def size(self) -> int:
        return int(self._table.nbytes)

    @property
    def schema(self) -> pa.Schema:
        return self._table.schema

    def scan(self, engine: Engine, task: Task) -> Scan:
        for field in () if task.rules.tz else task.wanted.fields:
            zone = getattr(leaf_type(pa.struct(self.schema), field.column), "tz", None)
            if field.kind in (*PERIODS, "time") and zone and not is_utc(zone):
                raise UsageError(
                    f"{field.column} is a timestamp in the zone {zone}, so its day could be meant there or in UTC. "
                    f"Say which, with tz='{zone}' or tz='UTC'."
                )
        return super().scan(engine, task)

    def parts(self, engine: Engine, names: Sequence[str]) -> Sequence[Part]:
        """The rows reach the tasks as a file, of which each maps only its own share into memory."""
        table, path = self._table.select(names).unify_dictionaries(), engine.scratch() / "frame"
        batches = table.to_batches(BATCH_ROWS)
        with new_file(path) as file, pa.ipc.new_file(file, table.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        shared, total = engine.share(str(path)), len(batches)
        count = max(1, min(total, engine.options.partitions or engine.slots))
        return [partial(_batches, shared, range(n * total // count, (n + 1) * total // count)) for n in range(count)]

    @cached_property
    def _table(self) -> pa.Table:
        table = _from_pandas(self.frame) if isinstance(self.frame, pd.DataFrame) else _from_others(self.frame)
        if twice := [name for name, count in Counter(table.schema.names).items() if count > 1]:
            raise UsageError(f"{FRAME_NAME}: several columns are named {twice[0]!r}. Rename or drop one.")
        return table


def _batches(path: Callable[[], str], numbers: range) -> Iterator[pa.RecordBatch]:
    with pa.memory_map(path()) as file:
        yield from map(pa.ipc.open_file(file).get_batch, numbers)


def _from_others(frame: Any) -> pa.Table:
    # Through Arrow's common interface, Polars gives text in a layout that many of Arrow's functions do not take.
    return pa.table(frame.to_arrow() if hasattr(frame, "to_arrow") else frame)


def _from_pandas(frame: pd.DataFrame) -> pa.Table:
    """An index that has a name is a column, as it would be in a saved file."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*((name, pd.Series(frame.index.get_level_values(name))) for name in levels), *frame.items()]
    return pa.table([_array(values) for _, values in columns], [str(name) for name, _ in columns])


def _array(values: pd.Series) -> pa.Array:
    own_kinds = (pd.PeriodDtype, pd.IntervalDtype, pd.SparseDtype)
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if isinstance(values.dtype, own_kinds) or (is_categorical and values.cat.categories.inferred_type != "string"):
        values = values.astype(object)
    if values.dtype != object:
        return pa.array(values, from_pandas=True)
    objects = values.where(values.notna(), None).tolist()
    kinds = set(map(type, objects)) - {type(None)}
    # Arrow would turn all values into the type of the first, and a time with no zone into one that has.
    has_times = any(issubclass(kind, datetime) for kind in kinds)
    zones = {getattr(each, "tzinfo", None) is None for each in objects if each is not None} if has_times else set()
    if kinds <= {int, float} or (len(kinds) == 1 and len(zones) < 2):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(objects, from_pandas=True)
    return spelt_objects(objects)
