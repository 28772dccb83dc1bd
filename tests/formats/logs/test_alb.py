"""The logs of AWS's load balancers."""

import gzip

import uniques
from formats.logs.samples import BROWSER, hit, log, refused

CLASSIC = (
    "2025-03-01T17:00:00.945958Z shop 192.0.2.1:2817 10.0.0.1:80 0.00008 0.001 0.0013 502 200 7 57 "
    f'"GET https://shop.example:443/a?b=1 HTTP/1.1" "{BROWSER}" AES128-SHA TLSv1.2'
)
APPLICATION = f'h2 {CLASSIC} arn:aws:a/b "Root=1" "shop.example" "arn:aws:c" 0 2025-03-01T17:00:00.1Z "forward" "-" "-"'
NEWEST = APPLICATION + ' "10.0.0.1:80" "200" "-" "-" TID_1 "-" "-"'


def test_both_kinds_give_the_shared_columns():
    expected = ("192.0.2.1", "2025-03-02", "GET", "/a?b=1", "502", "57", BROWSER, "shop.example", "10.0.0.1:80")
    for line in (CLASSIC, APPLICATION, NEWEST):
        found = log(line, "client,time=day,method,path,status,bytes,agent,host,target", tz="Asia/Shanghai")
        assert found.rows == [expected]


def test_a_field_that_an_older_line_lacks_is_missing():
    assert log(f"{APPLICATION}\n{NEWEST}\n", "type,target_list").rows == [("h2", None), ("h2", "10.0.0.1:80")]


def test_an_ipv6_client_loses_its_port_with_or_without_brackets():
    text = "".join(NEWEST.replace("192.0.2.1", client) + "\n" for client in ("2001:db8::1", "[2001:db8::1]"))
    assert log(text, "client").values == ["2001:db8::1"] * 2


def test_a_connection_with_no_request_is_a_record():
    line = '2025-03-01T17:00:00.9Z shop 192.0.2.1:2817 - -1 -1 -1 - - 82 305 "- - - " "-" - -'
    assert log(line, "client,method,path,host,status,bot").rows == [("192.0.2.1", None, None, None, None, "false")]


def test_the_folder_that_aws_fills_is_read_without_its_test_file(spark, tmp_path):
    (tmp_path / "2025").mkdir()
    (tmp_path / "2025" / "a.log.gz").write_bytes(gzip.compress(NEWEST.encode()))
    (tmp_path / "ELBAccessLogTestFile").write_text("Enable AccessLog for ELB: shop at 2025-03-01T16:00:00.000Z")
    result = uniques.run("distinct", tmp_path, id="client")
    assert [tuple(row) for row in result.frame.collect()] == [("192.0.2.1",)]
    assert result.ledger["passed_over"] == [str(tmp_path / "ELBAccessLogTestFile")]


def test_another_log_is_refused():
    assert "line 1 is not a load balancer's" in refused(hit(), "client", format="alb")
