"""What the report and `Result.plot` share. Plotly itself is loaded only when a chart is drawn."""

import re
from importlib.util import find_spec

from uniques.errors import UniquesError

# Markup to Plotly: tags, entities, `%{x}` in templates, and `$x$` wherever MathJax is loaded, as in Jupyter.
_MARKUP = re.compile(r"[<>&%$]")


def require_plotly(purpose: str) -> None:
    if find_spec("plotly") is None:
        raise UniquesError(f"{purpose} needs the extra: pip install '.[report]' in the project's folder.")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def chart_text(value: object, length: int = 60) -> str:
    """A user's value as a label that Plotly shows as it is, on one line."""
    text = "(empty)" if value in (None, "") else shortened(" ".join(str(value).splitlines()), length)
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)
