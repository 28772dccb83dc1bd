"""Finds the bytes that stand inside quotes.

Programs write a quote inside quotes doubled (RFC 4180, Excel) or after a backslash (Spark), or treat quotes as plain
characters (most logs). A file has a usual style. Unless the user named it, a record that fits only another style is
read in that one. Each record is judged by its own bytes, so the result does not depend on where blocks end.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from uniques.errors import DataError
from uniques.formats.lines import BOM, CR, LF
from uniques.values.arrays import Bytes, Flags, Ints

QUOTE = ord('"')
DOUBLE, BACKSLASH, NONE = "double", "backslash", "none"
# What may stand between a field's quotes.
BODIES = {DOUBLE: rb'[^"]*(?:""[^"]*)*', BACKSLASH: rb'[^"\\]*(?:\\(?s:.)[^"\\]*)*'}
# A quote that may be a plain character is taken for one if so many sound rows, or so many bytes, follow it unclosed.
_MAX_ROWS_IN_QUOTES, _MAX_BYTES_IN_QUOTES = 20, 1 << 20


class AmbiguousQuotes(DataError):
    def __init__(self, text: bytes) -> None:
        super().__init__(
            f"the quotes in {text[:60].decode(errors='replace')!r} may enclose a field or be plain characters. "
            "Give --quote double (as Excel and Python write), --quote backslash (as Spark writes) or --quote none."
        )


class _Undecided(Exception):
    """The bytes end before a record's style can be told."""


@dataclass(frozen=True)
class Dialect:
    sep: str
    # The usual style.
    quote: str
    # Whether the user named the style. No other is then tried.
    named: bool = True
    # Whether a record that fits both with plain quotes and with others has plain ones. If not, it is refused.
    prefers_plain: bool = False
    # How many cells most rows have, and how many a row may have. They tell which style a record fits.
    usual_width: int = 0
    widths: range = range(1, 1 << 31)

    def fit(self, width: int) -> int:
        return 2 if width == self.usual_width else int(width in self.widths)


@dataclass(frozen=True)
class Quoting:
    # None if no byte is.
    inside: Flags | None
    # Where a quote opens that is not closed in these bytes.
    unclosed: int | None
    # Where a quote opens, swallows a line break, and ends in mid-field: it has met another field's opening quote.
    runaway: int | None


class _Grammar:
    """Patterns for records in which each quote encloses a whole field or is escaped, as programs write them."""

    def __init__(self, sep: str, style: str) -> None:
        separator, body = re.escape(sep.encode()), BODIES[style]
        space = b"" if sep == " " else b" *"
        plain, padding = rb'[^"\n' + separator + rb"]*", space + rb"(?:\r" + rb'[^"\n' + separator + rb"]*)?"
        field = rb"(?:" + space + b'"' + body + b'"' + padding + b"|" + plain + b")"
        leading = b"(?:" + BOM + b")?(?:" + field + separator + b")*"
        self.body, self.quoted = re.compile(body), re.compile(b'"' + body + b'"')
        self.record = re.compile(leading + field + rb"(?:\n|\Z)")
        self.open_record = re.compile(leading + space + b'"' + body + rb"\\?\Z")
        self.opening = re.compile(rb"(?:(?<![^\n])(?:" + BOM + rb")?|(?<=" + separator + b"))" + space + b'"')
        self.field_end = re.compile(rb"[ \t]*(?:[\r\n" + separator + rb"]|\Z)")
        # A field that opens with a quote, and is not closed before the next separator or line end.
        self.long_opening = re.compile(
            rb'"(?<![^\n' + separator + rb']")(?!' + plain + rb'(?<!\\)"[\r\n' + separator + b"])"
        )


_grammar = cache(_Grammar)


def is_well_formed(data: bytes, sep: str, style: str, last: bool) -> bool:
    """Whether a program could have written these bytes in this style."""
    grammar, position = _grammar(sep, style), 0
    data = data if last else data[: data.rfind(b"\n") + 1]
    while (quote := data.find(b'"', position)) >= 0:
        start = data.rfind(b"\n", 0, quote) + 1
        if not (record := grammar.record.match(data, start)):
            return not last and bool(grammar.open_record.match(data, start))
        position = record.end()
    return True


def find_quoting(data: bytes, dialect: Dialect, last: bool) -> Quoting | None:
    """None if no quote in these bytes can enclose anything."""
    if b'"' not in data or (dialect.quote == NONE and dialect.named):
        return None
    runaway = None
    bare = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if dialect.quote == BACKSLASH else data
    buffer: Bytes = np.frombuffer(bare, np.uint8)
    quotes = np.flatnonzero(buffer == QUOTE)
    if dialect.quote == NONE:
        before = buffer[quotes - 1]
        if not len(openings := quotes[(quotes == 0) | (before == ord(dialect.sep)) | (before == LF)]):
            return None
    end = len(data) if last else data.rfind(b"\n") + 1
    if dialect.quote == NONE:
        quotes, runaway = _Scan(data[:end], dialect, last).quotes(data.rfind(b"\n", 0, openings[0]) + 1)
    elif not _alternate(buffer, quotes, dialect, last):
        quotes, runaway = _Scan(data[:end], dialect, last).quotes(0)
    elif not (last or dialect.named) and data.endswith(b'\\"', 0, data.rfind(b'"', 0, end) + 1):
        # The last quote may be escaped, and its field go on in the next block.
        start = _record_start(data, quotes, data.rfind(b'"', 0, end))
        tail, runaway = _Scan(data[:end], dialect, last).quotes(start)
        quotes = np.concatenate((quotes[quotes < start], tail))
    if not len(quotes):
        return Quoting(None, None, None)
    edges = np.concatenate(([0], quotes, [len(data)]))
    inside = np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))
    return Quoting(inside, int(quotes[-1]) if len(quotes) % 2 else None, runaway)


def _record_start(data: bytes, quotes: Ints, position: int) -> int:
    start = data.rfind(b"\n", 0, position) + 1
    while (before := int(np.searchsorted(quotes, start))) % 2:
        start = data.rfind(b"\n", 0, quotes[before - 1]) + 1
    return start


def _alternate(buffer: Bytes, quotes: Ints, dialect: Dialect, last: bool) -> bool:
    """Whether the quotes simply open and close in turn, as in any file that a program wrote."""
    opening, closing, sep = quotes[0::2], quotes[1::2], ord(dialect.sep)
    before, after = buffer[opening[opening > 0] - 1], buffer[closing[closing < len(buffer) - 1] + 1]
    opens, closes = (before == sep) | (before == LF), (after == sep) | (after == LF) | (after == CR)
    if dialect.quote == DOUBLE:
        opens, closes = opens | (before == QUOTE), closes | (after == QUOTE)
    return bool(opens.all() and closes.all()) and not (last and len(quotes) % 2)


@dataclass
class _Scan:
    """Goes through whole lines field by field, where the quotes do not simply alternate."""

    data: bytes
    dialect: Dialect
    last: bool

    def quotes(self, position: int) -> tuple[Ints, int | None]:
        """Where the quotes that open and close fields are, from a record's start on; and where the first runaway is."""
        data, usual, grammar = self.data, self.dialect.quote, _grammar(self.dialect.sep, DOUBLE)
        quotes: list[int] = []
        runaway = None
        while found := (grammar.long_opening if usual == NONE else grammar.opening).search(data, position):
            start = data.rfind(b"\n", 0, found.start()) + 1
            try:
                style = self._among_plain(start) if usual == NONE else self._among_quoted(start)
            except _Undecided:
                quotes.append(found.end() - 1)
                break
            if style == NONE:
                position = self._line_end(start)
                continue
            position, line_end = start, self._line_end(start)
            while found := grammar.opening.search(data, position, line_end):
                quotes.append(found.end() - 1)
                close = next(_grammar(self.dialect.sep, style).body.finditer(data, found.end())).end()
                if not data.startswith(b'"', close):
                    return np.array(quotes, np.int64), runaway
                quotes.append(close)
                position = close + 1
                if close >= line_end:
                    line_end = self._line_end(position)
                    if runaway is None and not grammar.field_end.match(data, position):
                        runaway = found.end() - 1
            position = line_end
        return np.array(quotes, np.int64), runaway

    @cached_property
    def _may_differ(self) -> bool:
        """With no backslash before a quote, what is malformed with doubled quotes is so in the other style too."""
        return self.dialect.quote == BACKSLASH or b'\\"' in self.data

    def _among_quoted(self, start: int) -> str:
        """The style of the record that starts here, in a file whose fields are usually quoted."""
        usual = self.dialect.quote
        if self.dialect.named or not self._may_differ:
            return usual
        if record := self._record(start, usual, len(self.data)):
            return BACKSLASH if usual == DOUBLE and self._ends_too_soon(start, record) else usual
        other = BACKSLASH if usual == DOUBLE else DOUBLE
        record = self._record(start, other, len(self.data))
        return other if record and self._fit(record, other) else usual

    def _ends_too_soon(self, start: int, record: bytes) -> bool:
        r"""Whether a record that is sound with doubled quotes is only the first line of one such as `"5\"⏎nail"`."""
        if not record[: record.rfind(b'"')].endswith(b"\\"):
            return False
        limit = start + len(record)
        for _ in range(_MAX_ROWS_IN_QUOTES):
            limit = self._line_end(limit)
        longer = self._record(start, BACKSLASH, limit)
        if not longer or not self._fit(longer, BACKSLASH):
            return False
        return not is_well_formed(longer + b"\n", self.dialect.sep, DOUBLE, False)

    def _among_plain(self, start: int) -> str:
        """The style of the record that starts here, in a file whose quotes are usually plain."""
        limit, sep = start, self.dialect.sep.encode()
        for _ in range(_MAX_ROWS_IN_QUOTES):
            line, limit = limit, self._line_end(limit)
            if not self._plain_fit(self.data[line:limit]):
                limit = start + _MAX_BYTES_IN_QUOTES
                break
        for style in BODIES:
            record = self._record(start, style, limit)
            if record and style == DOUBLE and self._ends_too_soon(start, record):
                continue
            if record and (b"\n" in record[:-1] or self._width(record, style) <= record.count(sep)):
                plain, quoted = self._plain_fit(record), self._fit(record, style)
                if plain == quoted > 0 and not self.dialect.prefers_plain:
                    raise AmbiguousQuotes(record)
                if quoted > plain:
                    return style
        return NONE

    def _record(self, start: int, style: str, limit: int) -> bytes | None:
        """The well-formed record that starts here and ends by the limit, if there is one."""
        grammar, ends_first = _grammar(self.dialect.sep, style), limit >= len(self.data)
        if (found := grammar.record.match(self.data, start, limit)) and (ends_first or found[0].endswith(b"\n")):
            return found[0]
        if ends_first and not self.last and grammar.open_record.match(self.data, start):
            raise _Undecided
        return None

    def _width(self, record: bytes, style: str) -> int:
        return _grammar(self.dialect.sep, style).quoted.sub(b"", record).count(self.dialect.sep.encode()) + 1

    def _fit(self, record: bytes, style: str) -> int:
        return self.dialect.fit(self._width(record, style))

    def _plain_fit(self, lines: bytes) -> int:
        sep = self.dialect.sep.encode()
        return min((self.dialect.fit(line.count(sep) + 1) for line in lines.split(b"\n") if line.strip()), default=2)

    def _line_end(self, position: int) -> int:
        return self.data.find(b"\n", position) + 1 or len(self.data)
