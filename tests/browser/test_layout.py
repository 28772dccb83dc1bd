"""The page on a phone, in the dark, on paper and in Chinese."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from browser.reader import boxes, downloaded, open_tables
from shop import figures_in

TOO_WIDE = """[document.documentElement, ...document.querySelectorAll('nav, section, .numbers, .chart')]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.closest('[id]')?.id ?? each.tagName)"""
TOO_TALL = "[...document.querySelectorAll('.numbers')].filter(each => each.scrollHeight > each.clientHeight + 1).length"


def overlapping(found):
    def apart(one, other):
        return one["right"] <= other["left"] + 0.5 or one["bottom"] <= other["top"] + 0.5

    return [(one, other) for one, other in combinations(found, 2) if not (apart(one, other) or apart(other, one))]


def assert_fits(page):
    assert page.evaluate(TOO_WIDE) == []
    labels = boxes(page, ".plot text")
    assert len(labels) > 20
    assert overlapping(labels) == []
    assert overlapping(boxes(page, "section")) == []


@pytest.fixture
def busy(figures, site_report):
    """The shop with many files, a long file name, and counts in the millions."""
    files = figures_in(site_report)["loads"]["files"] * 4
    large = dict.fromkeys(("read", "kept", "inReport"), 12_345_678)
    figures["loads"]["files"] = [files[-1] | large | {"name": "access_log_" * 8}, *files]
    for period in figures["periods"].values():
        period["rows"] = [[*row[:5], *(count * 9001 for count in row[5:])] for row in period["rows"]]
    return figures


@pytest.mark.parametrize(("language", "every"), [("en", "day"), ("en", "week"), ("zh-CN", "week")])
def test_on_a_phone_nothing_overlaps_or_scrolls_sideways(show, busy, language, every):
    page = show(busy, language, fragment=f"#every={every}", width=390)
    open_tables(page)
    assert_fits(page)


# The room between the margins of A4, in pixels.
@pytest.mark.parametrize("width", [703, 1032], ids=["portrait", "landscape"])
def test_on_paper_tables_are_whole_and_nothing_overlaps(show, busy, width):
    page = show(busy, color_scheme="dark")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": width, "height": 900})
    assert_fits(page)
    open_tables(page)
    assert_fits(page)
    assert page.evaluate(TOO_TALL) == 0
    assert len(boxes(page, "#loads td.name")) == 33
    expect(page.locator("#uniques h2")).to_have_css("color", "rgb(28, 35, 48)")
    expect(page.locator("nav")).to_be_hidden()


@pytest.mark.parametrize(("language", "word"), [("en", "not printed"), ("zh-CN", "未打印")])
def test_a_print_says_of_each_closed_table_that_it_is_left_out(show, figures, language, word):
    page = show(figures, language)
    page.locator("#uniques summary").click()
    assert word not in page.locator("body").inner_text()
    page.emulate_media(media="print")
    silent = [card.get_attribute("id") for card in page.locator("section").all() if word not in card.inner_text()]
    assert silent == ["latest", "totals", "uniques", "groups-1", "loads"]


def test_a_printed_table_runs_on_over_pages(page):
    def sheets():
        return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))

    closed = sheets()
    page.locator("#trend-0 summary").click()
    expect(page.locator("#trend-0 tbody tr")).to_have_count(3 * 75 + 2)
    assert sheets() >= closed + 4


def test_the_page_follows_the_dark_setting(page):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#uniques")).to_have_css("background-color", "rgb(27, 32, 41)")
    expect(page.locator("#uniques .line.whole")).to_have_css("stroke", "rgb(110, 163, 247)")


def test_the_chinese_page_has_no_english_but_the_users_own(visit, report_of, site):
    page = visit(report_of(site[0], lang="zh_cn", to="2025-03-09"))
    open_tables(page)
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator("#uniques h2")).to_have_text("每日去重数")
    latin = set(re.findall("[A-Za-z]{2,}", page.locator("body").inner_text()))
    assert latin == {"site", "user", "Asia", "Shanghai", "part", "csv", "ID", "CSV", "UTC"}
    [heading, *files] = downloaded(page, "loads")
    assert (heading[0], sorted(file[0] for file in files)) == ("文件", ["part-0.csv", "part-1.csv", "part-2.csv"])


def test_each_language_has_every_word(show, figures):
    keys = "[words, words.reasons].map(each => Object.entries(each).map(([key, word]) => [key, typeof word]))"
    assert show(figures, "zh-CN").evaluate(keys) == show(figures).evaluate(keys)
