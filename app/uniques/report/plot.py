"""The chart that fits a result. Spark cuts the rows down to what a chart can show."""

import plotly.graph_objects as go
from pyspark.sql import DataFrame

from uniques.report.plots.bars import draw_bars, draw_frequency, draw_funnels
from uniques.report.plots.lines import draw_lines
from uniques.report.plots.triangles import draw_triangles
from uniques.values.rules import RETURNED
from uniques.write.answer import Chart


def plot(frame: DataFrame, chart: Chart) -> go.Figure:
    measures, columns = [chart.measure, *chart.metrics], frame.columns
    if chart.measure == RETURNED:
        return draw_triangles(frame, str(chart.every))
    names = columns[: min(map(columns.index, measures))]
    # By position, because a user's name for a column may hold dots and quotes.
    plain = frame.toDF(*(f"c{index}" for index in range(len(columns))))
    plain = plain.select(*plain.columns[: len(names)], *(f"c{columns.index(measure)}" for measure in measures))
    if chart.steps:
        return draw_funnels(plain, names[:-1], chart.steps)
    if chart.is_frequency:
        return draw_frequency(plain, names[:-1])
    return draw_lines(plain, chart, names[1:]) if chart.every else draw_bars(plain, measures, names)
