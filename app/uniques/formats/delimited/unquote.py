"""Takes the quotes off cells. A value depends on its cell alone, so that equal cells are one id."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.delimited.quotes import BACKSLASH, BODIES, DOUBLE, NONE, QUOTE, AmbiguousQuotes, Dialect
from uniques.values.arrays import content, content_starts, from_flags, matches, may_hold, replaced

_QUOTED = {style: re.compile(rb' *"(' + body + rb')"((?s:.*))') for style, body in BODIES.items()}


def unquote_one(cell: bytes, dialect: Dialect) -> bytes:
    if b'"' not in cell:
        return cell
    usual = dialect.quote
    styles = [usual] if dialect.named else sorted(BODIES, key=lambda style: style != usual)
    for style in (style for style in styles if style != NONE):
        if (found := _QUOTED[style].match(cell)) and not found[2].strip():
            value = _unescaped(found[1], style) + found[2]
            return value if usual != NONE or _needed_quotes(cell, value, style, dialect) else cell
    if usual != NONE and (found := _QUOTED[usual].match(cell)):
        return _unescaped(found[1], usual) + found[2]
    return cell.replace(b'\\"', b'"') if usual == BACKSLASH else cell


def _unescaped(body: bytes, style: str) -> bytes:
    return body.replace(b'""', b'"') if style == DOUBLE else re.sub(rb'\\(["\\])', rb"\1", body)


def _needed_quotes(cell: bytes, value: bytes, style: str, dialect: Dialect) -> bool:
    """Among plain quotes `"a"` is a value as it stands, but only a program that quotes fields writes `"a""b"`."""
    if not cell.startswith(b'"'):
        return False
    if dialect.sep.encode() in value or b"\n" in value or (b'"' in value and style == DOUBLE):
        return True
    return not dialect.prefers_plain and (not value or b'"' in value)


def unquote(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if not may_hold(cells, b'"'):
        return cells
    if dialect.quote == BACKSLASH:
        return _unquoted(cells, dialect)
    # Often only a header or a rare cell is quoted, and a regular expression is slow.
    first = content(cells).take(content_starts(cells), mode="clip")
    likely = (first == QUOTE) | (first == ord(" "))
    if likely.all():
        return _unquoted(cells, dialect)
    return replaced(cells, likely, _unquoted(cells.filter(from_flags(likely)), dialect))


def _unquoted(cells: pa.Array, dialect: Dialect) -> pa.Array:
    if dialect.quote == NONE:
        # Excel quotes a value with a comma even when the separator is a tab.
        doubtful = matches(cells, rf'\A"[^"\n\x{ord(dialect.sep):02x}]*,[^"\n\x{ord(dialect.sep):02x}]*"\z')
        if doubtful.any() and not dialect.prefers_plain:
            raise AmbiguousQuotes(cells[int(doubtful.argmax())].as_py())
        values, odd = cells, matches(cells, rf'(?s)\A"(?:.*["\n\x{ord(dialect.sep):02x}].*)?"\s*\z')
    else:
        is_double = dialect.quote == DOUBLE
        usual = matches(cells, r'\A"(?:[^"]|"")*"\z' if is_double else r'(?s)\A"(?:[^"\\]|\\.)*"\z')
        inner = pc.binary_replace_slice(pc.binary_replace_slice(cells, 0, 1, b""), -1, 2**31, b"")
        inner = (
            pc.replace_substring(inner, '""', '"')
            if is_double
            else pc.replace_substring_regex(inner, r'\\(["\\])', r"\1")
        )
        values = pc.if_else(from_flags(usual), inner, cells)
        if usual.all():
            return values
        odd = matches(cells, r'\A *"' if is_double else '"') & ~usual
    return replaced(values, odd, [unquote_one(cell, dialect) for cell in cells.filter(from_flags(odd)).to_pylist()])
