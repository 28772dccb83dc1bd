"""One zoom serves every chart over time, and outlasts a change of period and a reload."""

import pytest
from playwright.sync_api import expect

from browser.reader import TIME_CARDS, across, boxes, choose_period, numbers, spot, zoom


def test_a_drag_zooms_every_chart_until_it_is_undone(page):
    expect(page.get_by_text("To zoom, drag sideways")).to_be_visible()
    page.mouse.move(*spot(page, "records", across(20)))
    page.mouse.down()
    page.mouse.move(*spot(page, "records", across(5)), steps=3)
    page.mouse.up()
    expect(page.locator("#zoomed")).to_contain_text("Zoomed to 2025-02-05 to 2025-02-20.")
    for card in TIME_CARDS:
        expect(page.locator(f"#{card} .tick").first).to_have_text("2025-02-05")
    assert len(numbers(page, "uniques")) == 16

    choose_period(page, "week")
    page.reload()
    expect(page.get_by_role("radio", name="Week")).to_be_checked()
    assert zoom(page) == ("2025-02-05", "2025-02-20")
    assert [row[0][:8] for row in numbers(page, "uniques")] == ["2025-W06", "2025-W07", "2025-W08"]
    page.get_by_role("button", name="Show all days").click()
    expect(page.locator("#zoomed")).to_be_empty()
    assert len(numbers(page, "uniques")) == 13


def test_undoing_a_zoom_keeps_the_readers_place(visit, shop_report):
    page = visit(shop_report, "#from=2025-02-01")
    place = spot(page, "trend-0", 0.5)
    page.mouse.dblclick(*place)
    expect(page.locator("#zoomed")).to_be_empty()
    expect(page.locator("#trend-0 .plot")).to_be_in_viewport()


def test_a_drag_that_ends_inside_a_gap_takes_only_those_of_its_days(page):
    page.mouse.move(*spot(page, "uniques", across(5)))
    page.mouse.down()
    page.mouse.move(*spot(page, "uniques", across(26 - 31)), steps=3)
    page.mouse.up()
    expect(page.locator("#zoomed")).to_contain_text("2025-01-26 to 2025-02-05")
    assert numbers(page, "uniques")[0] == ("2025-01-26 to 2025-01-27", "", "not loaded")
    for card in TIME_CARDS:
        [gap], [plot] = (boxes(page, f"#{card} .{part}") for part in ("gap", "plot"))
        assert gap["width"] / plot["width"] == pytest.approx(2 / 11, abs=0.01)


@pytest.mark.parametrize(
    ("fragment", "gap"),
    [
        ("#from=2025-01-10&to=2025-01-20", "2025-01-19 to 2025-01-20"),
        ("#from=2025-01-22&to=2025-01-23", "2025-01-22 to 2025-01-23"),
        ("#every=week&from=2025-01-10&to=2025-01-21", "2025-01-20 to 2025-01-21"),
    ],
)
def test_a_gap_ends_where_the_zoom_does(visit, shop_report, fragment, gap):
    page = visit(shop_report, fragment)
    assert [days for days, _, note in numbers(page, "uniques") if note == "not loaded"] == [gap]


def test_picked_dates_zoom_too_and_a_start_after_the_end_frees_the_end(page):
    page.locator("#to").fill("2025-01-10")
    expect(page.locator("#zoomed")).to_contain_text("2024-12-18 to 2025-01-10")
    page.locator("#from").fill("2025-03-01")
    expect(page.locator("#zoomed")).to_contain_text("2025-03-01 to 2025-03-12")


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("#every=constructor&from=2025-02-30&to=<b>&groups0=99.x", ("2024-12-18", "2025-03-12")),
        ("#from=2025-01-25&to=2025-01-20", ("2025-01-20", "2025-01-25")),
    ],
)
def test_an_address_with_nonsense_or_only_missing_days_still_opens(visit, shop_report, fragment, expected):
    page = visit(shop_report, fragment)
    assert zoom(page) == expected
    expect(page.locator(".plot")).to_have_count(len(TIME_CARDS))
