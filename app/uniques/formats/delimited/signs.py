"""Counts the signs that speak for or against each style of quotes. They add up over blocks and tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import SupportsInt

import numpy as np
import pyarrow as pa

from uniques.formats.delimited import bits
from uniques.formats.delimited.quotes import BODIES, DOUBLE, NONE, QUOTE, Dialect, after_a_backslash
from uniques.formats.delimited.rows import Rows
from uniques.formats.lines import CR
from uniques.values.arrays import Flags, content, matches

# Signs that are the same in any style. The first two say what kind of file it is.
USUALLY_QUOTED = "usually quoted"  # its separator is a comma or a semicolon, or its header is all in quotes
LOG = "log"  # a fixed format, in which visitors' quotes stand as they were typed
ESCAPED = "escaped"  # a quote has a backslash before it
LINES = "lines"  # lines of the usual width
QUOTED_LINES = "quoted lines"  # those of them with a field in quotes
WRITTEN = "written"  # a line that only a program which quotes would write, as with `"a""b"`
TYPED = "typed"  # a line that no such program would write, as with `5" nail`
OPEN = "open"  # a field that starts with a quote, and meets a separator or the line's end before it closes
MISFITS = "misfits"  # lines with a quote that are not of the usual width
TORN = "torn"  # those of them with half of a quoted field
DOUBTFUL = "doubtful"  # a wanted `"a, b"`: Excel would have added these quotes, and a log would not
# Spark doubles a backslash inside quotes, and Python does not. These are signs of a reading with doubled quotes.
QUOTED_PAIR, WANTED_PAIR = "quoted pair", "wanted pair"  # two backslashes in a row: inside quotes; in a wanted value
NOT_BY_SPARK = "not by Spark"  # CRLF; or inside quotes, a doubled quote or a single backslash
# Signs of a reading in one style, whose name goes before them, as it does before MISFITS.
READ, STRAY, BROKEN, UNCLOSED = "read", "stray", "broken", "unclosed"


def excerpt(data: bytes, start: int = 0) -> str:
    return data[start : start + 60].decode(errors="replace")


@dataclass
class Witness:
    """Counts the signs in one part of a file."""

    sep: str
    # Without it, the width that most rows of a block have.
    usual_width: int | None
    signs: dict[str, int]
    examples: dict[str, str] = field(default_factory=dict)

    def note(self, rows: Rows, count: int, wanted: Sequence[pa.Array] = ()) -> None:
        """Enters the first `count` rows, as read in their style. `wanted` are their wanted columns."""
        style, quoting = rows.dialect.quote, rows.quoting
        self._add(f"{style} {READ}", b'"' in rows.data)
        if quoting:
            self._add(f"{style} {STRAY}", quoting.has_stray)
            self._add(f"{style} {BROKEN}", quoting.is_broken)
        if quoting and not self.signs.get(USUALLY_QUOTED):
            misfits = np.flatnonzero((rows.widths[:count] != self._width(rows)) & ~rows.blank[:count])
            self._add(f"{style} {MISFITS}", matches(rows.whole(misfits), '"').sum())
        if style == DOUBLE and not self.signs.get(NOT_BY_SPARK):
            self._note_pairs(rows, wanted)
        if style == NONE and b'"' in rows.data:
            for column in (column for column in wanted if (content(column) == QUOTE).any()):
                # Spark also quotes a value that could be taken for a comment.
                self._find(DOUBTFUL, column, r'\A"(?:#|[^"]*,)[^"]*"\z')
        self.note_lines(rows, count, is_flawless=bool(quoting and quoting.is_tidy and not quoting.has_stray))

    def note_unclosed(self, style: str, text: str) -> None:
        for sign in (READ, BROKEN, UNCLOSED):
            self._add(f"{style} {sign}", 1, text)

    def note_lines(self, rows: Rows, count: int, is_flawless: bool) -> None:
        """The signs that do not depend on the style."""
        has_quotes = b'"' in rows.data
        if has_quotes and not self.signs.get(ESCAPED) and b"\\" in rows.data:
            self._note_escape(rows)
        if self.signs.get(USUALLY_QUOTED) or not count:
            return
        width = self._width(rows)
        if rows.has_long_rows or rows.hides_separators:
            rows = Rows(rows.data[: rows.ends[count - 1]], Dialect(self.sep, NONE), True)
            count = len(rows)
        fits = rows.widths[:count] == width
        if rows.blank.any():
            # A row of empty quotes is blank in some styles only.
            blank = np.flatnonzero(rows.blank[:count])
            fits[blank] &= matches(rows.whole(blank), '"')
        self._add(LINES, np.count_nonzero(fits))
        if has_quotes:
            self._note_quoted_lines(rows, fits, is_flawless)

    def _width(self, rows: Rows) -> int:
        return self.usual_width or int(np.bincount(rows.widths[~rows.blank], minlength=1).argmax())

    def _note_pairs(self, rows: Rows, wanted: Sequence[pa.Array]) -> None:
        has_backslash = b"\\" in rows.data
        self._add(NOT_BY_SPARK, b"\r" in rows.data and (rows.buffer.take(rows.ends, mode="clip") == CR).any())
        if rows.quoting:
            inside, quotes = rows.quoting.inside, rows.quoting.quotes
            self._add(NOT_BY_SPARK, (quotes & bits.following(quotes) & inside).any())
            if has_backslash:
                backslashes = bits.where(rows.buffer, ord("\\")) & inside
                self._add(NOT_BY_SPARK, (after_a_backslash(rows.data) & bits.following(inside)).any())
                self._add(QUOTED_PAIR, (backslashes & bits.following(backslashes)).any())
        for column in wanted if has_backslash else ():
            self._find(WANTED_PAIR, column, r"\\\\")

    def _note_escape(self, rows: Rows) -> None:
        escaped = bits.places_of(bits.where(rows.buffer, QUOTE) & after_a_backslash(rows.data))[:1].tolist()
        if escaped:
            self._add(ESCAPED, 1, excerpt(rows.data, max(escaped[0] - 30, rows.data.rfind(b"\n", 0, escaped[0]) + 1)))

    def _note_quoted_lines(self, lines: Rows, fits: Flags, is_flawless: bool) -> None:
        """A sign that can no longer change the outcome is not looked for."""
        before = bits.Ranks(bits.where(lines.buffer, QUOTE)).before(np.append(0, lines.ends[: len(fits)]))
        has_quote, signs = before[1:] > before[:-1], self.signs
        patterns = _Patterns(self.sep, bool(signs.get(LOG)))
        misfits = lines.whole(np.flatnonzero(has_quote & ~fits))
        self._add(MISFITS, len(misfits))
        self._find(TORN, misfits, patterns.torn)
        if signs[LINES] - fits.sum() == signs.get(QUOTED_LINES, 0) and has_quote[fits].all():
            self._add(QUOTED_LINES, matches(lines.whole(np.flatnonzero(fits)), patterns.quoted).sum())
        if signs.get(TYPED) or (is_flawless and signs.get(WRITTEN)):
            return
        with_quotes = lines.whole(np.flatnonzero(has_quote))
        if not is_flawless:
            self._find(TYPED, with_quotes, patterns.possible, matching=False)
        self._find(WRITTEN, with_quotes, patterns.written)
        if not signs.get(WRITTEN):
            self._find(OPEN, with_quotes, patterns.open)

    def _find(self, sign: str, texts: pa.Array, pattern: str, matching: bool = True) -> None:
        if len(texts) and not self.signs.get(sign) and (found := matches(texts, pattern) == matching).any():
            self._add(sign, 1, excerpt(texts[int(found.argmax())].as_py()))

    def _add(self, sign: str, count: SupportsInt, example: str | None = None) -> None:
        self.signs[sign] = self.signs.get(sign, 0) + int(count)
        if example is not None:
            self.examples.setdefault(sign, example)


class _Patterns:
    """Regular expressions for one line, without its line end."""

    def __init__(self, separator: str, is_log: bool) -> None:
        sep = rf"\x{ord(separator):02x}"
        start, end, plain = rf"(?:\A|{sep})", rf"\r?(?:{sep}|\z)", rf'[^"{sep}]'
        inner = rf'(?:{plain}|""|\\")*'
        self.quoted = rf'{start}"[^{sep}]*"{end}'
        self.open = rf'{start}"{inner}{end}'
        self.torn = rf'{self.open}|{start}(?:{plain}{inner})?"{end}'
        # A visitor may type `""` into a search box, so in a log that is no sign.
        escaping = rf'"{inner}(?:""|\\"){inner}"' + ("" if is_log else '|""')
        self.written = rf'{start}(?:{escaping}){end}|\A"{inner}"(?:{sep}"{inner}")+\r?\z'
        self.possible = "|".join(self._possible(sep, plain, body) for body in BODIES.values())

    @staticmethod
    def _possible(sep: str, plain: str, body: str) -> str:
        """A line of a record in one style. It may start and end inside quotes."""
        cell = rf'(?: *"{body}"[ \r]*|{plain}*)'
        rest = rf'(?:{cell}{sep})*(?:{cell}| *"{body}\\?)'
        return rf'\A(?:{rest}|{body}(?:\\?|"[ \r]*(?:{sep}{rest})?))\z'
