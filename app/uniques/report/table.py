"""A result's first rows as HTML."""

import re
from collections.abc import Sequence
from decimal import Decimal
from html import escape
from itertools import dropwhile
from typing import Any

from pyspark.sql import DataFrame

from uniques.report.charts import shortened
from uniques.values.rules import RECORDS, UNIQUES

_SHOWN_ROWS, _SHOWN_CHARACTERS = 20, 500
# Other numbers may be keys, such as years, which read wrongly with thousands separators.
_COUNTS = (UNIQUES, RECORDS, "new", "size", "returned", "both", "before", "after")
# With several rolling windows, each has its length in its name.
_UNIQUES = re.compile(rf"{UNIQUES}(_\d+)?")


def html_table(frame: DataFrame, row_count: int, remarks: Sequence[str]) -> str:
    rows, columns = frame.limit(_SHOWN_ROWS).collect(), frame.dtypes
    headings = "".join(_cell("th", name, kind) for name, kind in columns)
    # Metrics and measures have names of the user's, and follow the uniques.
    counts = {*_COUNTS, *dropwhile(lambda name: not _UNIQUES.fullmatch(name), frame.columns)}
    body = "".join(_row(row, columns, counts) for row in rows)
    size = f"first {len(rows)} of " * (len(rows) < row_count) + f"{row_count:,} row{'s' * (row_count != 1)}"
    below = "\n".join(_text(line) for line in (size, *remarks))
    # Without these classes, Jupyter typesets whatever stands between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{headings}</tr></thead>'
        f'<tbody>{body}</tbody></table><pre style="white-space: pre-wrap">{below}</pre></div>'
    )


def _row(values: Sequence[object], columns: Sequence[tuple[str, str]], counts: set[str]) -> str:
    cells = []
    for value, (name, kind) in zip(values, columns, strict=True):
        is_count = isinstance(value, int | Decimal) and not isinstance(value, bool) and name in counts
        cells.append(_cell("td", "" if value is None else _number(value) if is_count else str(value), kind))
    return f"<tr>{''.join(cells)}</tr>"


def _number(value: Any) -> str:
    """With every digit, but no trailing zeros."""
    text = f"{Decimal(value):,f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _cell(tag: str, text: str, kind: str) -> str:
    style = "text-align: left; white-space: pre-wrap; overflow-wrap: anywhere" if kind == "string" else ""
    return f'<{tag} style="{style}">{_text(text)}</{tag}>'


def _text(text: str) -> str:
    # A file name that is not UTF-8 holds surrogates, which a notebook cannot save.
    return escape(shortened(text, _SHOWN_CHARACTERS).encode(errors="backslashreplace").decode())
