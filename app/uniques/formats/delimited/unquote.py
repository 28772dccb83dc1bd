"""Takes off a cell what is no part of its value: its quotes, and what guards it as text from a spreadsheet."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.delimited.quotes import BACKSLASH, BODIES, DOUBLE, NONE
from uniques.values.arrays import Flags, content, from_flags, from_texts, lengths, matches

_QUOTED = {style: re.compile(rf' *"({body})"((?s:.*))'.encode()) for style, body in BODIES.items()}
# Exports write `="007"`, so that a spreadsheet keeps the zeros.
_FORMULA = rf'\A="({BODIES[DOUBLE]})"\s*\z'
_ONE_FORMULA = re.compile(_FORMULA.replace(r"\z", r"\Z").encode())


def value_of(cell: bytes, style: str) -> bytes:
    """The plain way, for one cell. The functions below do the same to whole columns."""
    if style != NONE and (found := _QUOTED[style].match(cell)):
        body = found[1].replace(b'""', b'"') if style == DOUBLE else re.sub(rb'\\(["\\])', rb"\1", found[1])
        cell = body + found[2]
    elif style == BACKSLASH:
        cell = cell.replace(b'\\"', b'"')
    return found[1].replace(b'""', b'"') if (found := _ONE_FORMULA.match(cell)) else cell


def unescaped(values: pa.Array, were_quoted: Flags, style: str) -> pa.Array:
    """For values that have lost their enclosing quotes already."""
    is_escape = content(values) == ord('"' if style == DOUBLE else "\\")
    if not is_escape.any():
        return values
    if style == DOUBLE:
        return _chosen(were_quoted, pc.replace_substring(values, '""', '"'), values)
    # A backslash escapes a quote in any field, and another backslash only in a quoted one.
    plain = pc.replace_substring(values, '\\"', '"')
    if not (is_escape[1:] & is_escape[:-1]).any():
        return plain
    return _chosen(were_quoted, pc.replace_substring_regex(values, r'\\(["\\])', r"\1"), plain)


def unquoted(cells: pa.Array, style: str) -> pa.Array:
    """For cells that may have spaces or text around their quotes."""
    if not (content(cells) == ord('"')).any():
        return cells
    parts = pc.extract_regex(cells, rf'(?s)\A(?: *(?P<quote>")(?P<body>{BODIES[style]})")?(?P<rest>.*)')
    were_quoted, rest = lengths(parts.field(0)) > 0, parts.field(2)
    rest = _chosen(were_quoted, rest, pc.replace_substring(rest, '\\"', '"')) if style == BACKSLASH else rest
    nothing = from_texts([""]).view(pa.binary())[0]
    return pc.binary_join_element_wise(unescaped(parts.field(1), were_quoted, style), rest, nothing)


def without_formulas(values: pa.Array) -> pa.Array:
    are_formulas = matches(values, _FORMULA)
    if not are_formulas.any():
        return values
    inner = pc.replace_substring(pc.replace_substring_regex(values, _FORMULA, r"\1"), '""', '"')
    return _chosen(are_formulas, inner, values)


def _chosen(which: Flags, these: pa.Array, others: pa.Array) -> pa.Array:
    """`these` where `which` is true. Either array may be the other with some values made shorter."""
    differ = lengths(these) != lengths(others)
    return pc.if_else(from_flags(which), these, others) if (differ & ~which).any() else these
