"""Puts the report's figures, style and script together."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from html import escape
from importlib import resources
from string import Template
from typing import Any

GENERATOR = '<meta name="generator" content="uniques report">'
# These become one script, in this order. Each part uses only those before it.
_PARTS = "text view controls periods tables cards pointer chart summary trends retention groups loads main".split()


def render_page(figures: Mapping[str, Any], language: str = "en") -> bytes:
    script = _joined(f"words/{language}.js", *(f"script/{part}.js" for part in _PARTS))
    script = f'"use strict";\n{script}'
    page = Template(_joined("page.html")).substitute(
        generator=GENERATOR,
        language=language,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        title=escape(figures["store"]),
        style=_joined("screen.css", "charts.css", "print.css"),
        # With no `<` in it, no text can end the element that holds it.
        figures=json.dumps(figures, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
    )
    return page.encode(errors="backslashreplace")


def _joined(*names: str) -> str:
    """Reading as text makes line ends LF, as a browser does before it checks a script's hash."""
    folder = resources.files("uniques.report.page")
    return "\n".join(folder.joinpath(name).read_text(encoding="utf-8") for name in names)
