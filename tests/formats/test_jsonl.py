import json

import pytest

from formats.harness import read, refusal
from uniques.formats.json.lines import JsonlParser


def jsonl(*lines, columns="id", **options):
    return read("\n".join(lines), columns, "a.jsonl", **{"max_rejects": "100%", **options})


def test_values_are_text_as_written():
    values = ["7", '"7"', '"007"', "7.50", "90000000000000000001", "true", '"\\u8471"', "null", "NaN"]
    found = jsonl(*(f'{{"id": {value}}}' for value in values), "{}")
    assert found.values == ["7", "7", "007", "7.50", "90000000000000000001", "true", "葱", None, None, None]


def test_a_date_stays_text():
    assert jsonl('{"id":"2014-10-03"}', '{"id":"2014-10-04"}').values == ["2014-10-03", "2014-10-04"]


def test_a_dotted_name_reaches_into_objects_in_any_case():
    lines = ('{"User":{"ID":1}}', '{"User":{" ID":2}}', '{"User.ID":3}', '{"User":null}', '{"User":"x"}')
    assert jsonl(*lines, columns="user.id").values == ["1", "2", "3", None, None]


def test_keys_that_stand_side_by_side_are_two_columns():
    lines = ('{"Id":1}', '{"Id":2,"id":3}', '{"id":null,"Id":4}')
    assert jsonl(*lines, columns="id,Id").rows == [(None, "1"), ("3", "2"), (None, "4")]
    assert "Name one as it is spelt" in refusal("\n".join(lines), "ID", "a.jsonl")


@pytest.mark.parametrize("tasks", [1, 4])
@pytest.mark.parametrize("keys", [("id", "Id"), ("Id", "id"), ("ID", "Id")])
@pytest.mark.parametrize("above", [0, 3000])
def test_two_spellings_in_different_records_are_never_mixed(tasks, keys, above):
    one, other = (f'{{"{key}":"a"}}\n' * 3000 for key in keys)
    assert "'Id'" in refusal('{"other":1}\n' * above + one + other, "id", "a.jsonl", tasks=tasks)
    assert read('{"other":1}\n' * above + other, "id", "a.jsonl", tasks=tasks).values == [None] * above + ["a"] * 3000


def test_a_list_of_one_value_is_that_value():
    lines = [f'{{"h":{{"Agent":{value}}}}}' for value in ('["a"]', '["b"]', "[]", '["c","d"]', "[null]")]
    for more, wanted in (([], []), (['{"h":{"Agent":"e"}}', '{"h":{"Agent":[7]}}'], ["e", "7"])):
        found = jsonl(*lines, *more, columns="h.agent")
        assert (found.values, found.counts["bad_value"]) == (["a", "b", None, None, *wanted], 1)


def test_what_is_not_one_object_is_rejected():
    found = jsonl('{"id":1}', "[1]", '{"id":2}{"id":3}', '{"id":[4,5]}', '{"id":5,"x":Inf}', '{"id":')
    assert (found.values, found.counts) == (["1"], {"kept": 1, "bad_json": 4, "bad_value": 1})


@pytest.mark.parametrize("token", ["null-", "[n/ullx]", "nul", "-NaN", "  nulll", "[1, -Inf]", "tru"])
def test_a_damaged_token_is_rejected_whichever_lines_share_its_block(token):
    lines = ('{"id":1}', f'{{"id":2,"z":{token}}}')
    assert jsonl(*lines).counts == jsonl(*lines, '{"id":').counts | {"bad_json": 1} == {"kept": 1, "bad_json": 1}


def test_a_fault_in_an_unused_value_costs_nothing():
    data = b'{"id":"a","t":"\xff"}\n{"id":"b","t":"\\x22"}\n{"id":"c","t":"\x1b\\ud800"}\n{"id":"\\x22"}\n'
    found = read(data, "id", "a.jsonl")
    assert (found.values, found.counts) == (["a", "b", "c"], {"kept": 3, "bad_value": 1})


def test_a_key_that_no_record_has_is_an_error():
    assert "The columns are: user.id, t." in refusal('{"user":{"id":1},"t":2}', "uid", "a.jsonl")


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_usual_lines_need_no_python_whatever_their_values(monkeypatch, ensure_ascii):
    rows = [
        {"id": [n, f"u{n}", n + 0.5, True, None][n % 5], "价": "北京, no, I", "p": {"q": n / 4}} for n in range(3000)
    ]
    rows[7::7] = [{"other_id": None}] * len(rows[7::7])
    lines = [json.dumps(row, ensure_ascii=ensure_ascii) + "\r" for row in rows]
    lines[2000] = '{"id": 1,}'
    slow, read_line = [], JsonlParser._read_line
    monkeypatch.setattr(JsonlParser, "_read_line", lambda self, line: slow.append(line) or read_line(self, line))
    found = jsonl(*lines, columns="id,价,p.q", block=20_000)
    right = [(row.get("id"), row.get("价"), row.get("p", {}).get("q")) for row in rows[:2000] + rows[2001:]]
    assert found.rows == [tuple(v if v is None or isinstance(v, str) else json.dumps(v) for v in row) for row in right]
    assert len(slow) < 200


@pytest.mark.parametrize("value", ["-0", "-0.0", "1.50", "1E+3", "01", "1.", "1.5.2", "truer", "[2.50]", "- 1"])
def test_a_number_is_read_alike_among_fractions_and_alone(value):
    line = f'{{"id":{value}}}'
    assert jsonl('{"id":0.5}', line).values == ["0.5", *jsonl('{"id":"a"}', line).values[1:]]


def test_nesting_is_limited_to_200():
    def nested(depth):
        return '{"id":1,"text":"' + "[" * 300 + '","x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert jsonl(nested(200)).values == ["1"]
    for text in (nested(201), nested(100_000), "[" * 100_000):
        assert refusal('{"id":0}\n' + text, "id", "a.jsonl").startswith("a.jsonl: its JSON is nested over 200 deep")


def test_a_file_with_no_telling_ending_is_known_by_its_objects():
    assert read('{"id":"a"}\n\n{"id":"b"}\n', "id", "app.log").values == ["a", "b"]


def counting_python(monkeypatch):
    slow, read_line = [], JsonlParser._read_line
    monkeypatch.setattr(JsonlParser, "_read_line", lambda self, line: slow.append(line) or read_line(self, line))
    return slow


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize("width", [0, 2000])
def test_a_survey_finds_late_columns_and_damage(monkeypatch, ensure_ascii, width):
    usual = {"id": 1.5, "价": 'a "b"', "p": {"q": None}, "items": [{"sku": ["a"]}]}
    rows = [usual | {f"wide{n}": n for n in range(width)}, *[usual] * 3000]
    rows[1500], rows[2500] = {"p": {"id": 1}}, {"id": {"q": [[[[1]]]]}, "q": {}}
    lines = [json.dumps(row, ensure_ascii=ensure_ascii) for row in rows]
    lines[2000:2002] = '{"id": 1,}', '{"id": 01}'
    slow = counting_python(monkeypatch)
    found = jsonl(*lines, columns="")
    named = [name for name in found.audit.files[0].shape.columns if not name.startswith("wide")]
    assert named == ["id", "价", "p.q", "items", "p.id", "id.q", "q"]
    assert found.counts == {"kept": 2999, "bad_json": 2}
    assert width or len(slow) < 300


@pytest.mark.parametrize("element", ["a", 7])
def test_usual_lists_need_no_python(monkeypatch, element):
    lists = [[element] * (n % 3 + 1) for n in range(9000)]
    lists[4000:4006] = [], None, [None, element], ['"\n'], [1.50], "alone"
    slow = counting_python(monkeypatch)
    found = jsonl(*(json.dumps({"l": each}) for each in lists), columns="l=json", json_columns=("l",), block=20_000)
    as_text = json.loads(json.dumps(lists), parse_int=str, parse_float=str)
    assert found.values == [json.dumps(v, separators=(",", ":")) if isinstance(v, list) else v for v in as_text]
    assert len(slow) < 3000


@pytest.mark.parametrize(("depth", "lists"), [(5, 3), (6, 3), (5, 4)])
def test_a_survey_is_right_on_both_sides_of_its_depths(depth, lists):
    def line(key):
        return '{"p":' * (depth - 1) + f'{{"{key}":{"[" * lists}1{"]" * lists}}}' + "}" * (depth - 1)

    found = jsonl(*[line("a")] * 500, line("b"), line("a")[:-1], columns="")
    assert found.audit.files[0].shape.columns == ["p." * (depth - 1) + key for key in "ab"]
    assert found.counts == {"kept": 501, "bad_json": 1}
