"""What real servers log of known requests is read back as what was sent."""

import codecs
import socket
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from cluster.components.processes import LOOPBACK, free_ports
from formats.harness import read_files
from servers.web_servers import PROXY, Request, apache, nginx

FIREFOX = b"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
CRAWLERS = (b"curl/8.5.0", b"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)")
PRIVATE = b"GET /private HTTP/1.1"
WELL_FORMED = [
    *(Request(f"127.0.0.{2 + n % 4}", b"GET /%d?a=b HTTP/1.1" % n, FIREFOX, uid=b"k%d" % (n % 3)) for n in range(10)),
    *(Request("127.0.0.6", agent=agent) for agent in CRAWLERS),
    Request("127.0.0.7", b"HEAD /old HTTP/1.0"),
    Request("127.0.0.8", b'GET /?q="a"\\ HTTP/1.1', b'Slate 8" tablet\\', b'http://r.example/" "x'),
    Request("127.0.0.9", "GET /葱 HTTP/1.1".encode(), "浏览器\tx|y".encode() + b"\xff"),
    Request("127.0.0.10", PRIVATE, FIREFOX, user=b"x [1999-01-01]"),
    Request("127.0.0.10", PRIVATE, FIREFOX, user=b'] "GET /forged HTTP/1.1" 200 1 "'),
    Request("127.0.0.10", PRIVATE, FIREFOX, user=b""),
    Request("127.0.0.11", agent=b"x uid=k9 rt=1", uid=b"a rt=9 b"),
    Request("127.0.0.12", agent=FIREFOX, forwarded_for=b"198.51.100.66"),
    Request("127.0.0.13", agent=FIREFOX, forwarded_for=b'" junk, ' + PROXY.encode()),
]
MALFORMED = [Request("127.0.0.14", b"\x16\x03\x01 hello"), Request("127.0.0.14", b'GET /a" 200 1 "b HTTP/1.1')]

NGINX = {
    "main": """log_format  main  '$remote_addr - $remote_user [$time_local] "$request" '
                          '$status $body_bytes_sent "$http_referer" '
                          '"$http_user_agent" "$http_x_forwarded_for"';""",
    "own": """log_format own '$time_iso8601 $remote_addr:$remote_port $remote_user "$request" $status '  # then ours
                  '"$http_user_agent" "$http_referer" uid=$cookie_uid rt=$request_time';""",
    "tabs": r"""log_format tabs '$msec\t$http_user_agent\t$http_referer\t$remote_addr\t$request\t$status';""",
    "json": """log_format json escape=json '{"agent":"$http_user_agent","referer":"$http_referer",'
                   '"at":"$time_iso8601","ip":"$remote_addr","request":"$request","status":$status}';""",
}
_COMBINED = r"%l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
APACHE = {
    "combined": f'LogFormat "%h {_COMBINED}" combined',
    "vhost": f'LogFormat "%v:%p %h {_COMBINED}" vhost',
    "own": r"""LogFormat "[%{%F %T}t.%{msec_frac}t %{%z}t] %a %D \"%r\" %>s \
        \"%{User-Agent}i\" \"%{Referer}i\" %{uid}C" own""",
}
APACHE_BEHIND = f'LogFormat "%{{X-Forwarded-For}}i {_COMBINED}" first'


@dataclass
class Served:
    folder: Path
    sent: list[Request]
    statuses: list[str]

    def read(self, name, columns, **options):
        found = read_files([self.folder / f"{name}.log"], columns, **options)
        assert found.counts == {"kept": len(self.sent)}
        return found


def send(requests, port, folder, names):
    """A server logs a request after it has answered, so this waits for the lines."""
    served, deadline = Served(folder, requests, [request.send(port) for request in requests]), time.monotonic() + 10
    while any((folder / f"{name}.log").read_bytes().count(b"\n") < len(requests) for name in names):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return served


def nginx_logs(*names):
    return "\n".join(f"{NGINX.get(name, '')}\naccess_log {name}.log {name};" for name in names)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder, (one, other), names = tmp_path_factory.mktemp("servers"), free_ports(2), ("combined", *NGINX)
    with socket.socket(type=socket.SOCK_DGRAM) as syslog:
        syslog.bind((LOOPBACK, 0))
        syslog.settimeout(10)
        directives = f"{nginx_logs(*names)} access_log syslog:server={LOOPBACK}:{syslog.getsockname()[1]} main;"
        with nginx(folder / "nginx", one, directives):
            by_nginx = send(WELL_FORMED + MALFORMED, one, folder / "nginx", names)
            (by_nginx.folder / "syslog.log").write_bytes(b"".join(syslog.recv(9000) + b"\n" for _ in by_nginx.sent))
    with apache(folder / "apache", other, "".join(f"{APACHE[n]}\nCustomLog {n}.log {n}\n" for n in APACHE)):
        return {"nginx": by_nginx, "apache": send(WELL_FORMED + MALFORMED, other, folder / "apache", APACHE)}


LOGS = [
    *(("nginx", name, None) for name in ("combined", "main", "syslog")),
    *(("apache", name, None) for name in ("combined", "vhost")),
    *(("nginx", name, text) for name, text in NGINX.items()),
    ("nginx", "syslog", NGINX["main"]),
    *(("apache", name, text) for name, text in APACHE.items()),
]
every_log = pytest.mark.parametrize(
    ("server", "name", "text"), LOGS, ids=[f"{server}-{name}{'-given' * bool(text)}" for server, name, text in LOGS]
)


@every_log
def test_each_request_has_its_client_status_and_day(servers, server, name, text):
    served, now = servers[server], datetime.now(timezone.utc)
    found = served.read(name, "client,status,time=day", log_format=text, tz="UTC")
    assert [row[:2] for row in found.rows] == list(zip((r.client for r in served.sent), served.statuses, strict=True))
    assert {row[2] for row in found.rows} <= {str(moment.date()) for moment in (now, now - timedelta(hours=1))}


@every_log
def test_what_a_visitor_wrote_stays_in_its_own_column(servers, server, name, text):
    # The JSON log leaves bytes that are not UTF-8 as they are, so that one agent cannot be read as text.
    found = read_files(
        [servers[server].folder / f"{name}.log"], "method,path,agent,referer,bot", log_format=text, max_rejects="1"
    )
    sent = [request for request in WELL_FORMED if name != "json" or b"\xff" not in (request.agent or b"")]
    assert [(*map(unescaped, row[:4]), row[4]) for row in found.rows[: len(sent)]] == [
        (*request.line.split()[:2], request.agent, request.referer, str(request.agent in CRAWLERS).lower())
        for request in sent
    ]


def unescaped(value):
    return None if value in (None, "-") else codecs.escape_decode(value.encode())[0]


@pytest.mark.parametrize(("server", "text"), [("nginx", NGINX["own"]), ("apache", APACHE["own"])])
def test_a_cookie_is_a_column(servers, server, text):
    found = servers[server].read("own", "cookie_uid", log_format=text)
    assert list(map(unescaped, found.values)) == [request.uid for request in servers[server].sent]


def test_a_host_in_front_has_no_port(servers):
    assert set(servers["apache"].read("vhost", "host").values) == {"shop.example"}


@pytest.fixture(scope="module")
def behind_a_proxy(tmp_path_factory):
    """nginx in front of nginx, and in front of an Apache that logs the header in the client's place."""
    folder, (front, back, other_front, other_back) = tmp_path_factory.mktemp("proxied"), free_ports(4)
    with nginx(folder / "nginx", back, nginx_logs("main")), nginx(folder / "front", front, "access_log off;", back):
        by_nginx = send(WELL_FORMED, front, folder / "nginx", ["main"])
    with (
        apache(folder / "apache", other_back, f"{APACHE_BEHIND}\nCustomLog first.log first"),
        nginx(folder / "front", other_front, "access_log off;", other_back),
    ):
        return by_nginx, send(WELL_FORMED, other_front, folder / "apache", ["first"])


def test_the_visitors_behind_a_proxy_are_found_and_cannot_be_forged(behind_a_proxy):
    (by_nginx, by_apache), visitors = behind_a_proxy, [request.client for request in WELL_FORMED]
    assert set(by_nginx.read("main", "client").values) == {PROXY}
    assert by_nginx.read("main", "client", trust_proxy=PROXY).values == visitors
    assert by_apache.read("first", "client").values == visitors
    assert by_apache.read("first", "client", log_format=APACHE_BEHIND).values == visitors


def test_the_command_counts_the_people_behind_a_proxy(behind_a_proxy):
    command = [sys.executable, "-m", "uniques", "count", behind_a_proxy[0].folder / "main.log", "--id", "client"]
    options = ["--log-format", NGINX["main"], "--trust-proxy", PROXY, "--where", "NOT bot"]
    people = Counter(request.client for request in WELL_FORMED if request.agent not in CRAWLERS)
    done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
    assert done.stdout == f"{len(people)}\t{people.total()}\n", done.stderr
