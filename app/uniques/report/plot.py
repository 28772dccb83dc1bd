"""The chart that fits a result. Spark cuts the rows down to what a chart can show."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import product
from typing import Any

import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.report.charts import chart_text
from uniques.transforms.segments import among
from uniques.values.rules import COHORT, OFFSET, RETURNED, SIZE
from uniques.write.answer import Chart

_BARS, _LINES, _PERIODS, _COHORTS = 20, 8, 2000, 24
# How to read each kind of label as its first instant, and the most that lies between two neighbours.
_CALENDAR = {
    "hour": ("{}", "%Y-%m-%dT%H", timedelta(hours=1)),
    "day": ("{}", "%Y-%m-%d", timedelta(days=1)),
    "week": ("{}-1", "%G-W%V-%u", timedelta(days=7)),
    "month": ("{}", "%Y-%m", timedelta(days=31)),
}
_NAMED_TICKS = 12
_FUNNELS, _TRIANGLES = 6, 4
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
Group = tuple[Any, ...]


def plot(frame: DataFrame, chart: Chart) -> go.Figure:
    measures, columns = [chart.measure, *chart.metrics], frame.columns
    if chart.measure == RETURNED:
        return _triangles(frame, str(chart.every))
    names = columns[: columns.index(chart.measure)]
    # By position, because a user's name for a column may hold dots and quotes.
    plain = frame.toDF(*(f"c{index}" for index in range(len(columns))))
    plain = plain.select(*plain.columns[: len(names)], *(f"c{columns.index(measure)}" for measure in measures))
    if chart.steps:
        return _funnels(plain, names[:-1], chart.steps)
    if not chart.every:
        return _bars(plain, measures, names)
    title = chart.title or f"{_label(measures)} each {chart.every}"
    return _lines(plain, title, measures, names[1:], chart.every)


def _bars(frame: DataFrame, measures: Sequence[str], names: Sequence[str]) -> go.Figure:
    width = len(names)
    rows = frame.orderBy(F.desc(frame.columns[width]), *frame.columns[:width]).limit(_BARS + 1).collect()
    title = _label(measures) + f" by {_label(names)}" * bool(names) + f": the top {_BARS}" * (len(rows) > _BARS)
    rows = rows[:_BARS]
    # Bars stand at positions, so that labels such as 007 and 7 stay apart.
    places = list(range(len(rows)))
    bars = [
        go.Bar(
            x=[row[column] for row in rows],
            y=places,
            name=_label([measure], 30),
            orientation="h",
            texttemplate="%{x:,d}",
            textangle=0,
            hovertext=[f"{_label(row[:width])}<br>{row[column]:,} {_label([measure])}" for row in rows],
            hoverinfo="text",
        )
        for column, measure in enumerate(measures, width)
    ]
    labels = {"tickvals": places, "ticktext": [_label(row[:width], 30) for row in rows], "autorange": "reversed"}
    return _figure(bars, title, yaxis=labels, height=160 + (8 + 18 * len(measures)) * len(rows))


def _lines(frame: DataFrame, title: str, measures: Sequence[str], names: Sequence[str], every: str) -> go.Figure:
    width = 1 + len(names)
    period, *keys = frame.columns[:width]
    periods = [row[0] for row in frame.select(period).distinct().orderBy(F.desc(period)).limit(_PERIODS + 1).collect()]
    cuts = [f"the last {_PERIODS:,} {every}s"] * (len(periods) > _PERIODS)
    periods = periods[:_PERIODS][::-1]
    recent = frame.where(F.col(period) >= periods[0]) if periods else frame
    groups, recent, is_cut = _largest(recent, keys, F.col(frame.columns[width]), _LINES)
    cuts += [f"the top {_LINES}"] * is_cut
    title += f", by {_label(names)}" * bool(names)
    # Largest last: a total wins over a group that happens to be named (all).
    found = {tuple(row[:width]): row[width:] for row in sorted(recent.collect(), key=lambda row: row[width])}

    points, lines, zeros = _with_gaps(periods, every), [], [0] * len(measures)
    has_legend = bool(keys or measures[1:])
    for (place, group), (column, measure) in product(enumerate(groups), enumerate(measures)):
        # A group has its colour, and its measures differ in their dashes.
        style = {"color": qualitative.Plotly[place], "dash": _DASHES[column % len(_DASHES)]} if keys else {}
        lines.append(
            go.Scatter(
                x=[start for start, _ in points],
                y=[found.get((label, *group), zeros)[column] if label else None for _, label in points],
                name=_label((*group, measure) if measures[1:] else group, 30),
                mode="lines+markers",
                line=style,
                marker={"size": 6 if len(points) < 100 else 3},
                customdata=[label for _, label in points],
                hovertemplate="%{customdata}<br>%{y:,d}" + "<extra></extra>" * (not has_legend),
            )
        )
    ticks = {"tickvals": [start for start, label in points if label], "ticktext": periods}
    return _figure(
        lines,
        f"{title}: {', '.join(cuts)}" if cuts else title,
        xaxis=ticks if len(periods) <= _NAMED_TICKS else {},
        yaxis={"rangemode": "tozero"},
        showlegend=has_legend,
    )


def _largest(frame: DataFrame, keys: Sequence[str], size: Column, most: int) -> tuple[list[Group], DataFrame, bool]:
    """The groups whose `size` adds up to most, their rows, and whether there are more groups."""
    if not keys:
        return [()], frame, False
    ranked = frame.groupBy(*keys).agg(F.sum(size).alias("weight")).orderBy(F.desc("weight"), *keys)
    groups = [tuple(row[:-1]) for row in ranked.limit(most + 1).collect()]
    return groups[:most], among(frame, ranked.limit(most).select(*keys)), len(groups) > most


def _funnels(frame: DataFrame, names: Sequence[str], steps: Sequence[str]) -> go.Figure:
    *keys, step, value = frame.columns
    groups, rows, is_cut = _largest(frame, keys, F.when(F.col(step) == 1, F.col(value)), _FUNNELS)
    found = {tuple(row[:-1]): row[-1] for row in sorted(rows.collect(), key=lambda row: row[-1])}
    numbers = list(range(1, len(steps) + 1))
    funnels = [
        go.Funnel(
            x=[found[(*group, number)] for number in numbers],
            y=numbers,
            name=_label(group, 30),
            orientation="h",
            texttemplate="%{value:,d} (%{percentInitial:.0%})",
            hoverinfo="x+percent initial+percent previous" + "+name" * bool(keys),
            connector={"visible": not keys},
        )
        for group in groups
    ]
    labels = {"tickvals": numbers, "ticktext": [f"{n}. {chart_text(sql, 40)}" for n, sql in enumerate(steps, 1)]}
    return _figure(
        funnels,
        "uniques that reach each step" + f", by {_label(names)}" * bool(names) + f": the top {_FUNNELS}" * is_cut,
        yaxis=labels,
        # Side by side, since an id may be in several groups and a stack would suggest their sum.
        funnelmode="group",
        showlegend=bool(keys),
        height=160 + (30 + 22 * len(groups)) * len(steps),
    )


def _with_gaps(periods: Sequence[str], every: str) -> list[tuple[datetime, str | None]]:
    """Each period's start and label. A point with no label breaks the line where periods have no records."""
    template, pattern, step = _CALENDAR[every]
    points: list[tuple[datetime, str | None]] = []
    for label in periods:
        start = datetime.strptime(template.format(label), pattern)
        if points and start - points[-1][0] > step:
            points.append((points[-1][0] + step, None))
        points.append((start, label))
    return points


def _triangles(frame: DataFrame, every: str) -> go.Figure:
    """One for each of the largest groups."""
    names = frame.columns[: frame.columns.index(COHORT)]
    keys = [f"c{index}" for index in range(len(names))]
    frame = frame.toDF(*keys, COHORT, OFFSET, SIZE, RETURNED)
    groups, frame, is_cut = _largest(frame, keys, F.when(F.col(OFFSET) == 0, F.col(SIZE)), _TRIANGLES)
    latest = frame.select(COHORT).distinct().orderBy(F.desc(COHORT)).limit(_COHORTS + 1).collect()
    cohorts = [row[COHORT] for row in latest[:_COHORTS]][::-1]
    shown = frame.where(F.col(COHORT).isin(cohorts) & F.col(OFFSET).between(1, _COHORTS)) if cohorts else frame
    cells = {tuple(row[:-2]): (row[SIZE], row[RETURNED]) for row in shown.collect()}
    offsets = range(1, max((place[-1] for place in cells), default=0) + 1)

    cuts = [f"the last {_COHORTS}"] * (len(latest) > _COHORTS) + [f"the top {_TRIANGLES} groups"] * is_cut
    title = "share of each cohort that came back" + f", by {_label(names)}" * bool(names)
    count = max(1, len(groups))
    figure = _figure(
        [], f"{title}: {', '.join(cuts)}" if cuts else title, height=100 + (80 + 28 * len(cohorts)) * count
    )
    titles = [_label(group) for group in groups]
    make_subplots(count, subplot_titles=titles, vertical_spacing=70 / figure.layout.height, figure=figure)
    for place, group in enumerate(groups, 1):
        grid = [[cells.get((*group, cohort, offset)) for offset in offsets] for cohort in cohorts]
        figure.add_trace(_shares(grid, offsets, cohorts), place, 1)
    # One scale for all, so that their colours can be compared.
    figure.update_layout(coloraxis={"colorscale": "Blues", "cmin": 0, "showscale": False})
    figure.update_xaxes(dtick=1, showgrid=False).update_xaxes(title=f"{every}s later", row=count)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def _shares(grid: list[list[tuple[int, int] | None]], offsets: range, cohorts: Sequence[str]) -> go.Heatmap:
    """Each cell is a cohort's size, and how many of it came back."""
    return go.Heatmap(
        x=list(offsets),
        y=cohorts,
        z=[[cell and cell[1] / cell[0] for cell in row] for row in grid],
        text=[[f"{cell[1] / cell[0]:.0%}" if cell else "" for cell in row] for row in grid],
        hovertext=[[f"{cell[1]:,} of {cell[0]:,} came back" if cell else "" for cell in row] for row in grid],
        texttemplate="%{text}",
        hoverinfo="text",
        hoverongaps=False,
        coloraxis="coloraxis",
        xgap=2,
        ygap=2,
    )


def _label(values: Sequence[object], length: int = 60) -> str:
    return " · ".join(chart_text(value, length) for value in values)


def _figure(traces: Sequence[Any], title: str, **layout: Any) -> go.Figure:
    return go.Figure(traces, {"title": title, "template": "plotly_white", "margin": {"t": 60, "b": 50}, **layout})
