import json
from itertools import chain, repeat

import pytest

from formats.harness import read, refusal
from uniques.formats.json.array import open_json_array
from uniques.formats.reading import Reading
from uniques.packing.unpack import Member

ARRAY = '\ufeff[\r\n {"u": 1e3,\n  "x": "] , \\n"},\n {"u": "葱"}, {"u": 0.00000010}\n]\n'
LINES = ['{"u": 1e3,"x": "] , \\n"}', '{"u": "葱"}', '{"u": 0.00000010}']


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "export"])
def test_objects_are_records_with_numbers_as_written(name):
    found = read(ARRAY, "u", name, with_record=True, tasks=3)
    assert found.rows == list(zip(["1e3", "葱", "0.00000010"], LINES, strict=True))


def test_any_chunks_give_the_same_lines():
    data = (ARRAY + "[12345, null]").encode()
    for size in range(1, 12):
        chunks = (data[start : start + size] for start in range(0, len(data), size))
        text = b"".join(open_json_array(Member(None, chunks), Reading(), ["u"])[1])
        assert text.decode().splitlines() == [*LINES, "12345", "null"]


def test_an_array_may_be_empty_or_in_another_encoding():
    assert read("[ ]\n", "u", "a.json").ledger.read == 0
    assert read('[{"u":"葱"}]'.encode("utf-16"), "u", "a.json", encoding="utf-16").values == ["葱"]


def test_an_item_that_is_no_object_is_rejected_by_its_number():
    assert read('[{"u":1},{"u":2},[3]]', "u", "a.json").rejects == [("a.json", 3, "bad_json", "[3]")]


def test_a_cut_or_damaged_array_fails_by_name():
    text = json.dumps([{"u": 1}, {"u": "b"}])
    for damaged in (*(text[:length] for length in range(1, len(text))), text + "x", text.replace("},", "}")):
        assert refusal(damaged, "u", "a.json").startswith("a.json: "), damaged
    assert "nested over 200" in refusal('[{"u":' + "[" * 100_000, "u", "a.json")


def test_objects_may_follow_each_other_on_several_lines():
    text = "".join(json.dumps({"u": n, "x": [{"u": "}\n{"}]}, indent=2) + "\r\n"[: 2 * n] for n in range(3)).rstrip()
    for name in ("a.json", "export"):
        assert read(text, "u", name).values == ["0", "1", "2"]
    for size in (1, 7):
        chunks = (text[start : start + size].encode() for start in range(0, len(text), size))
        assert b"".join(open_json_array(Member(None, chunks), Reading(), ["u"])[1]).count(b"\n") == 3
    assert "cut or damaged at item 3" in refusal(text[:-1], "u", "a.json")
    assert "stands outside" in refusal(text + "7", "u", "a.json")


def test_one_document_is_a_record_unless_it_holds_records():
    assert read('{\n  "u": 1, "tags": ["a"]\n}\n', "u", "a.json").values == ["1"]
    assert "one JSON document" in refusal('{\n  "u": 1, "hits": {"data": [{"u": 2}]}\n}\n', "u", "a.json")


def test_an_endless_array_is_streamed():
    chunks = chain([b"["], repeat(b'{"u":1},' * 4096))
    assert next(open_json_array(Member(None, chunks), Reading(), ["u"])[1]).startswith(b'{"u":1}\n{"u":1}\n')
