"""The chart that fits a result. Spark cuts the rows down to what a chart can show."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import plotly.graph_objects as go
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.report.charts import chart_text
from uniques.values.rules import COHORT, OFFSET, RETURNED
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


def plot(frame: DataFrame, chart: Chart) -> go.Figure:
    measure, every = chart.measure, chart.every
    if measure == RETURNED:
        return _triangle(frame, str(every))
    names = frame.columns[: frame.columns.index(measure)]
    # By position, because a user's name for a column may hold dots and quotes.
    plain = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    keys, value = plain.columns[: len(names)], plain.columns[len(names)]
    if not every:
        return _bars(plain.select(*keys, value), measure, names)
    title = chart.title or f"{measure} each {every}"
    return _lines(plain.select(*keys, value), title, names[1:], every)


def _bars(frame: DataFrame, measure: str, names: Sequence[str]) -> go.Figure:
    *keys, value = frame.columns
    rows = frame.orderBy(F.desc(value), *keys).limit(_BARS + 1).collect()
    title = f"{measure} by {_label(names)}" if names else measure
    title += f": the top {_BARS}" * (len(rows) > _BARS)
    rows = rows[:_BARS]
    # Bars stand at positions, so that labels such as 007 and 7 stay apart.
    places = list(range(len(rows)))
    bars = go.Bar(
        x=[row[-1] for row in rows],
        y=places,
        orientation="h",
        texttemplate="%{x:,d}",
        hovertext=[f"{_label(row[:-1])}<br>{row[-1]:,} {measure}" for row in rows],
        hoverinfo="text",
    )
    labels = {"tickvals": places, "ticktext": [_label(row[:-1], 30) for row in rows], "autorange": "reversed"}
    return _figure([bars], title, yaxis=labels, height=160 + 26 * len(rows))


def _lines(frame: DataFrame, title: str, names: Sequence[str], every: str) -> go.Figure:
    period, *keys, value = frame.columns
    periods = [row[0] for row in frame.select(period).distinct().orderBy(F.desc(period)).limit(_PERIODS + 1).collect()]
    cuts = [f"the last {_PERIODS:,} {every}s"] * (len(periods) > _PERIODS)
    periods = periods[:_PERIODS][::-1]
    recent = frame.where(F.col(period) >= periods[0]) if periods else frame
    groups: list[tuple[Any, ...]] = [()]
    if keys:
        ranked = recent.groupBy(*keys).agg(F.sum(value).alias("weight")).orderBy(F.desc("weight"), *keys)
        groups = [tuple(row[:-1]) for row in ranked.limit(_LINES + 1).collect()]
        cuts += [f"the top {_LINES}"] * (len(groups) > _LINES)
        groups, top = groups[:_LINES], ranked.limit(_LINES).toDF(*(f"top_{key}" for key in keys), "weight")
        recent = recent.join(top, [F.col(key).eqNullSafe(F.col(f"top_{key}")) for key in keys], "left_semi")
        title += f", by {_label(names)}"
    # Largest last: a total wins over a group that happens to be named (all).
    found = {tuple(row[:-1]): row[-1] for row in sorted(recent.collect(), key=lambda row: row[-1])}

    points, lines = _with_gaps(periods, every), []
    for group in groups:
        values = [found.get((label, *group), 0) if label else None for _, label in points]
        lines.append(
            go.Scatter(
                x=[start for start, _ in points],
                y=values,
                name=_label(group, 30),
                mode="lines+markers",
                marker={"size": 6 if len(points) < 100 else 3},
                customdata=[label for _, label in points],
                hovertemplate="%{customdata}<br>%{y:,d}" + "<extra></extra>" * (not keys),
            )
        )
    ticks = {"tickvals": [start for start, label in points if label], "ticktext": periods}
    return _figure(
        lines,
        f"{title}: {', '.join(cuts)}" if cuts else title,
        xaxis=ticks if len(periods) <= _NAMED_TICKS else {},
        yaxis={"rangemode": "tozero"},
        showlegend=bool(keys),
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


def _triangle(frame: DataFrame, every: str) -> go.Figure:
    latest = frame.where(F.col(OFFSET) == 0).orderBy(F.desc(COHORT)).limit(_COHORTS + 1).collect()
    cohorts = [row[COHORT] for row in latest[:_COHORTS]][::-1]
    shown = frame.where(F.col(COHORT).isin(cohorts) & F.col(OFFSET).between(1, _COHORTS)) if cohorts else frame
    cells = {(cohort, offset): (size, returned) for cohort, offset, size, returned in shown.collect()}
    offsets = range(1, max((offset for _, offset in cells), default=0) + 1)
    grid = [[cells.get((cohort, offset)) for offset in offsets] for cohort in cohorts]
    shares = go.Heatmap(
        x=list(offsets),
        y=cohorts,
        z=[[cell and cell[1] / cell[0] for cell in row] for row in grid],
        text=[[f"{cell[1] / cell[0]:.0%}" if cell else "" for cell in row] for row in grid],
        hovertext=[[f"{cell[1]:,} of {cell[0]:,} came back" if cell else "" for cell in row] for row in grid],
        texttemplate="%{text}",
        hoverinfo="text",
        hoverongaps=False,
        colorscale="Blues",
        zmin=0,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    return _figure(
        [shares],
        "share of each cohort that came back" + f": the last {_COHORTS}" * (len(latest) > _COHORTS),
        xaxis={"title": f"{every}s later", "dtick": 1, "showgrid": False},
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False},
        height=180 + 28 * len(cohorts),
    )


def _label(values: Sequence[object], length: int = 60) -> str:
    return " · ".join(chart_text(value, length) for value in values)


def _figure(traces: Sequence[Any], title: str, **layout: Any) -> go.Figure:
    return go.Figure(traces, {"title": title, "template": "plotly_white", "margin": {"t": 60, "b": 50}, **layout})
