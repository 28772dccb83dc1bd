"""Reports in a real Chromium, which is found on PATH or named by $CHROMIUM. Sail builds their stores."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import uniques
from shop import build_mended_store, build_store, figures_in
from uniques.report.page.render import render_page

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium (apt-get install chromium), or name it in $CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    def report_of(store, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        uniques.run("report", store, output=path, engine="sail", **options)
        return path

    return report_of


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return build_store(tmp_path_factory.mktemp("shop"), engine="sail")


@pytest.fixture(scope="session")
def shop_report(report_of, shop):
    return report_of(shop)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return build_mended_store(tmp_path_factory.mktemp("site"), engine="sail")


@pytest.fixture(scope="session")
def site_report(report_of, site):
    return report_of(site[0])


@pytest.fixture
def figures(shop_report):
    """The shop's figures, for a test to change and show without an engine."""
    return figures_in(shop_report)


@pytest.fixture
def visit(chromium):
    """Opens a report. Whatever a test does, the page logs no error and asks for nothing but itself."""
    pages, complaints = [], []

    def visit(path, fragment="", width=1280, **device):
        # West of Greenwich, a date that is read as an instant falls on the day before.
        page = chromium.new_page(viewport={"width": width, "height": 900}, timezone_id="America/Los_Angeles", **device)
        page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or complaints.append(request.url))
        page.set_default_timeout(10_000)
        page.set_default_navigation_timeout(60_000)
        page.goto(path.as_uri() + fragment)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def show(visit, write):
    return lambda figures, language="en", **how: visit(write(f"{language}.html", render_page(figures, language)), **how)


@pytest.fixture
def page(visit, shop_report):
    return visit(shop_report)
