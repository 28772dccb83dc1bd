"""One zoom serves every chart over time, and outlasts a change of period and a reload."""

import pytest
from playwright.sync_api import expect

from browser.reader import TIME_CARDS, choose_period, numbers, spot


def zoom(page):
    return page.locator("#from").input_value(), page.locator("#to").input_value()


def across(day):
    """How far across the chart a day of February lies. The shop has 85 days, and 1 February is the 46th."""
    return (44.5 + day) / 85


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


def test_a_finger_reads_zooms_and_still_scrolls(visit, shop_report):
    page = visit(shop_report, width=390, has_touch=True, is_mobile=True)
    screen = page.context.new_cdp_session(page)

    def swipe(start, end):
        for step in range(6):
            x, y = (one + (other - one) * step / 5 for one, other in zip(start, end, strict=True))
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*spot(page, "uniques", across(10)))
    expect(page.locator("#uniques .tip")).to_be_visible()
    expect(page.locator("#uniques .tip")).to_contain_text("2025-02-10")
    swipe(spot(page, "uniques", across(2)), spot(page, "uniques", across(27)))
    expect(page.locator("#zoomed")).to_contain_text("2025-02-02 to 2025-02-27")
    x, y = spot(page, "uniques", 0.5)
    before = page.evaluate("scrollY")
    swipe((x, y), (x, y - 150))
    page.wait_for_function("before => scrollY > before", arg=before)
    assert zoom(page) == ("2025-02-02", "2025-02-27")


def test_dates_zoom_too_and_a_start_after_the_end_frees_the_end(page):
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
