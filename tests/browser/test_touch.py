"""The charts under a finger."""

import time

import pytest
from playwright.sync_api import expect

from browser.reader import PHONE, across, boxes, spot, swipe, zoom


def test_a_finger_reads_zooms_and_still_scrolls(visit, shop_report):
    page = visit(shop_report, **PHONE)
    page.touchscreen.tap(*spot(page, "uniques", across(10)))
    expect(page.locator("#uniques .tip")).to_be_visible()
    expect(page.locator("#uniques .tip")).to_contain_text("2025-02-10")
    swipe(page, spot(page, "uniques", across(2)), spot(page, "uniques", across(27)))
    expect(page.locator("#zoomed")).to_contain_text("2025-02-02 to 2025-02-27")
    x, y = spot(page, "uniques", 0.5)
    before = page.evaluate("scrollY")
    swipe(page, (x, y), (x, y - 150))
    page.wait_for_function("before => scrollY > before", arg=before)
    assert zoom(page) == ("2025-02-02", "2025-02-27")


def test_two_quick_taps_keep_the_zoom(visit, shop_report):
    page = visit(shop_report, "#from=2025-02-01&to=2025-02-10", **PHONE)
    address, (x, y) = page.url, spot(page, "uniques", 0.45)
    page.evaluate("addEventListener('dblclick', () => { window.tappedTwice = true; })")
    screen, start = page.context.new_cdp_session(page), time.time()
    # The touches carry their own times, so they are quick on a slow machine too.
    for step, points in enumerate([[{"x": x, "y": y}], []] * 2):
        kind = "touchStart" if points else "touchEnd"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": start + step / 15})
    page.wait_for_function("() => window.tappedTwice")
    assert page.evaluate("location.href") == address
    expect(page.locator("#uniques .tip")).to_contain_text("2025-02-05")


def test_taps_of_two_fingers_that_overlap_are_no_drag(visit, shop_report):
    page = visit(shop_report, **PHONE)
    screen = page.context.new_cdp_session(page)
    one, other = (dict(zip("xy", spot(page, "uniques", across(day)), strict=True), id=day) for day in (2, 20))
    for kind, points in (("touchStart", [one]), ("touchStart", [one, other]), ("touchEnd", [one]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert page.evaluate("location.hash") == ""


@pytest.mark.parametrize(("language", "every"), [("en", "day"), ("en", "week"), ("zh-CN", "week"), ("en", "month")])
def test_a_tip_covers_neither_the_finger_nor_the_point(show, figures, language, every):
    page = show(figures, language, fragment=f"#every={every}&groups0=0.1.2.3.4.5.6.7", **PHONE)
    for card in ("rolling", "new", "trend-0"):
        for share in (0.02, 0.3, 0.47, 0.53, 0.7, 0.98):
            x, y = spot(page, card, share)
            page.touchscreen.tap(x, y)
            [tip], [band] = (boxes(page, f"#{card} .{part}") for part in ("tip", "band"))
            for place in (x, band["left"] + band["width"] / 2):
                assert not tip["left"] - 5 < place < tip["right"] + 5
            assert all(part["right"] <= tip["right"] for part in boxes(page, f"#{card} .tip *"))
