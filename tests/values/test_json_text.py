import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from uniques.values.json_text import json_texts

TEXTS = ["a", "", None, '5" \\ 葱\n\x01', "[,]"]


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    "values",
    [
        TEXTS,
        [1, None, -(2**63)],
        [True, None],
        [0.1, 1e30, None],
        [date(2025, 3, 1), None],
        [Decimal("1.50"), None],
        [["x"], TEXTS, None, []],
        [{"k": 1, 'a"': ["x"]}, None, {"k": None, 'a"': None}],
        [[{"k": [1.5]}], [None, {"k": []}]],
    ],
)
def test_it_is_what_python_writes(values, start):
    right = [json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str) for value in values[start:]]
    assert json_texts(pa.array(values)[start:]).fill_null("null").to_pylist() == right


def test_a_map_is_an_object_at_any_depth():
    maps = pa.array([[[(0, "x")]], [[(1, "a"), (2, None)], None, []]], pa.list_(pa.map_(pa.int32(), pa.string())))
    assert json_texts(maps[1:]).to_pylist() == ['[{"1":"a","2":null},null,{}]']


def test_bytes_are_spelt_as_ids_are():
    assert list(map(json.loads, json_texts(pa.array([b"abc", b"\0\xff"])).to_pylist())) == ["abc", "\\x00ff"]
