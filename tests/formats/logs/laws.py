"""Laws that hold for any log. Hypothesis feeds them in the suite, and the fuzzer outside it."""

import re
from dataclasses import dataclass

from formats.laws import any_split_agrees, attempt
from uniques.values.rules import WHITE_SPACE

COLUMNS = ("client", "time", "method", "path", "status", "bytes", "referer", "agent", "host", "forwarded_for", "bot")
# The parts of a request that a visitor chooses.
WRITTEN = ("path", "remote_user", "http_referer", "http_user_agent", "cookie_uid", "header")
VISITOR, PROXY, TIME = "192.0.2.1", "10.0.0.1", "01/Mar/2025:10:00:00 +0000"


def fields_stand_alone(data, column, block, tasks, **options):
    """Cuts change nothing, and a line that yields every column yields the same value for any one of them."""
    every = any_split_agrees(data, ",".join(COLUMNS), "a", block, tasks, with_record=True, **options)
    if every and every.rows:
        by_line = {}
        for value, line in attempt(data, column, "a", with_record=True, **options).rows:
            by_line.setdefault(line, set()).add(value)
        for *values, line in every.rows:
            assert values[COLUMNS.index(column)] in by_line[line]


def _as_nginx(text):
    return re.sub(rb'[^ -~]|["\\]', lambda found: b"\\x%02X" % found[0][0], text).decode() or "-"


def _as_apache(text):
    return re.sub(rb"[^ -~]", lambda found: b"\\x%02x" % found[0][0], re.sub(rb'["\\]', rb"\\\g<0>", text)).decode()


@dataclass(frozen=True)
class Server:
    format: str
    escape: object
    # Whether the format is given with --log-format.
    given: bool
    # Whether every line can be read in just one way, so that none may be rejected.
    unambiguous: bool

    def write(self, sent):
        """The line, and the columns that it should give."""
        values = {name: self.escape(sent[name]) for name in WRITTEN}
        path = "/" + values["path"].replace(" ", "%20")
        values |= {"request": f"GET {path} HTTP/1.1", "remote_addr": PROXY, "time_local": TIME, "status": "200"}
        values |= {"http_x_forwarded_for": f"{values['header']}, {VISITOR}", "body_bytes_sent": "5", "host": "shop"}
        values["remote_user"] = values["remote_user"] or '""'
        columns = {"client": VISITOR, "time": TIME, "path": path, "status": "200", "bytes": "5"}
        columns |= {"referer": values["http_referer"], "agent": values["http_user_agent"]}
        if "$cookie_uid" in self.format:
            columns["cookie_uid"] = None if values["cookie_uid"] == "-" else values["cookie_uid"]
        line = re.sub(r"\$(\w+)", lambda found: values[found[1]], self.format)
        return line + "\n", {name: (value or "").strip(WHITE_SPACE) or None for name, value in columns.items()}


_REST = ' - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
_MAIN = f'$remote_addr{_REST} "$http_x_forwarded_for"'
_BARE = (
    "$remote_addr $remote_user $time_local $request $status $body_bytes_sent $http_x_forwarded_for $cookie_uid "
    "$http_referer $http_user_agent"
)
SERVERS = [
    Server(format, escape, given, unambiguous)
    for escape in (_as_nginx, _as_apache)
    for format, given, unambiguous in (
        (_MAIN, False, False),
        ("$host " + _MAIN, False, False),
        ("$http_x_forwarded_for" + _REST, False, False),
        ("$http_x_forwarded_for" + _REST, True, False),
        (_MAIN + " uid=$cookie_uid $status", True, True),
        (_BARE.replace(" ", "\t"), True, True),
        (_BARE.replace(" ", "|"), True, False),
        (_BARE, True, False),
    )
]
_PLAIN = dict(zip(WRITTEN, (b"a", b"jo", b"http://r/", b"F/1", b"k", b"198.51.100.7"), strict=True))


def a_visitor_moves_nothing(server, sent):
    """Each column of a request is what was sent, or the line is rejected. Says whether all of them were read."""
    (plain, _), (line, columns) = server.write(_PLAIN), server.write(sent)
    options = {"trust_proxy": "private", **({"log_format": server.format} if server.given else {})}
    all_read = True
    for name, value in columns.items():
        found = attempt(plain * 2 + line, name, "a.log", **options)
        if len(found.values) == 2:
            assert not server.unambiguous
            assert found.counts["field_count"] == 1
            all_read = False
        else:
            assert found.values[2] == value or (value == "\\N" and found.values[2] is None)
    return all_read
