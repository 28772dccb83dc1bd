"""RFC 4180 quotes. As in Python's `csv`, a quote opens a field only at its start; elsewhere it is a plain character."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.lines import BOM, CR, LF
from uniques.values.arrays import Bytes, Flags, Ints, content, content_starts, from_flags, matches, may_hold, replaced

QUOTE = ord('"')
_BODY = rb'[^"]*(?:""[^"]*)*'
_QUOTED = re.compile(rb' *"(' + _BODY + rb')"(.*)', re.DOTALL)


@dataclass(frozen=True)
class Quoting:
    inside: Flags
    # Where a quote opens that is not closed in these bytes.
    unclosed: int | None
    # Where a quote opens, swallows a line break, and ends in mid-field: it has met another field's opening quote.
    runaway: int | None


def find_quoting(data: bytes, sep: int) -> Quoting:
    buffer: Bytes = np.frombuffer(data, np.uint8)
    quotes, runaway = np.flatnonzero(buffer == QUOTE), None
    if not _alternate(buffer, quotes, sep):
        quotes, runaway = _scan(data, sep)
    edges = np.concatenate(([0], quotes, [len(data)]))
    inside = np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))
    return Quoting(inside, int(quotes[-1]) if len(quotes) % 2 else None, runaway)


def _alternate(buffer: Bytes, quotes: Ints, sep: int) -> bool:
    """Whether the quotes simply open and close in turn, as in any file that a program wrote."""
    opening, closing = quotes[0::2], quotes[1::2]
    before, after = buffer[opening[opening > 0] - 1], buffer[closing[closing < len(buffer) - 1] + 1]
    opens_field = (before == sep) | (before == LF) | (before == QUOTE)
    return bool(opens_field.all() and ((after == sep) | (after == LF) | (after == CR) | (after == QUOTE)).all())


def _scan(data: bytes, sep: int) -> tuple[Ints, int | None]:
    separator = re.escape(bytes([sep]))
    opening = re.compile(rb"(?:(?:\A|(?<=\n))(?:" + BOM + rb")?|(?<=" + separator + rb'))[ ]*"')
    body, field_end = re.compile(_BODY), re.compile(rb"[ \t]*(?:[\r\n" + separator + rb"]|\Z)")
    quotes: list[int] = []
    position, runaway = 0, None
    while found := opening.search(data, position):
        quotes.append(found.end() - 1)
        close = next(body.finditer(data, found.end())).end()
        if close == len(data):
            break
        quotes.append(close)
        position = close + 1
        if runaway is None and not field_end.match(data, position) and data.find(b"\n", found.end(), close) >= 0:
            runaway = found.end() - 1
    return np.array(quotes, np.int64), runaway


def unquote_one(cell: bytes) -> bytes:
    found = _QUOTED.match(cell)
    return found[1].replace(b'""', b'"') + found[2] if found else cell


def unquote(cells: pa.Array) -> pa.Array:
    if not may_hold(cells, b'"'):
        return cells
    # Often only a header or a rare cell is quoted, and a regular expression is slow.
    first = content(cells).take(content_starts(cells), mode="clip")
    likely = (first == QUOTE) | (first == ord(" "))
    return _unquoted(cells) if likely.all() else replaced(cells, likely, _unquoted(cells.filter(from_flags(likely))))


def _unquoted(cells: pa.Array) -> pa.Array:
    usual = matches(cells, r'\A"(?:[^"]|"")*"\z')
    inner = pc.binary_replace_slice(pc.binary_replace_slice(cells, 0, 1, b""), -1, 2**31, b"")
    values = pc.if_else(from_flags(usual), pc.replace_substring(inner, '""', '"'), cells)
    if usual.all():
        return values
    odd = matches(cells, r'\A *"') & ~usual
    return replaced(values, odd, [unquote_one(cell) for cell in cells.filter(from_flags(odd)).to_pylist()])
