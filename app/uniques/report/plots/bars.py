"""Bars for the largest groups, for a funnel's steps, and for how often ids came."""

from collections.abc import Sequence
from itertools import pairwise

import plotly.graph_objects as go
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.report.charts import chart_text
from uniques.report.plots.parts import figure_of, label_of, largest_groups

_BARS, _FUNNELS, _FREQUENCIES = 20, 6, 4
# A frequency that spans more values of `times` is drawn in ranges.
_EXACT_TIMES = 40


def draw_bars(frame: DataFrame, measures: Sequence[str], names: Sequence[str]) -> go.Figure:
    width = len(names)
    rows = frame.orderBy(F.desc(frame.columns[width]), *frame.columns[:width]).limit(_BARS + 1).collect()
    title = label_of(measures) + f" by {label_of(names)}" * bool(names) + f": the top {_BARS}" * (len(rows) > _BARS)
    rows = rows[:_BARS]
    # Bars stand at positions, so that labels such as 007 and 7 stay apart.
    places = list(range(len(rows)))
    bars = [
        go.Bar(
            x=[row[column] for row in rows],
            y=places,
            name=label_of([measure], 30),
            orientation="h",
            texttemplate="%{x:,d}",
            textangle=0,
            hovertext=[f"{label_of(row[:width])}<br>{row[column]:,} {label_of([measure])}" for row in rows],
            hoverinfo="text",
        )
        for column, measure in enumerate(measures, width)
    ]
    labels = {"tickvals": places, "ticktext": [label_of(row[:width], 30) for row in rows], "autorange": "reversed"}
    return figure_of(bars, title, yaxis=labels, height=160 + (8 + 18 * len(measures)) * len(rows))


def draw_funnels(frame: DataFrame, names: Sequence[str], steps: Sequence[str]) -> go.Figure:
    *keys, step, value = frame.columns
    groups, rows, is_cut = largest_groups(frame, keys, F.when(F.col(step) == 1, F.col(value)), _FUNNELS)
    found = {tuple(row[:-1]): row[-1] for row in sorted(rows.collect(), key=lambda row: row[-1])}
    numbers = list(range(1, len(steps) + 1))
    funnels = [
        go.Funnel(
            x=[found[(*group, number)] for number in numbers],
            y=numbers,
            name=label_of(group, 30),
            orientation="h",
            texttemplate="%{value:,d} (%{percentInitial:.0%})",
            hoverinfo="x+percent initial+percent previous" + "+name" * bool(keys),
            connector={"visible": not keys},
        )
        for group in groups
    ]
    labels = {"tickvals": numbers, "ticktext": [f"{n}. {chart_text(sql, 40)}" for n, sql in enumerate(steps, 1)]}
    return figure_of(
        funnels,
        "uniques that reach each step" + f", by {label_of(names)}" * bool(names) + f": the top {_FUNNELS}" * is_cut,
        yaxis=labels,
        # Side by side, since an id may be in several groups and a stack would suggest their sum.
        funnelmode="group",
        showlegend=bool(keys),
        height=160 + (30 + 22 * len(groups)) * len(steps),
    )


def draw_frequency(frame: DataFrame, names: Sequence[str]) -> go.Figure:
    *keys, times, value = frame.columns
    groups, rows, is_cut = largest_groups(frame, keys, F.col(value), _FREQUENCIES)
    [(least, most)] = rows.agg(F.min(times), F.max(times)).collect()
    ranges = _ranges(least or 0, most or 0)
    # In a group, an id has one value of `times`. So unlike other uniques, these add up.
    place = F.coalesce(*(F.when(F.col(times) <= last, number) for number, (_, last) in enumerate(ranges)))
    sums = rows.withColumn(times, place).groupBy(*keys, times).agg(F.sum(value))
    found = {tuple(row[:-1]): row[-1] for row in sums.collect()}
    bars = [
        go.Bar(
            x=[f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in ranges],
            y=[found.get((*group, number), 0) for number in range(len(ranges))],
            name=label_of(group, 30),
            hovertemplate="times: %{x}<br>uniques: %{y:,d}" + "<extra></extra>" * (not keys),
        )
        for group in groups
    ]
    title = "how often the ids came" + f", by {label_of(names)}" * bool(names) + f": the top {_FREQUENCIES}" * is_cut
    axes = {"xaxis": {"type": "category", "title": "times"}, "yaxis": {"title": "uniques"}}
    return figure_of(bars, title, showlegend=bool(keys), **axes)


def _ranges(least: int, most: int) -> list[tuple[int, int]]:
    """Each number alone if they are few. Otherwise ranges that double, so that one crawler cannot squeeze the rest."""
    if most - least < _EXACT_TIMES:
        return [(number, number) for number in range(least, most + 1)]
    ends = [-1, 0, *(2**power for power in range((most - 1).bit_length() + 1))]
    return [(before + 1, last) for before, last in pairwise(ends) if last >= least]
