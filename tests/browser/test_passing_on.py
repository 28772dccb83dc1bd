"""The file is small and safe to send, and so are the tables that are saved from it."""

from datetime import date, timedelta

from playwright.sync_api import expect

from browser.reader import downloaded, numbers, spot
from shop import ODD_GROUPS
from uniques.report.page.render import render_page


def test_odd_names_show_as_text(page):
    names = [row[0] for row in numbers(page, "groups-0")]
    assert set(names[: len(ODD_GROUPS)]) == {name or "(empty)" for name in ODD_GROUPS}
    assert page.locator("#groups-0 .cut").all_text_contents() == names
    assert page.locator("#trend-0 label").all_text_contents() == names
    page.get_by_role("checkbox", name="</script><b>").check()
    expect(page.locator("#trend-0 .series")).to_have_count(page.locator("#trend-0 :checked").count())
    page.mouse.move(*spot(page, "trend-0", 0.7))
    expect(page.locator("#trend-0 .tip")).to_contain_text("</script><b>")
    assert numbers(page, "loads")[0][0] == "<i>visits.csv"
    expect(page.locator("main a, .cut *, .name *")).to_have_count(0)


def test_each_table_downloads_as_it_is_shown(page):
    cards = page.locator("section:has(.numbers)").evaluate_all("cards => cards.map(card => card.id)")
    assert len(cards) == 8
    for card in cards:
        heading, *saved = downloaded(page, card)
        shown = numbers(page, card)
        assert list(heading) == page.locator(f"#{card} .numbers th").all_text_contents()
        plain = {"=1+1": "'=1+1"} | {f"{number:,}": str(number) for number in range(1000, 5000)}
        assert saved == [tuple(plain.get(cell, cell) for cell in row) for row in shown]


def test_text_that_a_spreadsheet_would_run_is_saved_as_text(show, figures):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", '=HYPERLINK("x","y")']
    harmless = ["-1", "a,b", 'say "hi"', "two\nlines", "北京", "007"]
    cities = figures["groups"][0]
    cities["column"] = figures["loads"]["files"][0]["name"] = "=name"
    for group, name in zip(cities["rows"], formulas + harmless, strict=True):
        group["name"] = name
    page = show(figures)
    assert [row[0] for row in downloaded(page, "groups-0")] == [f"'{text}" for text in ["=name", *formulas]] + harmless
    assert downloaded(page, "loads")[1][0] == "'=name"


def test_ten_busy_years_are_under_one_and_a_half_megabytes_and_open(show, figures):
    days = [str(date(2015, 1, 1) + timedelta(days=number)) for number in range(3653)]
    figures |= {"first": days[0], "last": days[-1]}
    figures["periods"]["day"]["rows"] = [[day, day, 1, 1, 0, 12_345_678, 123_456_789, 1_234_567] for day in days]
    for series in figures["rolling"]:
        series["rows"] = [[30, 30, 0, 123_456_789]] * len(days)
    for group in figures["groups"][0]["rows"]:
        group["trend"]["day"] = [1_234_567] * 2200
    figures["loads"]["files"] *= 1000
    assert len(render_page(figures)) < 1_500_000
    page = show(figures, fragment="#every=day")
    expect(page.locator("#uniques summary")).to_have_text("Numbers (3,653 rows)")


def test_the_policy_allows_no_request(chromium, shop_report):
    page = chromium.new_page()
    page.goto(shop_report.as_uri())
    # Without a policy, fetching a data address succeeds.
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    page.close()
    assert policy.startswith("default-src 'none';")
    assert not any(source in policy for source in ("http", "*", "'self'", "unsafe-eval"))
