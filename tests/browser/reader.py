"""What a reader does with the page, and what they then see."""

import csv
import io

from playwright.sync_api import expect

TIME_CARDS = ["uniques", "records", "rolling", "new", "trend-0"]
PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


def choose_period(page, every):
    page.get_by_role("radio", name=every.title()).check()
    expect(page.locator("#uniques h2")).to_have_text(f"Uniques each {every}")


def open_tables(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => { details.open = true; })")
    expect(page.locator("details:not(:has(table))")).to_have_count(0)


def numbers(page, card):
    """The rows of the card's table."""
    if summary := page.query_selector(f"#{card} details:not([open]) summary"):
        summary.click()
    expect(page.locator(f"#{card} .numbers table")).to_be_visible()
    rows = page.locator(f"#{card} .numbers tbody tr")
    return [tuple(row) for row in rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")]


def loaded(table):
    """The rows that have counts, without their note and without a week's dates."""
    return [(row[0].split(" (")[0], *row[1:-1]) for row in table if row[-1] != "not loaded"]


def as_text(table):
    return [tuple(f"{value:,}" if isinstance(value, int) else value for value in row) for row in table]


def downloaded(page, card):
    with page.expect_download() as waiting:
        page.locator(f"#{card} .download").click()
    content = waiting.value.path().read_bytes()
    assert waiting.value.suggested_filename.endswith(".csv")
    assert content.startswith(b"\xef\xbb\xbf")
    return [tuple(row) for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))]


def boxes(page, selector):
    """Where the visible ones are, in pixels."""
    found = page.locator(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
    return [box for box in found if box["width"]]


def drawn(page, card):
    """The values of a chart's markers, as read off its axis."""
    top = int(page.locator(f"#{card} .level").last.text_content().replace(",", ""))
    [plot] = boxes(page, f"#{card} .plot")
    middles = (box["top"] + box["height"] / 2 for box in boxes(page, f"#{card} .point"))
    return [round(top * (plot["bottom"] - middle) / plot["height"]) for middle in middles]


def spot(page, card, share):
    """A point that lies this far across the card's chart, which is scrolled into view."""
    page.locator(f"#{card} .plot").scroll_into_view_if_needed()
    [plot] = boxes(page, f"#{card} .plot")
    return plot["left"] + share * plot["width"], plot["top"] + plot["height"] / 2


def across(day):
    """How far across the chart a day of February lies. The shop has 85 days, and 1 February is the 46th."""
    return (44.5 + day) / 85


def zoom(page):
    return page.locator("#from").input_value(), page.locator("#to").input_value()


def swipe(page, start, end):
    screen = page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (one + (other - one) * step / 5 for one, other in zip(start, end, strict=True))
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
