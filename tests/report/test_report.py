"""The report's figures and its file. What it looks like is tested in tests/browser."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from datetime import date, timedelta

import pytest

import uniques
from shop import LAST, MISSING, ODD_GROUPS, VISITS, build_store, figures_in
from support import rows
from uniques.engines.bundle import write_bundle
from uniques.store.overview.shown import without_strays
from uniques.store.questions.selection import Selection

LABELS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
NO_JAVA = {"JAVA_HOME": "/nowhere"}


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    return build_store(tmp_path_factory.mktemp("report"), spark=spark)


@pytest.fixture(scope="module")
def report(spark, store):
    return uniques.run("report", store, output=store.parent / "shop.html", spark=spark)


@pytest.fixture(scope="module")
def page(store, report):
    return store.parent / "shop.html"


@pytest.fixture(scope="module")
def figures(page):
    return figures_in(page)


def ids_by(key):
    found = defaultdict(list)
    for user, city, day in VISITS:
        found[key(city, day)].append(user)
    return found


@pytest.mark.parametrize("every", LABELS)
def test_counts_and_retention_are_those_of_python_sets(figures, every):
    visitors, seen, expected, cohorts = ids_by(lambda _, day: day.strftime(LABELS[every])), set(), [], {}
    for label, users in visitors.items():
        cohorts[label] = set(users) - seen
        expected.append([label, len(set(users)), len(users), len(cohorts[label])])
        seen |= set(users)
    shown = figures["periods"][every]
    assert [[row[0], *row[5:]] for row in shown["rows"]] == expected

    latest = sorted({(LAST - timedelta(days=n)).strftime(LABELS[every]) for n in range(85)})[-12:]
    assert shown["retention"]["cells"] == [
        [cohort, offset, len(cohorts[cohort]), len(cohorts[cohort] & set(visitors[later]))]
        for place, cohort in enumerate(latest)
        for offset, later in enumerate(latest[place:])
        if cohorts.get(cohort)
    ]


def test_partial_periods_say_how_much_they_hold(figures):
    assert [row[2:4] for row in figures["periods"]["month"]["rows"]] == [[14, 31], [22, 31], [28, 28], [11, 31]]
    assert figures["missingDays"] == len(MISSING)


def test_rolling_windows_are_those_of_python_sets(figures):
    visitors = ids_by(lambda _, day: day)
    for series in figures["rolling"]:
        windows = ([day for day in visitors if 0 <= (end - day).days < series["length"]] for end in visitors)
        expected = [[len(days), series["length"], 0, len({u for d in days for u in visitors[d]})] for days in windows]
        assert series["rows"] == expected


def test_only_the_top_groups_are_in_the_page(figures):
    visitors, cities = ids_by(lambda city, _: city), figures["groups"][0]
    ranked = sorted((-len(set(users)), city, len(users)) for city, users in visitors.items())
    assert [(-row["uniques"], row["name"], row["records"]) for row in cities["rows"]] == ranked[:15]
    assert cities["count"] == len(visitors)
    assert set(ODD_GROUPS) <= {row["name"] for row in cities["rows"]}


@pytest.mark.parametrize("every", LABELS)
def test_each_top_group_over_time_is_that_of_python_sets(figures, every):
    visitors = ids_by(lambda city, day: (city, day.strftime(LABELS[every])))
    labels = [row[0] for row in figures["periods"][every]["rows"]]
    for group in figures["groups"][0]["rows"]:
        assert group["trend"][every] == [len(set(visitors[group["name"], label])) for label in labels]


MONTH = dict.fromkeys(range(20000, 20030), 100)


@pytest.mark.parametrize(
    ("records", "asked", "left_out"),
    [
        (MONTH | {0: 1}, Selection(), [0]),
        (MONTH | {0: 1, 1: 2, 9000: 1, 50000: 10}, Selection(), [0, 1, 9000, 50000]),
        (MONTH | {0: 1, 50000: 1}, Selection(first=0), [50000]),
        (MONTH | {0: 1, 50000: 1}, Selection(last=60000), [0]),
        # Many stray days beside one real one.
        ({day * 40: 1 for day in range(50)} | {20000: 100}, Selection(), list(range(0, 2000, 40))),
        # Loading that starts again after a long break, a quiet day nearby, and a stray day between real ones.
        (MONTH | {20200: 11}, Selection(), []),
        (MONTH | {20060: 1}, Selection(), []),
        (MONTH | {0: 100, 9000: 1}, Selection(), []),
        # Nothing tells which of these is the real one.
        ({0: 1, 20000: 1}, Selection(), []),
        ({20000: 0}, Selection(), []),
    ],
)
def test_only_a_few_records_far_beyond_an_open_end_are_stray(records, asked, left_out):
    assert without_strays(records, asked) == sorted(records.keys() - left_out)


def test_the_page_holds_no_id_and_no_folder(page, figures, report):
    assert "secret-" not in page.read_text(encoding="utf-8")
    assert str(page.parent) not in page.read_text(encoding="utf-8")
    assert figures["groups"][1] == {"column": "1", "holdsIds": True}
    assert "its groups are ids" in report.notes[0]
    assert figures["loads"]["files"][0]["rejected"] == {"field_count": 1}


def test_the_result_is_the_daily_counts(report, figures):
    assert rows(report) == [(row[0], *row[5:]) for row in figures["periods"]["day"]["rows"]]


def test_a_compacted_store_with_a_stray_date_replaces_an_earlier_report(spark, store, page, figures, tmp_path, write):
    copy, out = shutil.copytree(store, tmp_path / "copy"), write("out/shop.html", page.read_bytes())
    uniques.run("compact", copy, before="2025-02-20", spark=spark)
    uniques.run("load", copy, write("stray.csv", "user,city,day\nu,c,2125-01-01\n"), spark=spark)
    result = uniques.run("report", copy, output=out, overwrite=True, spark=spark)
    after = figures_in(out)
    kept = (LAST - date(2025, 2, 20)).days
    assert after["periods"]["day"]["rows"] == figures["periods"]["day"]["rows"][-kept:]
    week, month = (series["rows"] for series in after["rolling"])
    assert week == [None] * 6 + figures["rolling"][0]["rows"][6 - kept :]
    assert month == [None] * kept
    assert after["stray"] == {"records": 1, "days": ["2125-01-01"], "moreDays": 0}
    assert "left out 1 record dated 2125-01-01" in result.notes[1]
    assert rows(result)[-1] == ("2125-01-01", 1, 1, 1)
    assert out.stat().st_size < page.stat().st_size
    assert os.listdir(out.parent) == ["shop.html"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("shop", 2, "needs --output"),
        ("shop -o earlier.html", 2, "give --overwrite"),
        ("shop -o mine.html --overwrite", 2, "is no report"),
        ("shop -o folder --overwrite", 2, "is a folder"),
        ("shop -o new/", 2, "is a folder"),
        ("shop -o shop/report.html", 2, "lies inside"),
        ("shop -o link/report.html", 2, "lies inside"),
        ("shop -o new.html --lang fr", 2, "give en or zh-CN"),
        ("shop -o new.html --from 2025-02-02 --to 2025-02-01", 2, "is after --to"),
        ("shop -o new.html --from 2025-01-20 --to 2025-01-21", 1, "days run from 2024-12-18 to 2025-03-12"),
        ("nothing -o new/report.html", 1, "no store is there"),
    ],
)
def test_a_refusal_needs_no_jvm_and_changes_nothing(cli, store, page, tmp_path, write, arguments, code, message):
    shutil.copytree(store, tmp_path / "shop")
    write("earlier.html", page.read_bytes()[:1000])
    write("mine.html", "<!doctype html>")
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("shop")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    done = cli("report", *arguments.split(), env=NO_JAVA)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_failed_run_leaves_the_earlier_report(cli, store, page, write):
    earlier = write("out/shop.html", page.read_bytes())
    done = cli("report", store, "-o", earlier, "--overwrite", "--engine", "spark", env=NO_JAVA)
    assert "needs Java" in done.stderr
    assert (os.listdir(earlier.parent), earlier.read_bytes()) == (["shop.html"], page.read_bytes())


def test_the_command_on_sail_writes_the_same_page_and_prints_no_rows(cli, store, figures, tmp_path):
    done = cli("report", store, "-o", "new/shop.html", "--engine", "sail")
    assert (done.returncode, done.stdout) == (0, "")
    assert figures_in(tmp_path / "new/shop.html") == figures


def test_the_zip_for_spark_submit_renders_the_same_page_without_plotly(page, figures, tmp_path):
    program = (
        "import json, sys; sys.modules['plotly'] = None; from uniques.report.page import render; "
        "assert '.zip' in render.__file__; sys.stdout.buffer.write(render.render_page(json.load(sys.stdin)))"
    )
    environment = os.environ | {"PYTHONPATH": str(write_bundle(tmp_path / "uniques.zip", ["uniques"]))}
    done = subprocess.run(
        [sys.executable, "-c", program], input=json.dumps(figures).encode(), env=environment, capture_output=True
    )
    assert (done.stderr, done.stdout) == (b"", page.read_bytes())
