"""The report's figures, its script and the chart library as one HTML file."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from html import escape
from importlib import resources
from string import Template
from typing import Any

GENERATOR = '<meta name="generator" content="uniques report">'


def render_page(figures: Mapping[str, Any]) -> bytes:
    from plotly.offline import get_plotlyjs  # noqa: PLC0415 - an optional extra

    # A browser hashes a script after it has made its line ends LF.
    library, script = (text.replace("\r\n", "\n") for text in (get_plotlyjs(), _asset("page.js")))
    page = Template(_asset("page.html")).substitute(
        generator=GENERATOR,
        script_hashes=" ".join(f"'sha256-{_digest(text)}'" for text in (library, script)),
        title=escape(figures["store"]),
        style=_asset("page.css"),
        # With no `<` in it, no text can end the element that holds it.
        figures=json.dumps(figures, separators=(",", ":")).replace("<", "\\u003c"),
        library=library,
        script=script,
    )
    return page.encode(errors="backslashreplace")


def _asset(name: str) -> str:
    return resources.files("uniques.report").joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
