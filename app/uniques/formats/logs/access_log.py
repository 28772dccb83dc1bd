"""Access logs of nginx and Apache: by `--log-format`, or else in the usual layout that their first lines fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.logs.columns import column_names
from uniques.formats.logs.language import LINE_END, MORE_FIELDS, Layout, layout_of, parse_format
from uniques.formats.logs.matching import Matcher, misfit
from uniques.formats.logs.parser import FirstLines, LogParser
from uniques.formats.logs.prefixes import prefixed_if_need_be, without_prefixes
from uniques.formats.logs.tails import Tails, look_shifted
from uniques.formats.logs.variables import ANY_TEXT, IP, ISO_TIME, LOCAL_TIME, NAME, QUOTED_TEXT, TOKEN, Kind
from uniques.formats.reading import Reading
from uniques.formats.stream import Start
from uniques.values.arrays import matches

_HOST = "$host "
_CLIENT = "$remote_addr - $remote_user "
# A user's name may hold spaces only after the usual dash. Otherwise any field in front could pass for the client.
_IDENTIFIED_CLIENT = "$remote_addr $remote_ident $remote_user "
_STATUS = '[$time_local] "$request" $status'
_COMMON = _STATUS + " $body_bytes_sent"
_COMBINED = _COMMON + ' "$http_referer" "$http_user_agent"'
_MAIN = _COMBINED + ' "$http_x_forwarded_for"'
# Whatever follows the time, up to the request, is not understood. It need not be, for a job that wants no more.
_TIME = "[$time_local] $unknown"

_KINDS = {
    "host": TOKEN,
    # The server may log X-Forwarded-For here, which starts with whatever the visitor has sent. These are
    # optional parts and not alternatives, so that the shortest and the longest reading differ where both fit.
    "remote_addr": Kind(rf"(?:{ANY_TEXT}, *{IP})?(?:{NAME})?", NAME),
    "time_local": Kind(r'[^\[\]"]+'),
}
_KNOWN_TIME = {"time_local": Kind(f"{LOCAL_TIME}|{ISO_TIME}")}
_KNOWN_FORWARDED = {"http_x_forwarded_for": Kind(rf"(?:{QUOTED_TEXT}, *)?{IP}|-")}
_FROM_THE_TAIL = {"http_referer", "http_user_agent", "http_x_forwarded_for"}

_CLIENT_TO_TIME = r"(?:, *[^\s,]+)* +[-A-Za-z_]\S* .*\[[^\]]+\] "
_STARTS_WITH_CLIENT = rf"\A[\s\x00]*{NAME}{_CLIENT_TO_TIME}"
_STARTS_WITH_HOST = rf"\A[\s\x00]*{NAME} +{IP}{_CLIENT_TO_TIME}"
_STARTS_WITH_ADDRESS = r"\A[\s\x00]*(?:[\d.]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*) "
_ANY_ACCESS_LOG = rf'\[{LOCAL_TIME}\]|"[A-Z]+ \S+ HTTP/\d'
_CURE = "Give the server's own format with --log-format."


def is_access_log(start: Start) -> bool:
    """Also in a layout that is not known, so that the refusal can name the cure. A header would come first."""
    lines = without_prefixes(FirstLines(start).lines)
    known = matches(lines, f"{_STARTS_WITH_CLIENT}|{_STARTS_WITH_HOST}") & matches(lines, f"{LOCAL_TIME}|{ISO_TIME}")
    return bool(known.any() or matches(lines[:1], _ANY_ACCESS_LOG).any())


def open_access_log(start: Start, reading: Reading, columns: Sequence[str]) -> LogParser:
    first = FirstLines(start)
    if reading.log_format:
        return _by_format(parse_format(reading.log_format), first, reading, columns)
    tails, unprefixed = Tails(first.lines), without_prefixes(first.lines)
    count, has_host = tails.usual_count(), _has_host(unprefixed)
    has_forwarded = tails.third_is_forwarded_for(count)
    layouts = prefixed_if_need_be(_layouts(has_host, count, has_forwarded), first.lines, ["remote_addr", "time_local"])

    has_lists = matches(unprefixed, rf"\A(?:{NAME} +)?{NAME}, *{IP}").any()
    lacking = {"host": not has_host, "forwarded_for": not (has_forwarded or has_lists), "log_prefix": True}
    listed = [name for name in column_names([*layouts[0].names, "http_x_forwarded_for"]) if not lacking.get(name)]
    parser = LogParser("access-log", layouts, columns, reading.trust_proxy, listed)

    matcher = parser.reader.matcher
    like_a_log = matches(first.lines, _ANY_ACCESS_LOG)
    # Without a single request, the start of a long file may be no more than a container's greetings.
    if len(first) and (like_a_log.any() or start.whole_file) and not matcher.count(first.lines):
        place = int(like_a_log.argmax())
        why = misfit(layouts[0], first.lines[place].as_py())
        raise DataError(f"line {first.numbers[place]} is in no known layout. As the nearest one reads it, {why}{_CURE}")
    if _FROM_THE_TAIL.intersection(matcher.wanted) and tails.are_shifted(count):
        raise DataError(f"the quoted fields behind the size do not start with referer and agent. {_CURE}")
    return parser


def _by_format(layout: Layout, first: FirstLines, reading: Reading, columns: Sequence[str]) -> LogParser:
    layouts = prefixed_if_need_be([layout], first.lines, layout.names)
    parser = LogParser("access-log", layouts, columns, reading.trust_proxy, _listed(layout))
    # Some line must fit to its end, however little the job wants of it.
    fits = any(matches(first.lines, each.pattern).any() for each in Matcher(layouts, layout.names).attempts)
    if len(first) and not (fits and parser.reader.matcher.count(first.lines)):
        why = misfit(layouts[0], first.lines[0].as_py())
        raise DataError(f"line {first.numbers[0]} does not fit --log-format: {why}".rstrip())
    return parser


def _listed(layout: Layout) -> list[str]:
    has_forwarded = any(name.endswith("x_forwarded_for") for name in layout.names)
    return [name for name in column_names(layout.names) if name != "forwarded_for" or has_forwarded]


def _has_host(lines: pa.Array) -> bool:
    """An address in front of another could be either's proxy, so it takes a name or a port to tell a host."""
    with_host = matches(lines, _STARTS_WITH_HOST)
    named = with_host & ~matches(lines, _STARTS_WITH_ADDRESS)
    return bool(named.any() and with_host.sum() > (matches(lines, _STARTS_WITH_CLIENT) & ~with_host).sum())


@lru_cache(maxsize=16)
def _layouts(has_host: bool, quoted_fields: int, has_forwarded: bool) -> list[Layout]:
    """The file's usual layout first, then those that may be mixed in."""
    usual, more = (_MAIN, quoted_fields - 3) if has_forwarded else (_COMBINED, quoted_fields - 2)

    def behind(client: str, kinds: Mapping[str, Kind]) -> Iterator[Layout]:
        def layout(text: str, end: str) -> Layout:
            return replace(layout_of(_HOST * has_host + client + text), end=end).with_kinds(kinds)

        yield layout(usual, _quoted_fields(more))
        yield layout(_COMMON, LINE_END)
        yield layout(_COMBINED, _quoted_fields(0))
        # A line with another number of fields than the first lines had must show that they are in place.
        if has_forwarded or quoted_fields == 2:
            yield replace(layout(_MAIN, MORE_FIELDS).with_kinds(_KNOWN_FORWARDED), unless=look_shifted)
        yield replace(layout(_COMBINED, MORE_FIELDS), unless=look_shifted)
        # These serve only the jobs that want nothing from further on.
        yield layout(_COMMON, MORE_FIELDS)
        yield layout(_STATUS, MORE_FIELDS)
        yield layout(_TIME, MORE_FIELDS).with_kinds(_KNOWN_TIME)

    return [*behind(_CLIENT, _KINDS), *behind(_IDENTIFIED_CLIENT, {**_KINDS, "remote_user": Kind("[^ ]+")})]


def _quoted_fields(count: int) -> str:
    """The rest of a line that has just so many more. The last may be cut."""
    return rf'(?: [^"]*(?:"{QUOTED_TEXT}(?:"[^"]*|\z)){{{min(count, 100)}}}){"?" * (not count)}\z'
