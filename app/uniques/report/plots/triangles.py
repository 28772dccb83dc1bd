"""Retention, as the share of each cohort that came back."""

from collections.abc import Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.report.plots.parts import figure_of, label_of, largest_groups
from uniques.values.rules import COHORT, OFFSET, RETURNED, SIZE

_TRIANGLES, _COHORTS = 4, 24


def draw_triangles(frame: DataFrame, every: str) -> go.Figure:
    """One for each of the largest groups."""
    names = frame.columns[: frame.columns.index(COHORT)]
    keys = [f"c{index}" for index in range(len(names))]
    frame = frame.toDF(*keys, *frame.columns[len(keys) :]).select(*keys, COHORT, OFFSET, SIZE, RETURNED)
    groups, frame, is_cut = largest_groups(frame, keys, F.when(F.col(OFFSET) == 0, F.col(SIZE)), _TRIANGLES)
    latest = frame.select(COHORT).distinct().orderBy(F.desc(COHORT)).limit(_COHORTS + 1).collect()
    cohorts = [row[COHORT] for row in latest[:_COHORTS]][::-1]
    shown = frame.where(F.col(COHORT).isin(cohorts) & F.col(OFFSET).between(1, _COHORTS)) if cohorts else frame
    cells = {tuple(row[:-2]): (row[SIZE], row[RETURNED]) for row in shown.collect()}
    offsets = range(1, max((place[-1] for place in cells), default=0) + 1)

    cuts = [f"the last {_COHORTS}"] * (len(latest) > _COHORTS) + [f"the top {_TRIANGLES} groups"] * is_cut
    title = "share of each cohort that came back" + f", by {label_of(names)}" * bool(names)
    count = max(1, len(groups))
    figure = figure_of(
        [], f"{title}: {', '.join(cuts)}" if cuts else title, height=100 + (80 + 28 * len(cohorts)) * count
    )
    titles = [label_of(group) for group in groups]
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
