"""`--metric`: how one is written, and what must be read for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from uniques.errors import UsageError
from uniques.options import as_columns, as_texts
from uniques.plan.wanted import Condition, Field
from uniques.transforms.grouping import Metric
from uniques.values.columns import fold

_WHERE = re.compile(r"(?<=[\s=])WHERE(?![^\s(`])", re.IGNORECASE)
_AGGREGATE = re.compile(r"(?<!\w)(sum|avg|min|max|count)\s*\(", re.IGNORECASE)


@dataclass(frozen=True)
class AskedMetric:
    name: str
    columns: tuple[str, ...]
    where: str | None


def as_metrics(value: Any) -> tuple[AskedMetric, ...]:
    """From `NAME=COLS [WHERE SQL]`, a list of such, or a dict from each name to the rest."""
    texts = [f"{name}={rest}" for name, rest in value.items()] if isinstance(value, Mapping) else as_texts(value)
    return tuple(map(_as_metric, texts))


def _as_metric(text: str) -> AskedMetric:
    head, *where = _WHERE.split(text, maxsplit=1)
    name, _, columns = (part.strip() for part in head.partition("="))
    if not (name.strip("`") and columns) or "" in map(str.strip, where):
        raise ValueError("give NAME=COLS or NAME=COLS WHERE SQL, such as 'buyers=guid WHERE orderCode IS NOT NULL'")
    if _AGGREGATE.search(columns):
        raise ValueError("a metric names the columns whose different values it counts. For a sum, use --measure")
    return AskedMetric(name.strip("`"), as_columns(columns), where[0].strip() if where else None)


def refuse_taken_names(metrics: Sequence[AskedMetric], columns: Sequence[str]) -> None:
    taken = set(map(fold, columns))
    for metric in metrics:
        if fold(metric.name) in taken:
            raise UsageError(f"--metric {metric.name}: another column of the answer has that name. Give it its own.")
        taken.add(fold(metric.name))


def metric_inputs(
    asked: Sequence[AskedMetric], ids: Sequence[Field]
) -> tuple[tuple[Metric, ...], tuple[Field, ...], tuple[Condition, ...]]:
    """The metrics, and the fields and conditions that they need beside `ids`. None of those rejects a record."""
    fields = {field.column: field for field in ids}
    metrics, conditions = [], []
    for index, metric in enumerate(asked):
        for column in metric.columns:
            fields.setdefault(column, Field(f"counted{len(fields)}", column, is_lenient=True))
        condition = None
        if metric.where:
            condition = f"serves{index}"
            conditions.append(Condition(condition, metric.where, f"--metric {metric.name}", is_lenient=True))
        metrics.append(Metric(f"metric{index}", tuple(fields[column].name for column in metric.columns), condition))
    return tuple(metrics), tuple(fields.values())[len(ids) :], tuple(conditions)
