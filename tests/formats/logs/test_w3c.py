"""W3C logs."""

from urllib.parse import quote

import crawleruseragents
import pytest

from formats.logs.samples import BROWSER, columns_of, log, refused

IIS = (
    "#Software: IIS\r\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) "
    "sc-status X-Forwarded-For\r\n"
)


def iis(agent="Mozilla/5.0+(X11)", referer="-", query="-", forwarded="-"):
    return f"2025-03-01 17:00:00 10.0.0.9 GET /a {query} 10.0.0.1 {agent} {referer} 200 {forwarded}\r\n"


def test_fields_give_the_shared_columns_and_keep_their_own_names():
    found = log(IIS + iis() + iis(query="b=1"), "client,time,method,path,status,referer,agent,S-IP,cs-uri-query")
    start, end = ("10.0.0.1", "2025-03-01T17:00:00Z", "GET"), ("200", "-", "Mozilla/5.0+(X11)", "10.0.0.9")
    assert found.rows == [(*start, "/a", *end, None), (*start, "/a?b=1", *end, "b=1")]
    assert found.counts == {"kept": 2, "header": 2}
    assert columns_of(IIS + iis()) == "client time method path status referer agent forwarded_for bot s-ip".split()
    assert "no column 'c-port'" in refused(IIS + iis(), "c-port")


def test_times_are_utc_unless_they_say_that_they_are_local():
    assert log(IIS + iis(), "time=day", tz="Asia/Shanghai").values == ["2025-03-02"]
    local = "#Fields:  date-local   time-local\n2025-03-01 17:00:00.250\n"
    assert log(local, "time=day", tz="Asia/Shanghai").values == ["2025-03-01"]


@pytest.mark.parametrize(("tasks", "block"), [(1, None), (1, 70), (4, None), (7, 300)])
def test_the_fields_may_change_wherever_the_file_is_cut(tasks, block):
    one, other = "#Fields: c-ip s-ip\n" + "::1 ::9\n" * 30, "#Fields: s-port s-ip c-ip\n" + "80 ::9 ::2\n" * 30
    found = log(one + other + one, "client,s-port", tasks=tasks, block=block)
    assert found.rows == [("::1", None)] * 30 + [("::2", "80")] * 30 + [("::1", None)] * 30


def test_tabs_separate_in_cloudfronts_logs():
    text = (
        "#Version: 1.0\n#Fields: c-ip cs(Host) cs(User-Agent) x-host-header\n::1\td1.cdn.example\ta b\tshop.example\n"
    )
    assert log(text, "client,host,agent").rows == [("::1", "shop.example", "a b")]


def test_quotes_join_words_only_where_the_line_would_have_too_many():
    text = IIS + iis('"a ""b"" c"', '""') + iis('"a', 'b"') + iis("a b")
    found = log(text, "agent,referer,status")
    assert (found.rows, found.counts["field_count"]) == ([('a "b" c', None, "200"), ('"a', 'b"', "200")], 1)


def test_encoded_spaces_hide_neither_a_crawler_nor_a_visitor():
    text = IIS + iis("Sogou+web+spider/4.0", forwarded="192.0.2.1,+10.0.0.2") + iis(forwarded="192.0.2.2,%2010.0.0.2")
    text += iis("Screaming%2520Frog%2520SEO%2520Spider/5.1")
    assert log(text, "client,bot", trust_proxy="private").rows == [
        ("192.0.2.1", "true"),
        ("192.0.2.2", "false"),
        ("10.0.0.1", "true"),
    ]


@pytest.mark.parametrize(
    "escaped",
    [lambda agent: quote(agent, "/+"), lambda agent: quote(quote(agent)), lambda agent: agent.replace(" ", "+")],
)
def test_no_escape_hides_a_crawler(escaped):
    crawlers = [agent for each in crawleruseragents.CRAWLER_USER_AGENTS_DATA for agent in each["instances"][:1]]
    agents = [agent for agent in crawlers if agent != "Amazon CloudFront"]
    text = "#Fields: c-ip cs(User-Agent)\n" + "".join(f"::1\t{escaped(agent)}\n" for agent in [*agents, BROWSER])
    verdicts = zip([*agents, BROWSER], log(text, "bot").values, strict=True)
    assert [agent for agent, verdict in verdicts if verdict == "false"] == [BROWSER]


def test_a_file_without_its_fields_is_refused():
    assert "#Fields:" in refused(iis(), "client", format="w3c")
