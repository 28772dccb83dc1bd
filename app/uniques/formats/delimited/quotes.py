"""Finds the bytes of a block that stand inside quotes, for one style of quotes.

Programs write a quote inside quotes doubled (RFC 4180, Excel) or after a backslash (Spark), or treat quotes as plain
characters (most logs). `styles.py` settles which of these a file has.
"""

from dataclasses import dataclass

import numpy as np

from uniques.formats.delimited import bits
from uniques.formats.delimited.bits import Bits
from uniques.formats.lines import BOM, CR, LF
from uniques.values.arrays import Bytes, Flags, Ints

QUOTE = ord('"')
DOUBLE, BACKSLASH, NONE = "double", "backslash", "none"
# What may stand between a field's quotes.
BODIES = {DOUBLE: r'[^"]*(?:""[^"]*)*', BACKSLASH: r'[^"\\]*(?:\\(?s:.)[^"\\]*)*'}


@dataclass(frozen=True)
class Dialect:
    sep: str
    quote: str


@dataclass(frozen=True)
class Quoting:
    """What the quotes of a block's whole lines do."""

    quotes: Bits
    # From each opening quote up to its closing one.
    inside: Bits
    # Whether a quote has a backslash before it, as Spark would write it.
    has_backslash: bool
    # Whether every quoted field begins and ends with its quotes, with no space or text around them.
    is_tidy: bool = True
    # Whether a quote stands in a field that is not quoted, as in `5" nail`.
    has_stray: bool = False
    # Whether text follows a closing quote, as in `"a" b`.
    is_broken: bool = False
    # Where a quote opens that is never closed, or that swallows a line break and ends at another field's opening quote.
    unclosed: int | None = None


def find_quoting(data: bytes, dialect: Dialect, separators: Bits, line_feeds: Bits, last: bool) -> Quoting:
    buffer: Bytes = np.frombuffer(data, np.uint8)
    end = len(data) if last else data.rfind(b"\n") + 1
    quotes, escaped = bits.where(buffer, QUOTE), None
    quotes[end >> 6] &= np.uint64((1 << (end & 63)) - 1)
    quotes[(end >> 6) + 1 :] = 0
    if b"\\" in data:
        escaped = quotes & after_a_backslash(data)
        quotes = quotes & ~escaped if dialect.quote == BACKSLASH else quotes
    has_backslash = escaped is not None and bool(escaped.any())

    # In a file that a program wrote, the quotes simply open and close in turn, each at the edge of a field.
    inside = bits.from_odd_to_even(quotes)
    edges = separators | line_feeds | quotes if dialect.quote == DOUBLE else separators | line_feeds
    odd_openings, odd_ends = quotes & inside & ~bits.following(edges), bits.following(quotes & ~inside) & ~edges
    odd_openings[0] &= ~np.uint64(1 | data.startswith(BOM) << len(BOM))
    if b"\r" in data:
        odd_ends &= ~(bits.where(buffer, CR) & bits.preceding(line_feeds))
    odd_ends[end >> 6] &= ~np.uint64(1 << (end & 63))
    if not (odd_openings.any() or odd_ends.any() or (last and inside[-1])):
        return Quoting(quotes, inside, has_backslash)
    return _quote_by_quote(buffer[:end], quotes, dialect, line_feeds, has_backslash, last)


def after_a_backslash(data: bytes) -> Bits:
    """The bytes that a backslash escapes. Two backslashes in a row are one escaped backslash."""
    backslashes = bits.where(np.frombuffer(data, np.uint8), ord("\\"))
    after = bits.following(backslashes)
    return after_a_backslash(data.replace(b"\\\\", b"__")) if (after & backslashes).any() else after


def _quote_by_quote(
    buffer: Bytes, quotes: Bits, dialect: Dialect, line_feeds: Bits, has_backslash: bool, last: bool
) -> Quoting:
    """A quote opens a field only at its start, after any spaces. Elsewhere outside quotes it is a plain character."""
    places, sep = bits.places_of(quotes), ord(dialect.sep)
    # Quotes that stand side by side are taken together, as a run.
    first = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    starts, sizes = places[first], np.diff(first, append=len(places))
    padded_starts = _past(buffer, starts - 1, b" ", sep, -1) + 1
    may_open = _starts_a_field(buffer, padded_starts, sep)

    # A run that may open a field turns inside and outside over. Any other ends up outside, unless it is all pairs.
    are_pairs = (sizes % 2 == 0) & (dialect.quote == DOUBLE)
    turns = may_open & (sizes % 2 == 1 if dialect.quote == DOUBLE else sizes == 1)
    turned = np.cumsum(turns)
    ends_inside = (turned - np.maximum.accumulate(np.where(turns | are_pairs, 0, turned))) % 2 == 1
    starts_inside = np.append(False, ends_inside[:-1])

    opens = may_open & ~starts_inside
    closes = (opens | starts_inside) & ~ends_inside
    openings = starts[opens]
    closings = (starts + sizes - 1 if dialect.quote == DOUBLE else starts + opens)[closes]
    padded_ends = _past(buffer, closings + 1, b" \t", sep, 1)
    broken = np.flatnonzero(~_holds(buffer, padded_ends, (sep, LF, CR)))
    unclosed = openings[len(closings) :] if last else openings[:0]
    if len(broken):
        lines = bits.Ranks(line_feeds)
        swallow = lines.before(closings[broken]) > lines.before(openings[broken])
        unclosed = np.append(openings[broken[swallow]], unclosed)
    is_before_crlf = _holds(buffer, closings + 1, (CR,)) & _holds(buffer, closings + 2, (LF,))
    ends_tidily = _holds(buffer, closings + 1, (sep, LF)) | is_before_crlf
    return Quoting(
        quotes,
        bits.from_odd_to_even(bits.at(np.append(openings, closings), quotes)),
        has_backslash,
        is_tidy=bool(ends_tidily.all() and (padded_starts[opens] == openings).all()),
        has_stray=not (opens | starts_inside).all(),
        is_broken=bool(len(broken) or len(unclosed)),
        unclosed=int(unclosed[0]) if len(unclosed) else None,
    )


def _holds(buffer: Bytes, places: Ints, wanted: tuple[int, ...]) -> Flags:
    """Whether one of the wanted bytes is at each place. Beyond both ends of the block lie line feeds."""
    found = np.where((places >= 0) & (places < len(buffer)), buffer.take(places, mode="clip"), LF)
    holds: Flags = np.logical_or.reduce([found == byte for byte in wanted])
    return holds


def _starts_a_field(buffer: Bytes, places: Ints, sep: int) -> Flags:
    found = _holds(buffer, places - 1, (sep, LF))
    marked = np.flatnonzero(~found)
    for distance, byte in enumerate(reversed(b"\n" + BOM), 1):
        marked = marked[_holds(buffer, places[marked] - distance, (byte,))]
    found[marked] = True
    return found


def _past(buffer: Bytes, places: Ints, padding: bytes, sep: int, step: int) -> Ints:
    """From each place on, in the direction of `step`, the first that holds no padding."""
    blanks = tuple(byte for byte in padding if byte != sep)
    if not blanks or not len(padded := np.flatnonzero(_holds(buffer, places, blanks))):
        return places
    is_blank = np.logical_or.reduce([buffer == byte for byte in blanks])
    edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False))
    run_ends, moved = edges.searchsorted(places[padded], side="right"), places.copy()
    moved[padded] = edges[run_ends] if step > 0 else edges[run_ends - 1] - 1
    return moved
