"""The report's figures and its file. What it looks like is tested in tests/browser."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from datetime import date, timedelta

import pytest

import uniques
from shop import LAST, MISSING, ODD_GROUPS, VISITS, build_store
from support import rows
from uniques.spark.bundle import write_bundle

LABELS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
NO_JAVA = {"JAVA_HOME": "/nowhere"}


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    return build_store(spark, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def report(spark, store):
    return uniques.run("report", store, output=store.parent / "shop.html", spark=spark)


@pytest.fixture(scope="module")
def page(store, report):
    return store.parent / "shop.html"


@pytest.fixture(scope="module")
def figures(page):
    return figures_in(page)


def figures_in(page):
    return json.loads(re.search(r'id="figures">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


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
    assert [[row[0], *row[4:]] for row in shown["rows"]] == expected

    latest = sorted({(LAST - timedelta(days=n)).strftime(LABELS[every]) for n in range(85)})[-12:]
    assert shown["retention"]["cells"] == [
        [cohort, offset, len(cohorts[cohort]), len(cohorts[cohort] & set(visitors[later]))]
        for place, cohort in enumerate(latest)
        for offset, later in enumerate(latest[place:])
        if cohorts.get(cohort)
    ]


def test_missing_days_are_gaps_and_partial_periods_say_how_much_they_hold(figures):
    def ends(every):
        return [(first[0], last[0]) for first, last in figures["periods"][every]["gaps"]]

    assert ends("day") == [("2025-01-19", "2025-01-27"), ("2025-03-04", "2025-03-04")]
    assert (ends("week"), ends("month")) == ([("2025-W04", "2025-W04")], [])
    assert [row[2:4] for row in figures["periods"]["month"]["rows"]] == [[14, 31], [22, 31], [28, 28], [11, 31]]
    assert figures["missingDays"] == len(MISSING)


def test_rolling_windows_are_those_of_python_sets(figures):
    visitors = ids_by(lambda _, day: day)
    for series in figures["rolling"]:
        windows = ([day for day in visitors if 0 <= (end - day).days < series["length"]] for end in visitors)
        assert series["rows"] == [[len({u for day in days for u in visitors[day]}), len(days)] for days in windows]


def test_only_the_top_groups_are_in_the_page(figures):
    visitors, cities = ids_by(lambda city, _: city), figures["groups"][0]
    ranked = sorted((-len(set(users)), city, len(users)) for city, users in visitors.items())
    assert [(-row["uniques"], row["name"], row["records"]) for row in cities["rows"]] == ranked[:15]
    assert cities["count"] == len(visitors)
    assert set(ODD_GROUPS) <= {row["name"] for row in cities["rows"]}


def test_the_page_holds_no_id_and_no_folder(page, figures, report):
    assert "secret-" not in page.read_text(encoding="utf-8")
    assert str(page.parent) not in page.read_text(encoding="utf-8")
    assert figures["groups"][1] == {"column": "1", "holdsIds": True}
    assert "its groups are ids" in report.notes[0]
    assert figures["loads"]["latest"][0]["rejected"] == {"field_count": 1}


def test_the_result_is_the_daily_counts(report, figures):
    assert rows(report) == [(row[0], *row[4:]) for row in figures["periods"]["day"]["rows"]]


def test_a_compacted_store_with_a_stray_date_replaces_an_earlier_report(spark, store, page, figures, tmp_path, write):
    copy, out = shutil.copytree(store, tmp_path / "copy"), write("out/shop.html", page.read_bytes())
    uniques.run("compact", copy, before="2025-02-20", spark=spark)
    uniques.run("load", copy, write("stray.csv", "user,city,day\nu,c,2125-01-01\n"), spark=spark)
    uniques.run("report", copy, output=out, overwrite=True, spark=spark)
    after = figures_in(out)
    kept = (LAST - date(2025, 2, 20)).days
    assert after["periods"]["day"]["rows"][:-1] == figures["periods"]["day"]["rows"][-kept:]
    week, month = (series["rows"] for series in after["rolling"])
    assert week == [None] * 6 + figures["rolling"][0]["rows"][6 - kept :] + [[1, 1]]
    assert month == [None] * kept + [[1, 1]]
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
    done = cli("report", store, "-o", earlier, "--overwrite", env=NO_JAVA)
    assert "needs Java" in done.stderr
    assert (os.listdir(earlier.parent), earlier.read_bytes()) == (["shop.html"], page.read_bytes())


def test_the_command_on_sail_writes_the_same_page_and_prints_no_rows(cli, store, figures, tmp_path):
    done = cli("report", store, "-o", "new/shop.html", "--engine", "sail")
    assert (done.returncode, done.stdout) == (0, "")
    assert figures_in(tmp_path / "new/shop.html") == figures


def test_without_the_extra_everything_imports_and_report_names_the_cure(store, tmp_path):
    program = "import sys; sys.modules['plotly'] = None; from uniques.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "report", store, "-o", tmp_path / "shop.html"]
    done = subprocess.run(command, env=os.environ | NO_JAVA, capture_output=True, text=True)
    assert (done.returncode, os.listdir(tmp_path)) == (1, [])
    assert "pip install '.[report]'" in done.stderr


def test_the_zip_for_spark_submit_has_the_page(tmp_path):
    names = zipfile.ZipFile(write_bundle(tmp_path / "uniques.zip", ["uniques"])).namelist()
    assert {f"uniques/report/page.{ending}" for ending in ("html", "css", "js")} <= set(names)
