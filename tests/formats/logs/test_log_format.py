"""`--log-format`, in both servers' languages."""

import pytest

from formats.logs.samples import BROWSER, TIME, columns_of, hit, log, refused
from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.options import parse

NGINX = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
)
APACHE = r"%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\""
STAMP = "2025-03-01 10:00:00.250 +0800"
PIECES = """'$remote_addr - $remote_user [$time_local] "$request" '  # the visitor's part
                '$status $body_bytes_sent '
                '"$http_referer" "$http_user_agent"'"""


@pytest.mark.parametrize(
    "text",
    [
        NGINX,
        NGINX.replace("$status", "${status}"),
        f"'{NGINX}'",
        PIECES,
        f"main {PIECES};",
        f"  log_format  main  {PIECES};\n".replace("\n", "\r\n"),
        f"# ours\nlog_format main escape=json\n  {PIECES}; # done",
        'log_format main "{}";'.format(NGINX.replace('"', '\\"')),
        APACHE,
        APACHE.replace("\\", ""),
        f'"{APACHE}"',
        f'"{APACHE}" combined',
        f'LogFormat "{APACHE}" combined',
        'LogFormat "{}" combined'.format(APACHE.replace("%>s ", "%>s \\\n")),
        f'CustomLog logs/access.log "{APACHE}" env=!quiet',
        APACHE.replace("%{Referer}i", "%!200,304{referer}i"),
    ],
)
def test_a_format_is_taken_as_it_is_pasted(text):
    found = log(hit(user="jo doe"), "client,remote_user,time,path,status,bytes,referer,agent", log_format=text)
    assert found.rows == [("192.0.2.1", "jo doe", TIME, "/a?b=1", "200", "5", "-", BROWSER)]


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ('"$host" "$remote_addr"', '"a.example" "::1"', {"host": "a.example", "client": "::1"}),
        (r"$msec\t$cookie_UID\t$http_host", "1740823200.123\ta b\ta:80", {"time": "1740823200.123", "host": "a"}),
        ("$remote_addr|$request|$http_user_agent", "::1|GET / HTTP/1.1|a b", {"path": "/", "http_user_agent": "a b"}),
        ("$remote_addr:$remote_port $status", "2001:db8::1:80 200", {"client": "2001:db8::1", "remote_port": "80"}),
        ("$request_method $scheme://$host$request_uri", "GET http://a.example/", {"method": "GET"}),
        ('$status "$uri$is_args$args"', '200 "/a b?c=1"', {"path": "/a b?c=1"}),
        ('"$uri" "$args"', '"/a" "c=1"', {"path": "/a?c=1"}),
        ("$upstream_addr $upstream_status $status", "a:1, b:2 502, 200 200", {"upstream_status": "502, 200"}),
        ("$http_x_forwarded_for $http_user_agent", "a b, ::1 F (a, b)", {"client": "::1", "agent": "F (a, b)"}),
        ("$request $status $bytes_sent $http_referer $http_user_agent", "GET /a 200 512 - F 1", {"status": "200"}),
        ("$status 用户=$remote_user 完", "200 用户=张 三 完", {"remote_user": "张 三"}),
        (
            """log_format j escape=json '{"ip":"$remote_addr","up":"$upstream_status","ua":"$http_user_agent"}';""",
            r'{"ip":"::1","up":"","ua":"a\",\"ip\":\"x"}',
            {"client": "::1", "upstream_status": None, "agent": r"a\",\"ip\":\"x"},
        ),
        ("""log_format n escape=none '"$http_user_agent" $status';""", '"a" 404 "\\" 200', {"status": "200"}),
        ('%v:%p %a "%m %U%q %H"', 'a.example:80 ::1 "GET /a b?c HTTP/1.1"', {"host": "a.example", "path": "/a b?c"}),
        ('%s %>s %D %O %% "%{uid}C"', '302 200 7 9 % "k"', {"status": "200", "bytes": "9", "cookie_uid": "k"}),
        ("%{X-Forwarded-For}i %l %u %t", f"::2, ::1 - - [{TIME}]", {"client": "::1", "forwarded_for": "::2, ::1"}),
        ("[%{%F %T}t.%{msec_frac}t %{%z}t] %h", f"[{STAMP}] ::1", {"time": STAMP}),
        ("%{end:msec}t %{X-Hit}o %{SSL_CIPHER}x", "1740823200123 1 A", {"sent_http_x_hit": "1", "ssl_cipher": "A"}),
    ],
)
def test_variables_become_columns(text, line, expected):
    assert log(line, ",".join(expected), log_format=text).rows == [tuple(expected.values())]


def test_the_client_is_apaches_address_where_the_format_has_its_host_too():
    for text, line in (("%h %a", "10.0.0.1 192.0.2.1"), ("%a %h", "192.0.2.1 10.0.0.1")):
        assert log(line, "client,remote_host", log_format=text).rows == [("192.0.2.1", "10.0.0.1")]
    assert log("192.0.2.1 10.0.0.1", "client", log_format="%h %{c}a").values == ["192.0.2.1"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (r"%h\t%{%F}t\t%{%T}t\t%{%z}t", "::1\t2025-03-08\t23:30:00\t-0500"),
        ('%{%z}t|%{%T}t %h "%{%d/%b/%Y}t" %{msec_frac}t', '-0500|23:30:00 ::1 "08/Mar/2025" 000'),
        ("%{%Y}t;%{%m}t;%{%d}t;%{%I}t;%{%M}t;%{%p}t;%{%Z}t;%{%z}t", "2025;03;08;11;30;PM;EST;-0500"),
        ("%{%F %T}t|%{%Z}t", "2025-03-09 04:30:00|UTC"),
        ("%{%F %T}t|%{%Z}t", "2025-03-09 12:30:00|CST"),
        ("%{%F}t %{sec}t", "2025-03-08 1741494600"),
        ("%{begin:%F %T}t %{end:%F %T}t", "2025-03-09 12:30:00 2025-03-09 12:30:07"),
        ("[$time_local] $status", "[9/Mar/2025:12:30:00 +08:00] 200"),
        (None, hit().replace(TIME, "9/Mar/2025:12:30:00 +08:00")),
    ],
)
def test_a_time_keeps_its_clock_and_zone_however_it_is_laid_out(text, line):
    found = log(line, "time=time", log_format=text, tz="Asia/Shanghai")
    assert list(map(str, found.values)) == ["2025-03-09 12:30:00"]


def test_the_shared_columns_come_first_and_stand_for_their_variables():
    text = '$request_time $time_iso8601 "$http_user_agent" $remote_addr'
    line = '0.1 2025-03-01T10:00:00+08:00 "F" ::1'
    assert columns_of(line, log_format=text) == ["client", "time", "agent", "bot", "request_time"]
    assert "no column 'referer'" in refused(line, "referer", log_format=text)


def test_a_prefix_is_passed_over():
    assert log("web-1  | " + hit(), "client", log_format=NGINX).values == ["192.0.2.1"]


@pytest.mark.parametrize(
    ("line", "place"),
    [
        (hit().replace(" 200 ", " OK "), "character 66 the format has $status, and the line has 'OK 5"),
        (hit(tail=""), "character 71 the format has ' \"', and the line has ended"),
        (hit(tail=' "-" "F" "-"'), "character 79 the format has the end of the line, and the line has ' \"-\"'"),
        ("shop.example " + hit(), "character 13 the format has ' - ', and the line has ' 192.0.2.1"),
    ],
)
def test_a_format_that_does_not_fit_fails_with_the_line_and_the_place(line, place):
    message = refused("\n" + line, "client", log_format=NGINX)
    assert "line 2 does not fit --log-format" in message
    assert place in message
    assert line.strip() in message


def test_an_address_cannot_pass_for_apaches_identity():
    assert "does not fit" in refused("shop.example " + hit(), "client", log_format=APACHE)


def test_lines_in_another_format_are_rejected_and_not_shifted():
    text = hit() + hit(tail=' "shop.example" "-" "F"') + hit(tail=' "F"')
    assert log(text, "referer", log_format=NGINX).counts == {"kept": 1, "field_count": 2}


def test_values_with_no_sure_border_cost_only_the_jobs_that_read_them():
    text, line = "$remote_addr $cookie_a $cookie_b $status", "::1 a b c 200\n"
    assert log(line, "client,status", log_format=text).rows == [("::1", "200")]
    assert log("::1 a b 200\n" + line, "cookie_b", log_format=text).counts == {"kept": 1, "field_count": 1}
    assert "several ways" in refused(line, "cookie_b", log_format=text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("combined", "no variable"),
        (' -  [] ""', "single quotes"),
        ("%h %Z", "no directive %Z"),
        ("%{%c}t", "%c"),
        ("log_format main $remote_addr - $remote_user;", "quotes"),
        ("$remote_addr\n$status", "line break"),
    ],
)
def test_what_is_no_format_is_refused_before_any_file_is_read(text, cause):
    with pytest.raises(UsageError, match=f"(?s)--log-format.*{cause}"):
        parse(Reading, {"log_format": text})
