"""The report in a real Chromium, which is found on PATH or named by $CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import uniques
from shop import ODD_GROUPS, build_store
from support import rows

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PERIODS = ["day", "week", "month"]


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium (apt-get install chromium), or name it in $CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    return build_store(spark, tmp_path_factory.mktemp("browser"))


@pytest.fixture(scope="module")
def address(spark, store):
    uniques.run("report", store, output=store.parent / "shop.html", spark=spark)
    return (store.parent / "shop.html").as_uri()


@pytest.fixture
def ask(spark, store):
    return lambda job, **options: rows(uniques.run(job, store, spark=spark, **options))


@pytest.fixture
def page(browser, address):
    """Whatever a test does, the page logs no error and asks for nothing but itself."""
    # West of Greenwich, a date that is read as an instant falls on the day before.
    page = browser.new_page(viewport={"width": 1280, "height": 900}, timezone_id="America/Los_Angeles")
    complaints, requests = [], []
    page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert complaints == []
    assert requests == [address]


def numbers(page, card):
    """The card's table, opened as a reader would."""
    if summary := page.query_selector(f"#{card} details:not([open]) summary"):
        summary.click()
    expect(page.locator(f"#{card} table")).to_be_visible()
    cells = page.locator(f"#{card} tbody tr").evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.innerText))")
    return [tuple(row) for row in cells]


def loaded(table):
    """The rows that have counts, without their note."""
    return [row[:-1] for row in table if row[-1] != "not loaded"]


def as_text(table):
    return [tuple(f"{value:,}" if isinstance(value, int) else value for value in row) for row in table]


def drawn(page, card, trace):
    return page.locator(f"#{card} .chart").evaluate(f"chart => chart.data.at({trace}).y")


def tooltip(page, mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(".hovertext")


@pytest.mark.parametrize("every", PERIODS)
def test_each_period_shows_what_query_and_retention_give(page, ask, every):
    page.get_by_label("Month").check()
    page.get_by_label(every.title()).check()
    expect(page.locator("#uniques h2")).to_have_text(f"Uniques each {every}")
    answer = ask("query", every=every, new=True)
    assert loaded(numbers(page, "uniques")) == as_text((period, ids) for period, ids, _, _ in answer)
    assert loaded(numbers(page, "records")) == as_text((period, records) for period, _, records, _ in answer)
    assert loaded(numbers(page, "new")) == as_text((period, new, ids - new) for period, ids, _, new in answer)
    for card, trace, column in (("uniques", -1, 1), ("records", -1, 2), ("new", 1, 3)):
        assert [value for value in drawn(page, card, trace) if value is not None] == [row[column] for row in answer]

    triangle = numbers(page, "retention")
    cohorts = as_text(row for row in ask("retention", every=every) if row[0] >= triangle[0][0])
    assert [row[:3] for row in triangle] == [row[:3] for row in cohorts]
    assert [row[3] if row[4] != "not loaded" else "0" for row in triangle] == [row[3] for row in cohorts]


def test_totals_and_rolling_windows_show_what_query_gives(page, ask):
    assert tuple(page.locator("#totals dd").all_inner_texts()[:2]) == as_text(ask("query"))[0]
    shown = loaded(numbers(page, "rolling"))
    week, month = ({day: f"{ids:,}" for day, ids, _ in ask("query", rolling=length)} for length in (7, 30))
    assert len(shown) == 75
    assert shown == [(day, week[day], month[day]) for day, _, _ in shown]


def test_a_tooltip_has_the_exact_value(page, ask):
    page.get_by_label("Month").check()
    _, _, records = ask("query", every="month")[2]
    assert records > 1000
    expect(tooltip(page, page.locator("#records .point").nth(2))).to_have_text(f"2025-02{records:,} records")
    expect(tooltip(page, page.locator("#records .point").nth(1))).to_contain_text("partial: 22 of 31 days")


def test_missing_periods_are_gaps_and_partial_ones_are_marked(page):
    assert ("2025-01-19 to 2025-01-27", "", "not loaded") in numbers(page, "uniques")
    assert (drawn(page, "uniques", -1).count(None), drawn(page, "uniques", -1).count(0)) == (2, 0)
    expect(page.locator("#uniques .shapelayer path")).to_have_count(2)
    page.get_by_label("Week").check()
    notes = {week: note for week, _, note in numbers(page, "uniques")}
    assert [notes[f"2025-W0{week}"] for week in (2, 3, 4)] == ["", "partial: 6 of 7 days", "not loaded"]
    assert [value is not None for value in drawn(page, "uniques", 0)] == [not note for note in notes.values()]


def test_odd_names_show_as_text(page, ask):
    expected = {city or "(empty)": (f"{ids:,}", f"{records:,}") for city, ids, records in ask("query", by="city")}
    table = numbers(page, "groups-0")
    assert [row[1:] for row in table] == [expected[row[0]] for row in table]
    names = [row[0] for row in table]
    assert set(names[: len(ODD_GROUPS)]) == {name or "(empty)" for name in ODD_GROUPS}

    labels = page.locator("#groups-0 .ytick text").all_text_contents()
    assert sorted(labels) == sorted(name if len(name) < 300 else "x" * 30 + "…" for name in names)
    bar = page.locator("#groups-0 .point").nth(names.index("</script><b>"))
    expect(tooltip(page, bar)).to_contain_text(f"</script><b>{expected['</script><b>'][0]} uniques")
    assert numbers(page, "loads")[0][-1] == "<i>visits.csv"
    expect(page.locator("main b, main i, main a")).to_have_count(0)


def test_a_phone_in_the_dark_gets_a_dark_page_that_fits(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#uniques .main-svg").first).to_have_css("background-color", "rgb(27, 32, 41)")
    for card in ("rolling", "groups-0"):
        assert numbers(page, card)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_policy_allows_no_request(browser, address):
    page = browser.new_page()
    page.goto(address)
    # Without a policy, fetching a data address succeeds.
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    page.close()
    assert policy.startswith("default-src 'none';")
    assert not any(source in policy for source in ("http", "*", "'self'", "unsafe-eval"))
