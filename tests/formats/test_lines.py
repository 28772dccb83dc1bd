"""The formats with one record a line: `lines` and `access-log`."""

import pytest

from formats.harness import read

EVERY = "client,time,method,path,status,bytes,referer,agent"
COMMON = '192.0.2.1 - - [01/Mar/2025:10:00:00 +0000] "GET /a?b=1 HTTP/1.1" 200 5'


def log(text, columns):
    return read(text, columns, "a.log", format="access-log", max_rejects="100%")


def test_lines_are_exact_less_line_end_and_bom():
    found = read("\ufeff10.3.02.19\r\n 10.3.2.19\t\n\n \n\ufeff\\N\na\rb", "line=line", "a", format="lines")
    assert (found.values, found.counts["blank"]) == (["10.3.02.19", " 10.3.2.19\t", "\\N", "a\rb"], 2)


def test_a_header_of_lines_is_skipped_with_its_repeats():
    found = read("\nid\na\nid\nb\n", "line=line", "a", format="lines", header=True)
    assert (found.values, found.audit.files[0].shape.header) == (["a", "b"], "id")


def test_common_and_combined_lines_give_their_columns():
    start = ("192.0.2.1", "01/Mar/2025:10:00:00 +0000", "GET", "/a?b=1", "200", "5")
    found = log(f'{COMMON}\n{COMMON} "http://r/" "Slate 8\\" tablet" "10.0.0.1" 0.003\n', EVERY)
    assert found.rows == [(*start, None, None), (*start, "http://r/", 'Slate 8\\" tablet')]


def test_odd_requests_and_users_are_records():
    text = '2001:db8::1 - jo doe [01/Mar/2025:10:00:01 +0000] "-" 400 -\n::1 - "" [x] "\\x16\\x03" 400 0\n'
    assert log(text, "client,method,status,bytes").rows == [
        ("2001:db8::1", None, "400", None),
        ("::1", None, "400", "0"),
    ]


def test_a_cut_agent_costs_only_the_job_that_reads_it():
    text = COMMON + ' "-" "Mozilla/5.0 (comp\n'
    assert log(text, "client,referer").rows == [("192.0.2.1", "-")]
    assert log(text, "agent").counts == {"kept": 0, "field_count": 1}


def test_a_damaged_number_is_not_read_in_part():
    assert log(COMMON + "x1\n", "status").values == ["200"]
    assert log(COMMON + "x1\n", "bytes").values == []


def test_nuls_left_by_truncation_are_no_part_of_the_client():
    assert log("\0" * 200 + COMMON, "client").values == ["192.0.2.1"]


@pytest.mark.parametrize("prefix", ["example.com:80 ", "10.0.0.1, "])
def test_a_host_or_proxy_in_front_is_not_taken_for_the_client(prefix):
    assert log(prefix + COMMON, "client").counts == {"kept": 0, "field_count": 1}
