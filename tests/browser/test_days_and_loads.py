"""A store as it is after months of use: with mended loads, a stray date, and days that have only some hours."""

import pytest
from playwright.sync_api import expect

from browser.reader import TIME_CARDS, as_text, boxes, choose_period, loaded, numbers
from shop import VISITS, build_store_with_outages


def between(files, first, last):
    return [(user, at) for visits in files.values() for user, at in visits if first <= at[:10] <= last]


def totals(page):
    return [int(text.replace(",", "")) for text in page.locator("#totals dd").all_inner_texts()]


def test_loads_are_the_files_that_the_store_holds_now(visit, site, site_report):
    page, (_, files) = visit(site_report), site
    expected = []
    for name, visits in files.items():
        days, kept, has_faults = sorted(at[:10] for _, at in visits), len(visits), int(name == "part-1.csv")
        why = "unreadable time 1, header 1, no id 1" if has_faults else "header 1"
        counts = (kept + 1 + 2 * has_faults, 1 + has_faults, has_faults, kept, kept - has_faults)
        expected.append((name, days[0], days[-1], *counts, why))
    table = numbers(page, "loads")
    assert sorted(row[:-1] for row in table) == as_text(expected)
    assert all(row[-1] for row in table)
    assert sum(int(row[7]) for row in table) == totals(page)[1]
    expect(page.locator("#loads p")).to_contain_text("holds 8 files")


def test_loads_say_when_counts_are_unknown_or_added_up(show, figures):
    older = {"count": 1200, "inReport": 5, "read": 7, "kept": 5, "skipped": {"blank": 2}, "rejected": {}}
    figures["loads"] = {"files": [{"name": "old.csv", "at": "", "inReport": 3}], "older": older}
    page = show(figures)
    assert [(row[0], *row[3:9]) for row in numbers(page, "loads")] == [
        ("old.csv", "", "", "", "", "3", ""),
        ("1,200 older files", "7", "2", "0", "5", "5", "blank 2"),
    ]
    expect(page.locator("#loads p")).to_contain_text("holds 1,201 files")
    expect(page.locator("#loads p")).to_contain_text("Blank counts were not recorded")


def test_a_stray_day_is_named_and_left_out(visit, site, site_report):
    page, visits = visit(site_report), between(site[1], "2025", "2026")
    expect(page.locator("#stray")).to_have_text("Left out: 1 record dated 1970-01-01, far from all other days.")
    assert totals(page) == [len({user for user, _ in visits}), len(visits), 25, 6]
    points, [plot] = boxes(page, "#uniques .point"), boxes(page, "#uniques .plot")
    assert len(points) == 25
    assert points[-1]["left"] - points[0]["left"] > 0.9 * plot["width"]


def test_a_stray_day_that_is_asked_for_still_leaves_room_for_the_rest(visit, report_of, site):
    page = visit(report_of(site[0], from_="1970-01-01"))
    expect(page.locator("#stray")).to_be_empty()
    assert numbers(page, "records")[0][:2] == ("1970-01-01", "1")
    expect(page.locator("#uniques .break")).to_have_count(1)
    points, [plot] = boxes(page, "#uniques .point"), boxes(page, "#uniques .plot")
    assert points[-1]["left"] - points[1]["left"] > 0.7 * plot["width"]


def test_from_and_to_choose_the_days_of_every_figure(visit, report_of, shop):
    first, last = "2025-02-05", "2025-02-20"
    page = visit(report_of(shop, from_=first, to=last), "#every=month")
    visits = [(user, city) for user, city, day in VISITS if first <= str(day) <= last]
    users = {user for user, _ in visits}
    new = users - {user for user, _, day in VISITS if str(day) < first}
    assert totals(page) == [len(users), len(visits), 16, 0]
    assert numbers(page, "new") == as_text([("2025-02", len(users - new), len(new), "partial: 16 of 28 days")])
    assert [row[:3] for row in numbers(page, "retention")] == as_text([("2025-02", 0, len(new))])
    windows = loaded(numbers(page, "rolling"))
    week = {user for user, _, day in VISITS if "2025-01-30" <= str(day) <= first}
    assert (len(windows), windows[0][:2]) == (16, (first, str(len(week))))
    city, count, _ = numbers(page, "groups-0")[0]
    assert int(count) == len({user for user, its_city in visits if (its_city or "(empty)") == city})
    assert numbers(page, "trend-0")[0][1:3] == (city, count)
    assert numbers(page, "loads")[0][7] == str(len(visits))
    expect(page.locator("#latest p")).to_have_text("No month is loaded whole yet.")


def test_days_with_some_hours_are_marked_and_never_compared(visit, site_report):
    page = visit(site_report)
    expect(page.locator("#lacking")).to_contain_text("Only some hours are loaded for 2025-03-01, 2025-03-31.")
    partial = [day for day, _, note in numbers(page, "uniques") if note == "partial: only some hours"]
    assert partial == ["2025-03-01", "2025-03-31"]
    expect(page.locator("#uniques .point.partial")).to_have_count(2)
    expect(page.locator("#latest p")).to_have_text("2025-03-30, against 2025-03-29.")
    assert "7 days partial: a day has only some hours" in numbers(page, "rolling")[-1][-1]
    choose_period(page, "week")
    expect(page.locator("#latest p")).to_contain_text("2025-W13")


@pytest.fixture(scope="module")
def outage_report(report_of, tmp_path_factory):
    store = build_store_with_outages(tmp_path_factory.mktemp("outages"), engine="sail")
    return report_of(store, from_="2025-03-04", to="2025-03-12")


def test_days_beside_a_gap_are_drawn_as_partial(visit, outage_report):
    page = visit(outage_report)
    assert [day for day, _, note in numbers(page, "uniques") if "some hours" in note] == ["2025-03-06", "2025-03-10"]
    expect(page.locator("#uniques .point.partial")).to_have_count(2)
    expect(page.locator("#latest p")).to_have_text("2025-03-09, against 2025-03-08.")


def test_a_range_that_starts_and_ends_in_gaps_shows_those_days_as_missing(visit, outage_report):
    page, gaps = visit(outage_report), ["2025-03-04 to 2025-03-05", "2025-03-11 to 2025-03-12"]
    expect(page.locator("#lacking")).to_contain_text(f"Nothing is loaded for {', '.join(gaps)}.")
    expect(page.locator("#totals p")).to_have_text("2025-03-04 to 2025-03-12")
    assert totals(page)[2:] == [5, 4]
    for card in TIME_CARDS:
        assert [row[0] for row in numbers(page, card) if row[-1] == "not loaded"] == gaps
        expect(page.locator(f"#{card} .gap")).to_have_count(2)


def test_files_with_one_name_are_told_apart(visit, outage_report):
    assert sorted(row[0] for row in numbers(visit(outage_report), "loads")) == ["web1/access.csv", "web2/access.csv"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Only some hours are loaded for 2025-02-{} and 3 more before."),
        ("zh-CN", "2025-02-{}（更早还有 3 处）只导入了部分时段。"),
    ],
)
def test_of_many_days_the_top_names_the_latest(show, figures, language, text):
    page = show(figures | {"gaps": [], "partialDays": [f"2025-02-{day}" for day in range(11, 19)]}, language)
    comma = ", " if language == "en" else "、"
    expect(page.locator("#lacking")).to_have_text(text.format(f"{comma}2025-02-".join(map(str, range(14, 19)))))


def test_the_time_zone_is_named(visit, site_report, page):
    expect(visit(site_report).locator("#scope")).to_contain_text("time zone Asia/Shanghai")
    expect(page.locator("#scope")).to_contain_text("as written in the logs")
