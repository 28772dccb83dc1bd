"""The page shows the store's numbers, and says what they leave out."""

import re
from collections import defaultdict

import pytest
from playwright.sync_api import expect

import uniques
from browser.reader import as_text, boxes, choose_period, drawn, loaded, numbers, spot
from shop import VISITS
from support import rows


def visitors(label, city=None):
    found = defaultdict(set)
    for user, its_city, day in VISITS:
        found[day.strftime(label)] |= {user} if city in (None, its_city) else set()
    return found


@pytest.fixture
def ask(shop):
    return lambda job, **options: rows(uniques.run(job, shop, engine="sail", **options))


@pytest.mark.parametrize("every", ["day", "week", "month"])
def test_each_period_shows_what_query_and_retention_give(page, ask, every):
    choose_period(page, every)
    answer = ask("query", every=every, new=True)
    assert loaded(numbers(page, "uniques")) == as_text((period, ids) for period, ids, _, _ in answer)
    assert loaded(numbers(page, "records")) == as_text((period, records) for period, _, records, _ in answer)
    assert loaded(numbers(page, "new")) == as_text((period, ids - new, new) for period, ids, _, new in answer)
    heights = [box["height"] for box in boxes(page, "#new .bar")[1::2]]
    news = [row[3] for row in answer]
    assert [round(height / max(heights) * max(news)) for height in heights] == news

    triangle = [(row[0].split()[0], *row[1:3], row[3] or "0") for row in numbers(page, "retention")]
    assert triangle == as_text(row for row in ask("retention", every=every) if row[0] >= triangle[0][0])


def test_totals_and_rolling_windows_show_what_query_gives(page, ask):
    assert tuple(page.locator("#totals dd").all_inner_texts()[:2]) == as_text(ask("query"))[0]
    shown = loaded(numbers(page, "rolling"))
    week, month = ({day: f"{ids:,}" for day, ids, _ in ask("query", rolling=length)} for length in (7, 30))
    assert len(shown) == 75
    assert shown == [(day, week[day], month[day]) for day, _, _ in shown]


def test_a_chart_draws_its_values_and_gives_them_to_the_mouse_and_the_keys(page):
    choose_period(page, "month")
    months = [len(users) for users in visitors("%Y-%m").values()]
    assert drawn(page, "uniques") == months
    page.mouse.move(*spot(page, "uniques", 0.6))
    expect(page.locator("#uniques .tip")).to_have_text(f"2025-02{months[2]}Uniques")
    page.locator("#uniques .plot").press("ArrowLeft")
    expect(page.locator("#uniques .tip")).to_have_text(f"2025-01{months[1]}Uniquespartial: 22 of 31 days")


def test_missing_periods_are_gaps_and_weeks_show_their_dates(page):
    assert ("2025-01-19 to 2025-01-27", "", "not loaded") in numbers(page, "uniques")
    expect(page.locator("#uniques .gap")).to_have_count(2)
    expect(page.locator("#lacking")).to_have_text("Nothing is loaded for 2025-01-19 to 2025-01-27, 2025-03-04.")
    assert page.locator("#uniques .line.whole").get_attribute("d").count("M") == 3
    choose_period(page, "week")
    assert [(week, note) for week, _, note in numbers(page, "uniques")[3:6]] == [
        ("2025-W02 (2025-01-06 to 2025-01-12)", ""),
        ("2025-W03 (2025-01-13 to 2025-01-19)", "partial: 6 of 7 days"),
        ("2025-01-20 to 2025-01-26", "not loaded"),
    ]
    partial = sum(note.startswith("partial") for _, _, note in numbers(page, "uniques"))
    assert [page.locator(marks).count() for marks in ("#uniques .point.partial", "#new .hatch")] == [partial] * 2
    expect(page.locator("#uniques .tick").first).to_have_text("2024-12-16")
    expect(page.locator(".heat tbody th").first).to_have_text("2024-W52 · 2024-12-23")


def test_only_nothing_prints_as_0_percent_and_only_all_as_100(show, figures):
    retention = figures["periods"]["month"]["retention"]
    first, second = (period[0] for period in retention["periods"][:2])
    returned = [(first, 1, 1), (first, 2, 40), (first, 3, 0), (second, 1, 9999), (second, 2, 10000)]
    retention["cells"] = [[cohort, offset, 10000, count] for cohort, offset, count in returned]
    page = show(figures, fragment="#every=month")
    assert page.locator(".heat .share").all_inner_texts() == ["<0.1%", "0.4%", "0%", ">99%", "100%"]


def test_the_top_compares_the_last_whole_period_with_the_one_before(page):
    choose_period(page, "week")
    # The two later weeks each lack days.
    weeks = visitors("%G-W%V")
    now, before = len(weeks["2025-W09"]), len(weeks["2025-W08"])
    expect(page.locator("#latest p")).to_have_text("2025-W09 (2025-02-24 to 2025-03-02), against 2025-W08.")
    value, change, earlier = page.locator("#latest dd").all_inner_texts()[:3]
    assert earlier == f"was {before}"
    arrow, share, difference = re.fullmatch(r"(.) (.+)% \((.+)\)", change).groups()
    assert (value, arrow, int(difference.replace("−", "-"))) == (str(now), "▲▼"[now < before], now - before)
    assert float(share) == pytest.approx(100 * abs(now - before) / before, abs=0.5)
    assert boxes(page, "#latest")[0]["bottom"] < boxes(page, "#uniques")[0]["top"]

    choose_period(page, "month")
    expect(page.locator("#latest p")).to_contain_text("2025-02. There is no whole month just before it")
    expect(page.locator("#latest .change")).to_have_count(0)


def test_any_top_group_can_be_followed_over_time(page):
    choose_period(page, "month")
    town = numbers(page, "groups-0")[-1][0]
    for rank in range(3):
        page.locator("#trend-0 input").nth(rank).uncheck()
    page.get_by_role("checkbox", name=town, exact=True).check()
    page.reload()
    expected = [(month, town, len(users)) for month, users in visitors("%Y-%m", town).items()]
    assert loaded(numbers(page, "trend-0")) == as_text(expected)
    assert drawn(page, "trend-0") == [count for _, _, count in expected]


def test_a_group_whose_counts_are_cut_shows_them_on_the_latest_days(show, figures):
    for group in figures["groups"][0]["rows"]:
        group["trend"]["day"] = [7, 9]
    page = show(figures, fragment="#groups0=0")
    assert [(day, count) for day, _, count, _ in numbers(page, "trend-0")] == [("2025-03-11", "7"), ("2025-03-12", "9")]
    expect(page.locator("#trend-0 p")).to_contain_text("goes back to 2025-03-11")
