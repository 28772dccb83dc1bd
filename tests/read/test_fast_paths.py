"""The shortcuts inside a task give what the plain way gives."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uniques.formats.delimited.quotes import Dialect
from uniques.formats.delimited.rows import Rows
from uniques.read import reduce
from uniques.read.files.splits import task_count
from uniques.values.arrays import places
from uniques.values.numbers import all_digits, integers
from uniques.values.rules import WEIGHT

CELL = st.sampled_from(["", "a", "bcdefghij" * 9])
TABLE = st.lists(st.lists(CELL, min_size=1, max_size=90), min_size=1, max_size=8)


@given(TABLE, st.lists(st.integers(0, 91), min_size=1, max_size=3), st.booleans())
def test_cells_of_narrow_wide_and_ragged_rows(table, indexes, regular):
    cells = [(row * 90)[: len(table[0])] for row in table] if regular else table
    text = "".join("\t".join(row) + "\n" for row in cells).encode() + b"x\ty"
    rows = Rows(text, Dialect("\t", "none"), last=False, wanted=indexes)
    assert rows.widths.tolist() == [len(row) for row in cells]
    for index, column in zip(indexes, rows.columns(indexes), strict=True):
        assert column.to_pylist() == ["".join(row[index : index + 1]).encode() for row in cells]


@given(st.sets(st.integers(0, 200)), st.integers(0, 201))
def test_places_of_near_and_far_marks(marked, size):
    marks = np.array([place in marked for place in range(size)], bool)
    assert places(marks).tolist() == sorted(place for place in marked if place < size)


@given(
    st.lists(st.sampled_from(['"', '"', '""', ",", ",", "\n", "\r", " ", "a", "\\", "=", "`", "a" * 60]), max_size=30),
    st.sampled_from(["double", "backslash", "none"]),
)
def test_whole_columns_have_the_values_of_single_cells(pieces, style):
    rows = Rows("".join(pieces).encode() + b"\n", Dialect(",", style), last=False)
    by_row = [[cell.encode() for cell in (*rows.cells(row), "", "")][:3] for row in range(len(rows))]
    assert [list(row) for row in zip(*(each.to_pylist() for each in rows.columns([0, 1, 2])), strict=True)] == by_row


@given(st.lists(st.none() | st.text("0123456789", min_size=1, max_size=21) | st.text("-+/:7", min_size=1, max_size=3)))
def test_integers_and_digits(texts):
    def integer(text):
        return int(text) if text and re.fullmatch(r"[-+]?\d+", text) and int(text) < 2**63 else None

    column = pa.array(["x", *texts], pa.string())[1:]
    assert integers(column).to_pylist() == list(map(integer, texts))
    assert all_digits(column).to_pylist() == [text is None or text.isdigit() for text in texts]


@pytest.mark.parametrize("distinct", [3, 2000, 10**9])
def test_folding_keeps_every_rows_weight(monkeypatch, distinct):
    monkeypatch.setattr(reduce, "_TRIED_ROWS", 50)
    monkeypatch.setattr(reduce, "_BATCH_BYTES", 20_000)
    monkeypatch.setattr(reduce, "_MAX_BYTES", 300_000)
    numbers = np.random.default_rng(1).integers(distinct, size=20_000).tolist()
    keys = [("x" * (n % 20) + str(n) if n % 7 else None, n if n % 3 else None) for n in numbers]
    table = pa.table({"a": [a for a, _ in keys], "b": [b for _, b in keys], WEIGHT: [1] * len(keys)})
    reducer = reduce.Reducer(folds=True)

    blocks = (pa.Table.from_pylist(block.to_pylist(), table.schema) for block in table.to_batches(400))
    folded = [*(rows for block in blocks for rows in reducer.add(block)), *reducer.drain()]

    weights = Counter()
    for row in pa.concat_tables(folded).to_pylist():
        weights[row["a"], row["b"]] += row[WEIGHT]
    assert weights == Counter(keys)
    assert (sum(map(len, folded)) < 0.6 * len(keys)) == (distinct < len(keys))


def test_small_files_get_no_more_tasks_than_their_bytes_call_for():
    assert task_count([500_000] * 5000, slots=2) == task_count([2_500_000_000], slots=2) == 2
    assert task_count([10] * 100_000, slots=2) > 2
