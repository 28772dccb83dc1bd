"""Counts over time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import product

import plotly.graph_objects as go
from plotly.colors import qualitative
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.report.plots.parts import figure_of, label_of, largest_groups
from uniques.write.answer import Chart

_LINES, _PERIODS, _NAMED_TICKS = 8, 2000, 12
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
# How to read each kind of label as its first instant, and the most that lies between two neighbours.
_CALENDAR = {
    "hour": ("{}", "%Y-%m-%dT%H", timedelta(hours=1)),
    "day": ("{}", "%Y-%m-%d", timedelta(days=1)),
    "week": ("{}-1", "%G-W%V-%u", timedelta(days=7)),
    "month": ("{}", "%Y-%m", timedelta(days=31)),
}


def draw_lines(frame: DataFrame, chart: Chart, names: Sequence[str]) -> go.Figure:
    measures, every, width = [chart.measure, *chart.metrics], str(chart.every), 1 + len(names)
    period, *keys = frame.columns[:width]
    periods = [row[0] for row in frame.select(period).distinct().orderBy(F.desc(period)).limit(_PERIODS + 1).collect()]
    cuts = [f"the last {_PERIODS:,} {every}s"] * (len(periods) > _PERIODS)
    periods = periods[:_PERIODS][::-1]
    recent = frame.where(F.col(period) >= periods[0]) if periods else frame
    groups, recent, is_cut = largest_groups(recent, keys, F.col(frame.columns[width]), _LINES)
    cuts += [f"the top {_LINES}"] * is_cut
    title = (chart.title or f"{label_of(measures)} each {every}") + f", by {label_of(names)}" * bool(names)
    # Largest last: a total wins over a group that happens to be named (all).
    found = {tuple(row[:width]): row[width:] for row in sorted(recent.collect(), key=lambda row: row[width])}

    points, lines = _with_gaps(periods, every), []
    absent = [None if chart.lacks_rows else 0] * len(measures)
    has_legend = bool(keys or measures[1:])
    for (place, group), (column, measure) in product(enumerate(groups), enumerate(measures)):
        # A group has its colour, and its measures differ in their dashes.
        style = {"color": qualitative.Plotly[place], "dash": _DASHES[column % len(_DASHES)]} if keys else {}
        lines.append(
            go.Scatter(
                x=[start for start, _ in points],
                y=[found.get((label, *group), absent)[column] if label else None for _, label in points],
                name=label_of((*group, measure) if measures[1:] else group, 30),
                mode="lines+markers",
                line=style,
                marker={"size": 6 if len(points) < 100 else 3},
                customdata=[label for _, label in points],
                hovertemplate="%{customdata}<br>%{y:,d}" + "<extra></extra>" * (not has_legend),
            )
        )
    ticks = {"tickvals": [start for start, label in points if label], "ticktext": periods}
    return figure_of(
        lines,
        f"{title}: {', '.join(cuts)}" if cuts else title,
        xaxis=ticks if len(periods) <= _NAMED_TICKS else {},
        yaxis={"rangemode": "tozero"},
        showlegend=has_legend,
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
