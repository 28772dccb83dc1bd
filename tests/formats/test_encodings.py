import pytest

from formats.harness import read, refusal
from packing.packers import COMPRESSORS
from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.options import parse

# In GBK, the second bytes of the last two are those of | and \.
TEXT, CITIES = "id|city\r\n1|北京\r\n2|河南\r\n3|億\r\n4|乗\r\n", ["北京", "河南", "億", "乗"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "gb18030", "utf-16", "utf-16-be", "utf-32"])
def test_encoding_reads_anything_else(encoding):
    data = TEXT.encode(encoding)
    for content in (data, COMPRESSORS["gzip"](data)):
        assert read(content, "city", encoding=encoding, tasks=3).values == CITIES


def test_a_character_may_lie_across_two_blocks():
    assert read(("id\n" + "葱" * 600_000).encode("gbk"), "id", encoding="gbk").values == ["葱" * 600_000]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", "id,city\n1,x\n2,北京\n", "a.csv:3: "),
        ("a.jsonl", '{"id":1,"city":"x"}\n{"id":2,"city":"北京"}', "a.jsonl:2: "),
        ("a.xml", '<c>\n<row id="1" city="x"/>\n<row id="2" city="北京&amp;"/></c>', "a.xml:3: "),
        ("a.xml", '<c><row id="1"/>\n<row id="2"><city>北京</city></row></c>', "a.xml:2: "),
    ],
)
def test_bytes_that_do_not_decode_fail_the_run_only_in_a_field_that_is_used(name, text, place):
    message = refusal(text.encode("gbk"), "city", name)
    assert message.startswith(place) and "--encoding" in message
    assert read(text.encode("gbk"), "id", name).values == ["1", "2"]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("编号,城市\n1,x\n".encode("gbk"), {}),
        ("城市\nx\n".encode("utf-16"), {}),
        ("id,城市\n1,x\n".encode("utf-16-le"), {}),
        ("城市\nxy\n".encode(), {"encoding": "utf-16"}),
        ("城市\n".encode("gbk") + b"\xff\n", {"encoding": "gbk"}),
        ("城市\nxy".encode("utf-16")[:-1], {"encoding": "utf-16"}),
    ],
)
def test_there_is_no_guessing(data, options):
    assert "--encoding" in refusal(data, "城市", **options)


def test_max_rejects_covers_undecodable_records():
    found = read(b"id\na\n\xff\n", "id", max_rejects="1")
    assert (found.values, found.rejects) == (["a"], [("a.csv", 3, "bad_encoding", "\\xff")])


@pytest.mark.parametrize("name", ["utf-9", "hex", "zlib"])
def test_an_unknown_encoding_is_wrong_usage(name):
    with pytest.raises(UsageError, match="--encoding"):
        parse(Reading, {"encoding": name})
