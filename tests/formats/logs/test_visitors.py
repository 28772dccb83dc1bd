"""Who the visitor is: `--trust-proxy`, the note that names it, and `bot`."""

import crawleruseragents
import pytest

from formats.logs.samples import BROWSER, hit, log
from uniques.errors import UsageError
from uniques.formats.logs.notes import notes
from uniques.formats.reading import Reading
from uniques.options import parse


def through(peer, header):
    return hit(peer, f' "-" "{BROWSER}" "{header}"')


CHAINS = [
    ("10.0.0.1", "192.0.2.1", "192.0.2.1"),
    ("10.0.0.1", "198.51.100.66, 192.0.2.2,10.0.0.7", "192.0.2.2"),
    ("192.0.2.3", "198.51.100.66", "192.0.2.3"),
    ("10.0.0.1", "-", "10.0.0.1"),
    ("10.0.0.1", "", "10.0.0.1"),
    ("10.0.0.1", "192.168.0.9, 172.31.0.1", "192.168.0.9"),
    ("10.0.0.1", "192.0.2.1, 172.32.0.1", "172.32.0.1"),
    ("10.0.0.1:4000", "192.0.2.1:51234, [fd00::1]:80", "192.0.2.1"),
    ("::ffff:10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
    ("unix:", "192.0.2.1", "192.0.2.1"),
    ("10.0.0.1", "198.51.100.66, unknown, 10.0.0.7", "10.0.0.7"),
    ("10.0.0.1", "\\x22 \xff,, 192.0.2.1", "192.0.2.1"),
    ("proxy.example", "198.51.100.66", "proxy.example"),
    ("-", "198.51.100.66", None),
    ("192.0.2.1, 10.0.0.1", "-", "192.0.2.1"),
]


def test_a_trusted_proxy_gives_way_to_the_nearest_address_that_is_not():
    text = "".join(through(peer, header) for peer, header, _ in CHAINS).encode("latin-1")
    assert log(text, "client", trust_proxy="private").values == [client for _, _, client in CHAINS]


@pytest.mark.parametrize("trust_proxy", [None, "private"])
def test_an_ipv4_client_is_one_client_also_where_it_is_logged_as_ipv6(trust_proxy):
    same = ["192.0.2.1", "::ffff:192.0.2.1", "[::FFFF:192.0.2.1]:80", "0:0:0:0:0:ffff:192.0.2.1"]
    others = ["64:ff9b::192.0.2.1", "2001:db8::ffff:192.0.2.1"]
    found = log("".join(map(hit, same + others)), "client", trust_proxy=trust_proxy)
    assert found.values == ["192.0.2.1"] * 4 + others


def test_only_the_named_proxies_are_believed():
    text = through("10.0.0.1", "192.0.2.1") + through("10.0.0.2", "192.0.2.2") + through("2001:db8::5", "192.0.2.3")
    assert log(text, "client").values == ["10.0.0.1", "10.0.0.2", "2001:db8::5"]
    assert log(text, "client", trust_proxy="10.0.0.1,2001:db8::/125").values == ["192.0.2.1", "10.0.0.2", "192.0.2.3"]


def test_the_option_has_one_spelling_and_refuses_what_is_no_range():
    spellings = ("10.1.2.3/8, ::1", ["::1/128", "10.0.0.0/8"])
    assert {parse(Reading, {"trust_proxy": each}).trust_proxy for each in spellings} == {"10.0.0.0/8,::1/128"}
    for wrong in ("", "proxy.example", "10.0.0.0/33"):
        with pytest.raises(UsageError, match=r"--trust-proxy.*private"):
            parse(Reading, {"trust_proxy": wrong})


def noted(text, columns="client", **options):
    return " ".join(notes(log(text, columns, **options).audit.files[0].shape.tallies))


def test_a_note_names_the_option_when_most_clients_are_private_and_forward():
    proxied, direct = through("10.0.0.1", "192.0.2.1"), through("192.0.2.1", "198.51.100.66")
    assert "give --trust-proxy" in noted(direct * 100 + proxied * 200)
    assert "give --trust-proxy" in noted(hit("192.0.2.1, 10.0.0.1"))
    assert not noted(direct * 200 + proxied * 100)
    assert not noted(through("10.0.0.1", "-"))
    assert not noted(proxied, "path")
    assert not noted(proxied, trust_proxy="private")


def test_a_note_says_when_the_option_had_nothing_to_work_on():
    assert "no X-Forwarded-For" in noted(hit("10.0.0.1"), trust_proxy="private")


def test_a_bot_is_what_the_list_says():
    crawlers = [agent for each in crawleruseragents.CRAWLER_USER_AGENTS_DATA[::40] for agent in each["instances"][:1]]
    agents = [agent for agent in crawlers if '"' not in agent and "CloudFront" not in agent]
    agents += ["curl/8.5.0", "Amazon CloudFront", BROWSER, "a curl", "-", ""]
    text = "".join(hit(tail=f' "-" "{agent}"') for agent in agents) * 2 + hit(tail="")
    expected = ["true"] * (len(agents) - 5) + ["false"] * 5
    assert len(agents) > 30
    assert log(text, "bot", block=5000).values == [*expected, *expected, "false"]
