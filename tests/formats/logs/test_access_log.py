"""The layouts that are read without `--log-format`."""

import pytest

from formats.logs.samples import BROWSER, TIME, columns_of, hit, log, refused

EVERY = "client,time,method,path,status,bytes,referer,agent"
COMMON = hit(tail="")
PREFIXES = [
    "Mar  1 10:00:00 web1 nginx: ",
    "<190>Mar 11 10:00:00 web1 apache2[812]: ",
    "2025-03-02T10:00:00.123456+08:00 web1 nginx[7]: ",
    "<190>1 2025-03-02T10:00:00Z web1 nginx 7 - - ",
    "web-1  | ",
    "\x1b[36mweb_1  |\x1b[0m ",
    "web-1  | 2025-03-02T10:00:00.123456789Z ",
    "2025-03-02T10:00:00.123456789Z ",
    "2025-03-02T10:00:00.123456789Z stdout F ",
]


def test_common_and_combined_lines_give_their_columns():
    start = ("192.0.2.1", TIME, "GET", "/a?b=1", "200", "5")
    found = log(COMMON + hit(tail=' "http://r/" "Slate 8\\" tablet" "10.0.0.1" 0.003'), EVERY)
    assert found.rows == [(*start, None, None), (*start, "http://r/", 'Slate 8\\" tablet')]
    assert log(COMMON, "1,2,3,4,5,6,7,8").rows == [(*start, None, None)]


def test_the_columns_are_those_that_the_first_lines_have():
    usual = EVERY.split(",")
    assert columns_of(hit()) == [*usual, "bot", "remote_user"]
    main = "shop.example " + hit(tail=' "-" "F" "-"')
    assert columns_of(main) == [*usual, "host", "forwarded_for", "bot", "remote_user"]
    assert "no column 'host'" in refused(hit(), "host")
    assert "no column 'cookie_uid'" in refused(hit(), "cookie_uid")
    assert log({"a.log": hit(), "b.log": main}, "Host").values == [None, "shop.example"]


def test_odd_requests_and_users_are_records():
    text = f'2001:db8::1 - jo doe [{TIME}] "-" 400 -\n::1 - "" [x] "\\x16\\x03" 400 0\n::2 id jo [{TIME}] "" - 0\n'
    assert log(text, "client,method,status,bytes,remote_user").rows == [
        ("2001:db8::1", None, "400", None, "jo doe"),
        ("::1", None, "400", "0", '""'),
        ("::2", None, None, "0", "jo"),
    ]


def test_a_dash_is_missing_but_for_referer_and_agent():
    assert log(hit("-", ' "-" "-" "-"'), "client,remote_user,forwarded_for,referer,agent").rows == [
        (None, None, None, "-", "-")
    ]


def test_a_cut_agent_costs_only_the_job_that_reads_it():
    text = hit() + hit(tail=' "-" "Mozilla/5.0 (comp')
    assert log(text, "client,referer").rows == [("192.0.2.1", "-")] * 2
    assert log(text, "agent").counts == {"kept": 1, "field_count": 1}


def test_a_damaged_number_is_not_read_in_part():
    text = COMMON + hit(tail="x1")
    assert (log(text, "status").values, log(text, "bytes").values) == (["200", "200"], ["5"])


def test_nuls_left_by_truncation_and_doubled_spaces_change_nothing():
    assert log("\0" * 200 + COMMON.replace(" [", "  [").replace(" 200 ", "  200  "), "client,bytes").rows == [
        ("192.0.2.1", "5")
    ]


@pytest.mark.parametrize(
    "user", ["x [1999-01-01]", "x [03/10/2014]", "[01/Jan/1999:00:00:00 +0000] ", '] \\" [', "Doe, Jo - Sales"]
)
def test_a_user_name_cannot_forge_the_time(user):
    assert log(hit(user=user), "client,time").rows == [("192.0.2.1", TIME)]


@pytest.mark.parametrize(
    ("written", "client"),
    [
        ("192.0.2.1:51234", "192.0.2.1"),
        ("[2001:db8::1]:443", "2001:db8::1"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("2001:db8::1:443", "2001:db8::1:443"),
        ("2001:db8::1:51234", "2001:db8::1"),
        ("2001:db8:0:0:0:0:0:1:443", "2001:db8:0:0:0:0:0:1"),
        ("::ffff:192.0.2.1", "192.0.2.1"),
        ("::ffff:192.0.2.1:80", "192.0.2.1"),
        ("dsl-7.isp.example", "dsl-7.isp.example"),
        ("unix:", "unix:"),
    ],
)
def test_a_client_has_no_port(written, client):
    assert log(hit(written), "client").values == [client]


def test_a_list_in_the_place_of_the_client_ends_in_the_client():
    text = hit() + hit("198.51.100.7, 192.0.2.2") + hit("un known,192.0.2.3:80")
    assert log(text, "client,forwarded_for").rows == [
        ("192.0.2.1", None),
        ("192.0.2.2", "198.51.100.7, 192.0.2.2"),
        ("192.0.2.3", "un known,192.0.2.3:80"),
    ]


def test_a_line_that_a_user_name_or_a_header_may_have_forged_is_rejected():
    found = log(hit() + hit("198.51.100.66 - x, 192.0.2.2") + hit("a.example", user="x, ::6 - y"), "client")
    assert (found.values, found.counts["field_count"]) == (["192.0.2.1"], 2)


@pytest.mark.parametrize(
    ("written", "host"),
    [("shop.example:443", "shop.example"), ("_", "_"), ("127.0.1.1:80", "127.0.1.1"), ("[::1]:80", "::1")],
)
def test_a_host_in_front_is_the_host(written, host):
    text = f"{written} {hit()}{written} {hit('198.51.100.7, 2001:db8::1', '', 'jo doe')}"
    assert log(text, "host,client").rows == [(host, "192.0.2.1"), (host, "2001:db8::1")]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_is_passed_over(prefix):
    assert log(prefix + hit() + prefix + "started\n", "client,time,agent").rows == [("192.0.2.1", TIME, BROWSER)]
    assert log(f"{prefix}shop.example {hit()}", "host,client").rows == [("shop.example", "192.0.2.1")]


@pytest.mark.parametrize("front", ["192.0.2.1 shop.example", "192.0.2.1 10.0.0.1", "80 shop.example 192.0.2.1"])
def test_unknown_fields_in_front_are_refused(front):
    message = refused(hit(front), "client")
    assert "line 1" in message
    assert "--log-format" in message


@pytest.mark.parametrize(
    "tail",
    [
        ' "shop.example" "https://r.example/" "Firefox"',
        ' "shop.example" "-" "Firefox"',
        ' "-" "-" "Firefox"',
        f' "https://r.example/" "uid=1" "{BROWSER}"',
        f' "{BROWSER}" "-"',
        ' "-" "198.51.100.7"',
        f' 0.003 "-" "{BROWSER}"',
    ],
)
def test_a_shifted_agent_is_refused_and_the_fields_before_it_are_read(tail):
    assert "--log-format" in refused(hit(tail=tail) * 3, "client,agent")
    assert log(hit(tail=tail), "client,bytes").rows == [("192.0.2.1", "5")]


@pytest.mark.parametrize("more", [" 1807", ' "shop.example"', ' "10.0.0.5:8080" "a"', ' 3 "web@docker" "http://a" 2ms'])
def test_other_fields_behind_the_agent_are_passed_over(more):
    text = hit(tail=f' "-" "{BROWSER}"{more}') + hit(tail=f' "-" "-"{more}') * 2
    assert log(text, "referer,agent").rows == [("-", BROWSER), ("-", "-"), ("-", "-")]
    assert "forwarded_for" not in columns_of(text)


def test_unknown_fields_behind_the_time_cost_only_the_jobs_that_read_on():
    text = hit().replace('] "', '] (0 s) "') + hit(user="x [01/Jan/1999:00:00:00 +0000]").replace('] "', '] 7 "')
    assert log(text, "client,time").rows == [("192.0.2.1", TIME)]
    assert log("shop.example " + text.splitlines()[0], "host,client").rows == [("shop.example", "192.0.2.1")]
    assert "--log-format" in refused(text, "status")


def test_a_few_odd_requests_do_not_hide_the_layout():
    odd = hit(tail=' "-" "-" "junk"') + hit(tail=f' "{BROWSER}" "http://r/" "-"')
    assert log(odd + hit(tail=' "-" "-" "::2"') * 2, "forwarded_for").values == ["junk", None, "::2", "::2"]


@pytest.mark.parametrize("tasks", [1, 3])
def test_a_format_that_changes_after_the_first_lines_shifts_nothing(tasks):
    later = hit("10.0.0.1", ' "-" "F/1" "198.51.100.7"') + hit(tail=f' "shop.example" "-" "{BROWSER}"')
    found = log(hit() * 300 + later, "agent,forwarded_for", tasks=tasks)
    assert (found.rows[299:], found.counts["field_count"]) == ([(BROWSER, None), ("F/1", "198.51.100.7")], 1)


def test_a_table_that_holds_times_or_lines_of_a_log_is_still_a_table():
    assert log(f"client\tat\n192.0.2.9\t[{TIME}]\n", "client").values == ["192.0.2.9"]
    assert log(f"client|line\n192.0.2.9|{hit()}", "client").values == ["192.0.2.9"]
