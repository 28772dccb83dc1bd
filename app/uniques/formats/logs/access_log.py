"""Apache and nginx access logs, in the common and the combined layout."""

from collections.abc import Sequence

import pyarrow.compute as pc

from uniques.formats.lines import split_lines
from uniques.formats.reading import Reading
from uniques.formats.records import Reason, Records, Shape, Stateless
from uniques.formats.stream import Start, refuse_mixed_line_ends
from uniques.values.arrays import flags, without
from uniques.values.columns import find_column

COLUMNS = ("client", "time", "method", "path", "status", "bytes", "referer", "agent")

_QUOTED = r'(?:[^"\\]|\\.)*'
# The line in steps, each with the columns that it yields. A user name may hold spaces, but only after the usual
# "-": otherwise a leading virtual host or a list of proxies would be read as the client. A log that was
# truncated while its server ran starts with NULs.
_STEPS = (
    (("client", "time"), r"\A[ \t\x00]*(?P<client>[^ ]+) +(?:- [^\[]+|[^ ]+ +[^ ]+) +\[(?P<time>[^\]]+)\]"),
    (
        ("method", "path"),
        rf' +"(?:(?P<method>[A-Za-z_-]+) (?P<path>{_QUOTED}?)(?: HTTP/[0-9.]+)?|{_QUOTED})"',
    ),
    (("status",), r" +(?P<status>\d{3}|-)"),
    (("bytes",), r" +(?:(?P<bytes>\d+)|-)"),
)
_REFERER = rf'(?:[ \t]*\z| +"(?P<referer>{_QUOTED})")'
_AGENT = rf'(?:[ \t]*\z| +"(?P<referer>{_QUOTED})" +"(?P<agent>{_QUOTED})")'


class AccessLogParser(Stateless):
    """Reads each line only as far as the wanted columns, so that a fault further on costs nothing."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.shape = Shape("access-log", columns=list(COLUMNS))
        self.wanted = [COLUMNS[find_column(column, COLUMNS)] for column in columns]
        self.pattern, unread = "", set(self.wanted)
        for yielded, step in _STEPS:
            if unread:
                self.pattern += step
                unread -= set(yielded)
        if unread:
            self.pattern += _AGENT if "agent" in unread else _REFERER
        if unread or not {"client", "time"}.issuperset(self.wanted):
            # Otherwise a quote that the server did not escape, or a damaged number, would pass for the field's end.
            self.pattern += r"(?:\s|\z)"

    def parse(self, data: bytes, last: bool) -> Records:
        records = split_lines(data, last)
        parts = pc.extract_regex(records.whole(), self.pattern)
        unmatched = flags(parts.is_null())
        records.values = [without(parts.field(name), unmatched) for name in self.wanted]
        records.mark(unmatched, Reason.FIELD_COUNT)
        return records


def open_access_log(start: Start, _: Reading, columns: Sequence[str]) -> AccessLogParser:
    refuse_mixed_line_ends(start.data)
    return AccessLogParser(columns)
