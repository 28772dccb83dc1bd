import pytest

import uniques
from support import rows


def test_columns_come_in_input_order_with_exact_figures(spark, write, tmp_path):
    write("in/dt=1/a.csv", "Export\nu;;at;u\nb;x;2025/3/1;1\na;;2025-03-02;1\nb;x;;1\n")
    result = uniques.run("describe", tmp_path / "in", spark=spark)
    assert rows(result) == [
        ("u", 2, 0, "a"),
        ("2", 1, 1, "x"),
        ("at", 2, 1, "2025-03-02"),
        ("u", 1, 0, "1"),
        ("dt", 1, 0, "1"),
    ]
    assert result.notes == [
        f"{tmp_path}/in/dt=1/a.csv: format delimited, separator ';', header in row 2",
        "these read as times: at",
    ]


def test_a_column_that_only_some_files_or_records_have_is_missing_in_the_others(spark, write):
    late = write("b.jsonl", '{"u": "c"}\n' * 500 + '{"u": "d", "user": {"id": 7}, "tags": ["x", "y"]}\n')
    result = uniques.run("describe", write("a.csv", "U,city\na,East\n"), late, spark=spark, partitions=3)
    assert rows(result) == [
        ("U", 3, 0, "a"),
        ("city", 1, 501, "East"),
        ("user.id", 1, 501, "7"),
        ("tags", 1, 501, '["x","y"]'),
    ]


def test_a_frame_with_no_rows_still_has_its_columns(spark):
    assert rows(uniques.run("describe", spark.range(0))) == [("id", 0, 0, None)]


@pytest.mark.parametrize(("width", "partitions"), [(3, 1), (3, 2), (20, 1)])
def test_narrow_and_wide_input_with_a_derived_column(spark, write, width, partitions):
    table = [[str(row % (column + 1)) if row else "" for column in range(width)] for row in range(30)]
    text = "".join(f"k,{','.join(row)}\n" for row in table)
    path = write("a.csv", f"key,{','.join(f'c{n}' for n in range(width))}\n{text}")
    result = uniques.run("describe", path, spark=spark, column="big=upper(key)", partitions=partitions)
    assert rows(result) == [("key", 1, 0, "k"), *((f"c{n}", n + 1, 1, "0") for n in range(width)), ("big", 1, 0, "K")]


def test_a_derived_column_hides_no_late_one(spark, write):
    late = write("a.jsonl", '{"a": 1}\n' * 500 + '{"a": 2, "late": 3}\n')
    assert [row[0] for row in rows(uniques.run("describe", late, column="b=a + 1", spark=spark))] == ["a", "late", "b"]
