"""What all kinds of chart are made of."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.report.charts import chart_text
from uniques.transforms.segments import among

Group = tuple[Any, ...]


def largest_groups(
    frame: DataFrame, keys: Sequence[str], size: Column, most: int
) -> tuple[list[Group], DataFrame, bool]:
    """The groups whose `size` adds up to most, their rows, and whether there are more groups."""
    if not keys:
        return [()], frame, False
    ranked = frame.groupBy(*keys).agg(F.sum(size).alias("weight")).orderBy(F.desc("weight"), *keys)
    groups = [tuple(row[:-1]) for row in ranked.limit(most + 1).collect()]
    return groups[:most], among(frame, ranked.limit(most).select(*keys)), len(groups) > most


def label_of(values: Sequence[object], length: int = 60) -> str:
    return " · ".join(chart_text(value, length) for value in values)


def figure_of(traces: Sequence[Any], title: str, **layout: Any) -> go.Figure:
    return go.Figure(traces, {"title": title, "template": "plotly_white", "margin": {"t": 60, "b": 50}, **layout})
