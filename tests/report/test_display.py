"""A result as a notebook shows it."""

import html

import lxml.html
import pytest

import uniques
from uniques.report.plot import plot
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
    assert "<script>" in shown.find("pre").text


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


def test_a_result_with_no_counts_says_which_jobs_have_a_chart(spark, write):
    with pytest.raises(uniques.UsageError, match=r"dedup gives no counts to draw\. Jobs such as count"):
        uniques.run("dedup", write("a", "k\n"), spark=spark).plot()
