"""Dates that are typed key by key. A browser reports each half-typed one, which `fill()` would hide."""

import pytest
from playwright.sync_api import expect

from browser.reader import boxes, open_tables, zoom

FIRST, LAST = "2024-12-18", "2025-03-12"


def type_in(page, end, keys):
    """With the mouse where the field is, since Playwright's own click would scroll to it."""
    [field] = boxes(page, f"#{end}")
    page.mouse.click(field["left"] + 14, field["top"] + field["height"] / 2)
    page.keyboard.type(keys, delay=15)


def expect_zoom(page, first, last):
    expect(page.locator("#zoomed .date")).to_have_text([first, last])
    assert zoom(page) == (first, last)


@pytest.mark.parametrize(("language", "slash"), [("en", "/"), ("zh-CN", "")])
@pytest.mark.parametrize("first", [FIRST, "2025-02-01"], ids=["two years", "one month and a bit"])
def test_a_half_typed_end_leaves_the_start_alone(show, figures, language, slash, first):
    page = show(figures | {"first": first}, language)
    type_in(page, "from", "02/12/2025".replace("/", slash))
    type_in(page, "to", "")
    for key in "02/25/2025".replace("/", slash):
        page.keyboard.press(key)
        assert zoom(page)[0] == "2025-02-12"
    expect_zoom(page, "2025-02-12", "2025-02-25")


def test_a_half_typed_start_leaves_the_end_alone(visit, shop_report):
    page = visit(shop_report, "#from=2025-01-05&to=2025-01-10")
    type_in(page, "from", "12/20/2024")
    expect_zoom(page, "2024-12-20", "2025-01-10")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("03/01/2025", ("2025-03-01", LAST)),
        ("01/01/2019", (FIRST, "2025-01-10")),
        ("01/01/25", (FIRST, "2025-01-10")),
    ],
    ids=["after the end", "before the report", "short year"],
)
@pytest.mark.parametrize("leave", ["Enter", "click"])
def test_a_finished_date_that_cannot_hold_opens_an_end(visit, shop_report, keys, expected, leave):
    page = visit(shop_report, "#from=2025-01-05&to=2025-01-10")
    type_in(page, "from", keys)
    page.keyboard.press("Enter") if leave == "Enter" else type_in(page, "to", "")
    expect_zoom(page, *expected)


def test_an_erased_date_opens_its_end_once_it_is_left(visit, shop_report):
    page = visit(shop_report, "#from=2025-01-05&to=2025-01-10")
    type_in(page, "to", "")
    page.keyboard.press("Backspace")
    expect(page.locator("#to")).to_have_value("")
    page.keyboard.press("Shift+Tab")
    expect_zoom(page, "2025-01-05", LAST)


@pytest.mark.parametrize("width", [1280, 390])
def test_typing_keeps_the_readers_place(visit, shop_report, width):
    page = visit(shop_report, width=width)
    open_tables(page)
    page.locator("#new h2").evaluate("title => title.scrollIntoView()")
    [before] = boxes(page, "#new h2")
    assert before["top"] >= boxes(page, "nav")[0]["bottom"]
    type_in(page, "from", "02/02/2025")
    type_in(page, "to", "02/05/2025")
    expect_zoom(page, "2025-02-02", "2025-02-05")
    assert boxes(page, "#new h2")[0]["top"] == pytest.approx(before["top"], abs=2)
