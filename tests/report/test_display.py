"""A result as a notebook shows it."""

import html
from collections import Counter
from decimal import Decimal

import lxml.html
import pytest

import uniques
from uniques.report.plot import plot
from uniques.report.table import html_table
from uniques.write.answer import Chart

ODD = "<b>$x$ %{y} &amp;"


@pytest.fixture(scope="module")
def cities(spark, tmp_path_factory):
    """Group n has n ids, and the oddly named one the most."""
    log = tmp_path_factory.mktemp("display") / "<i>.csv"
    lines = [f"{user},{city}\n" for size, city in enumerate([*range(1, 30), "", ODD], 1) for user in range(size)]
    log.write_text("user,<u>a.b\n" + "".join(lines) + "<script>\n")
    return uniques.run("count", log, id="user", by="<u>a.b", spark=spark)


def test_the_table_is_bounded_and_has_the_ledger_with_all_text_escaped(cities):
    shown = lxml.html.fromstring(cities._repr_html_())
    assert {node.tag for node in shown.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td", "pre"}
    table = [[cell.text or "" for cell in row] for row in shown.iter("tr")]
    assert table[:3] == [["<u>a.b", "uniques", "records"], ["", "30", "30"], ["1", "1", "1"]]
    assert len(table) == 21
    assert shown.find("pre").text.splitlines() == ["first 20 of 31 rows", *cities.ledger.summary()]
    assert "<i>.csv" in shown.find("pre").text


def test_repr_says_what_the_result_holds(cities):
    assert repr(cities).splitlines()[:2] == [
        "Result of count: 31 rows of <u>a.b, uniques, records",
        "  read 498 records in 1 file; kept 496",
    ]


def test_groups_are_bars_of_the_largest_with_no_markup(cities):
    figure = cities.plot()
    assert list(figure.data[0].x) == list(range(31, 11, -1))
    odd, empty, *_ = figure.layout.yaxis.ticktext
    assert (html.unescape(odd), empty) == (ODD, "(empty)")
    assert not set(odd + figure.layout.title.text) & set("<>$%")


@pytest.mark.parametrize(
    ("every", "periods"),
    [
        ("hour", ["2024-12-31T23", "2025-01-01T00", "2025-01-01T02"]),
        ("day", ["2024-02-28", "2024-02-29", "2024-03-02"]),
        ("week", ["2020-W53", "2021-W01", "2021-W03"]),
        ("month", ["2025-01", "2025-02", "2025-04"]),
    ],
)
def test_periods_are_a_line_that_breaks_where_one_is_missing(spark, every, periods):
    frame = spark.createDataFrame(zip(periods, [5, 6, 7], strict=True), "period string, uniques long")
    [line] = plot(frame, Chart("uniques", every)).data
    assert list(line.y) == [5, 6, None, 7]


def test_only_the_largest_groups_get_a_line(spark):
    counts = [("2025-01", str(size), size) for size in range(1, 30)] + [("2025-02", None, 99)]
    frame = spark.createDataFrame(counts, "period string, city string, uniques long")
    figure = plot(frame, Chart("uniques", "month"))
    assert [(line.name, *line.y) for line in figure.data[:2]] == [("(empty)", 0, 99), ("29", 29, 0)]
    assert len(figure.data) == 8
    assert "the top 8" in figure.layout.title.text


def test_retention_is_a_triangle_of_shares(spark):
    cells = [
        ("2025-01", 0, 4, 4),
        ("2025-01", 1, 4, 1),
        ("2025-01", 2, 4, 0),
        ("2025-02", 0, 2, 2),
        ("2025-02", 1, 2, 1),
    ]
    frame = spark.createDataFrame(cells, "cohort string, offset long, size long, returned long")
    frame = frame.selectExpr("*", "returned / size AS measure")
    assert [list(row) for row in plot(frame, Chart("returned", "month")).data[0].z] == [[0.25, 0], [0.5, None]]


def test_retention_by_group_is_a_triangle_for_each_of_the_largest(spark):
    cells = [(f"g{n}", "2025-01", offset, n, 1 if offset else n) for n in range(1, 7) for offset in (0, 1)]
    frame = spark.createDataFrame(cells, "`a.b` string, cohort string, offset long, size long, returned long")
    figure = plot(frame, Chart("returned", "month"))
    assert [triangle.z[0][0] for triangle in figure.data] == [1 / 6, 1 / 5, 1 / 4, 1 / 3]
    assert [title.text for title in figure.layout.annotations] == ["g6", "g5", "g4", "g3"]
    assert "the top 4 groups" in figure.layout.title.text


def test_each_metric_has_its_bars_or_lines(spark, write):
    path = write("a.csv", "u,ip,t,city\n" + "".join(f"a,{n},2025-03-0{1 + n // 1200},x\n" for n in range(1201)))
    options = {"id": "u", "by": "city", "metric": f"{ODD}=ip", "spark": spark}
    result = uniques.run("count", path, **options)
    assert [(html.unescape(bars.name), *bars.x) for bars in result.plot().data] == [("uniques", 1), (ODD, 1201)]
    assert not set(result.plot().layout.title.text + result.plot().data[1].hovertext[0].replace("<br>", "")) & set("<>")
    assert result._repr_html_().count(">1,201<") == 2
    lines = uniques.run("count", path, time="t", every="day", **options).plot().data
    assert [(html.unescape(line.name), *line.y) for line in lines] == [("x · uniques", 1, 1), (f"x · {ODD}", 1200, 1)]


def test_a_funnel_is_drawn_for_each_group_under_its_steps(spark, examples):
    steps = ["event = 'view'", "event <> 'view'"]
    result = uniques.run(
        "funnel", examples / "events.csv", id="user", time="time", by="source", step=steps, spark=spark
    )
    figure = result.plot()
    assert [(funnel.name, *funnel.x) for funnel in figure.data] == [("ad", 2, 2), ("mail", 2, 2), ("search", 1, 0)]
    assert list(map(html.unescape, figure.layout.yaxis.ticktext)) == ["1. event = 'view'", "2. event <> 'view'"]
    assert "<" not in figure.layout.yaxis.ticktext[1]


def last_row(frame):
    *_, row = lxml.html.fromstring(html_table(frame, 2, [])).iter("tr")
    return [cell.text or "" for cell in row]


def test_sessions_are_drawn_without_their_other_counts_and_measures(spark):
    long = Decimal("12345678901234567890123456789.5")
    found = [
        ("2025-01", 2025, 3, 5, 9, 2, 70, Decimal("0.4"), long, None),
        ("2025-02", 2025, 1000, 2000, 3000, 0, 40000, Decimal(0), long, None),
    ]
    counts = "uniques long, sessions long, records long, bounces long, seconds long"
    measures = "rate decimal(38, 8), `a.b` decimal(38, 6), none decimal(38, 6)"
    frame = spark.createDataFrame(found, f"period string, year int, {counts}, {measures}")
    lines = plot(frame, Chart("uniques", "month", metrics=("sessions",))).data
    assert [(line.name, *line.y) for line in lines] == [("2025 · uniques", 3, 1000), ("2025 · sessions", 5, 2000)]
    bars = plot(frame.drop("year"), Chart("sessions", metrics=("uniques",))).data
    assert [(each.name, *each.x) for each in bars] == [("sessions", 2000, 5), ("uniques", 1000, 3)]
    assert last_row(frame) == ["2025-02", "2025", "1,000", "2,000", "3,000", "0", "40,000", "0", f"{long:,}", ""]


def test_each_rolling_window_has_a_line(spark):
    found = [("2025-01-01", 1, 7, 30, Decimal(1)), ("2025-01-02", 1000, 7000, 30000, Decimal(1200))]
    frame = spark.createDataFrame(
        found, "period string, uniques_1 long, uniques_7 long, uniques_30 long, m decimal(9, 2)"
    )
    lines = plot(frame, Chart("uniques_1", "day", metrics=("uniques_7", "uniques_30"))).data
    assert [(line.name, line.y[1]) for line in lines] == [
        ("uniques_1", 1000),
        ("uniques_7", 7000),
        ("uniques_30", 30000),
    ]
    assert last_row(frame) == ["2025-01-02", "1,000", "7,000", "30,000", "1,200"]


def test_a_row_that_was_left_out_is_no_zero(spark):
    frame = spark.createDataFrame([("2025-01", "a", 9), ("2025-02", "b", 8)], "period string, g string, uniques long")
    lines = plot(frame, Chart("uniques", "month", lacks_rows=True)).data
    assert [(line.name, *line.y) for line in lines] == [("a", 9, None), ("b", None, 8)]


@pytest.mark.parametrize(
    ("times", "ranges"),
    [
        ([2, 2, 10, 41], [(number, number) for number in range(2, 42)]),
        ([2, 2, 4, 5, 8, 42], [(2, 2), (3, 4), (5, 8), (9, 16), (17, 32), (33, 64)]),
        ([0, 1, 3, 4, 64], [(0, 0), (1, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, 32), (33, 64)]),
        ([], [(0, 0)]),
    ],
)
def test_a_frequency_is_bars_in_numeric_order_that_hold_every_id(spark, times, ranges):
    frame = spark.createDataFrame(list(Counter(times).items()), "times long, uniques long")
    [bars] = plot(frame, Chart("uniques", is_frequency=True)).data
    assert list(bars.x) == [" to ".join(map(str, sorted(set(ends)))) for ends in ranges]
    assert list(bars.y) == [sum(first <= each <= last for each in times) for first, last in ranges]


def test_a_frequency_by_group_has_bars_for_the_largest(spark):
    found = [(None, 1, 5), (None, 3, 5), (ODD, 2, 9), ("c", 1, 8), ("d", 1, 7), ("small", 999, 1)]
    frame = spark.createDataFrame(found, "`a.b` string, times long, uniques long")
    figure = plot(frame, Chart("uniques", is_frequency=True))
    drawn = [(html.unescape(bars.name), *bars.y) for bars in figure.data]
    assert drawn == [("(empty)", 5, 0, 5), (ODD, 0, 9, 0), ("c", 8, 0, 0), ("d", 7, 0, 0)]
    assert figure.layout.title.text.endswith("by a.b: the top 4")


def test_a_comparison_is_a_bar_for_each_side(spark):
    frame = spark.createDataFrame([("both", 1), ("only_a", 2), ("only_b", 0)], "side string, uniques long")
    figure = plot(frame, Chart("uniques"))
    assert dict(zip(figure.layout.yaxis.ticktext, figure.data[0].x, strict=True)) == {
        "both": 1,
        "only_a": 2,
        "only_b": 0,
    }


def test_a_result_with_no_counts_says_which_jobs_have_a_chart(spark, write):
    with pytest.raises(uniques.UsageError, match=r"dedup gives no counts to draw\. Jobs such as count"):
        uniques.run("dedup", write("a", "k\n"), spark=spark).plot()
