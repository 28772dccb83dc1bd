"""`--column` and `--normalize`."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from support import rows, text_of, totals, without_text
from uniques.values.text import clean, clean_sql, normalized


def test_a_computed_value_is_used_as_any_other(spark, write):
    path = write("a.csv", "mail,price\nAnn@X.org,1.50\nann@x.org,1.5\nnobody,2\nbo@ ,3\nbo@y.org,100\ncy@y.org,x\n")
    columns = [
        "mail=lower(mail)",
        "host=substring(mail, instr(mail, '@') + 1 + 99 * int(instr(mail, '@') = 0))",
        "twice=price * 2",
    ]
    result = uniques.run("count", path, spark=spark, column=columns, id="host", by="twice", where="twice < 99")
    assert rows(result) == [("3", 1, 2)]
    assert totals(result.ledger) == {"kept": 2, "header": 1, "missing_id": 2, "filtered": 1, "bad_value": 1}


def test_a_computed_time_that_is_none_is_rejected_by_file_and_line(spark, write, tmp_path):
    path = write("a.csv", "u,note\n" + "a,on 2025/3/1\n" * 30 + "b,on Monday\n" * 2 + "cut\n")
    options = {"column": "t=substr(note, 4)", "id": "u", "time": "t", "every": "day", "partitions": 3}
    result = uniques.run("count", path, spark=spark, rejects=tmp_path / "rejects", **options)
    assert rows(result) == [("2025-03-01", 1, 30)]
    assert totals(result.ledger) == {"kept": 30, "header": 1, "bad_time": 2, "field_count": 1}
    saved = [json.loads(line) for line in text_of(tmp_path / "rejects").splitlines()]
    assert [(each["line"], each["record"]) for each in saved] == [(32, "b,on Monday"), (33, "b,on Monday"), (34, "cut")]
    assert result.ledger.reject_samples == without_text(saved)
    with pytest.raises(uniques.DataError, match=r"(?s)3 of 33 records are rejected.*a\.csv:32: bad_time: 'Monday'"):
        uniques.run("count", path, spark=spark, max_rejects=2, **options)


def test_dedup_by_a_computed_or_normalized_key_leaves_records_unchanged(spark, write):
    path = write("a.csv", "mail,n\nＡnn@X.org,1\nann@x.org,2\nAnn@x.org,3\n")
    assert rows(uniques.run("dedup", path, spark=spark, key="mail", column="mail=upper(mail)")) == [
        ("Ａnn@X.org,1",),
        ("ann@x.org,2",),
    ]
    assert rows(uniques.run("dedup", path, spark=spark, key="mail", normalize="case,width")) == [("Ａnn@X.org,1",)]
    assert rows(uniques.run("dedup", write("b", "B\nb\na\n"), spark=spark, normalize="case")) == [("B",), ("a",)]


def test_normalize_is_for_ids_and_groups_and_not_for_sql(spark, write):
    path = write("a.csv", "u,g\nＡ,X\nA,x\na,X\n")
    assert rows(
        uniques.run(
            "count",
            path,
            spark=spark,
            id="u",
            column="h=concat(g, 'Ｙ')",
            by="h",
            where="g = 'X'",
            normalize="width,case",
        )
    ) == [("xy", 1, 2)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["case"], ["ａb１", "e\u0301", "οδος", None]),
        (["width"], ["AB1", "É", "ΟΔΟΣ", None]),
        (["case", "width"], ["ab1", "é", "οδος", None]),
    ],
)
def test_each_word_of_normalize_works_alone(words, expected):
    assert normalized(pa.array(["ＡB１", "E\u0301", "ΟΔΟΣ", None]), words).to_pylist() == expected


def test_cleaning_in_spark_equals_cleaning_in_arrow(spark):
    texts, nulls = (
        ["a", " a\t", "\u3000\xa0a b\ufeff", "", " ", "\\N", " \\N", "n'a", "${x}", "\x00", None],
        ["n'a ", "${x}"],
    )
    frame = spark.createDataFrame([(text,) for text in texts], "text string")
    found = [row[0] for row in frame.selectExpr(clean_sql("text", nulls)).collect()]
    assert found == clean(pa.array(texts), nulls).to_pylist() == ["a", "a", "a b", *[None] * 6, "\x00", None]


def test_typed_columns_have_the_value_of_their_type_in_sql(spark, tmp_path):
    pq.write_table(
        pa.table(
            {"u": ["a", "b", "c"], "x": [9, 10, 11], "y": [9.5] * 3, "ok": [True, True, False], "tags": [["t"]] * 3}
        ),
        tmp_path / "a.parquet",
    )
    result = uniques.run(
        "distinct", tmp_path / "a.parquet", spark=spark, id="u", where="x > y AND ok AND array_contains(tags, 't')"
    )
    assert rows(result) == [("b",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "lower(u)"}, "NAME=SQL"),
        ({"column": "x=lower("}, "--column x"),
        ({"normalize": "accents"}, "case, width"),
        ({"column": "u=lower(v)"}, "no column 'v'.*describe"),
    ],
)
def test_a_wrong_definition_is_named(spark, write, options, message):
    with pytest.raises(uniques.UsageError, match=message):
        uniques.run("count", write("a.csv", "u\na\n"), spark=spark, id="u", **options)


def test_text_is_a_condition_and_a_sessions_own_function_may_be_called(spark, write):
    spark.udf.register("backwards_too", lambda text: text == text[::-1], "boolean")
    path = write("a.csv", "u,paid\naba,true\nab,TRUE\naa,false\nbb,maybe\n")
    result = uniques.run("distinct", path, spark=spark, id="u", where="paid", column="u=if(backwards_too(u), u, 'no')")
    assert (rows(result), result.ledger.rejected) == ([("aba",), ("no",)], {"bad_value": 1})


def test_a_json_list_is_a_list_in_sql_whatever_its_length(spark, write):
    path = write("a.jsonl", '{"u": 1, "tags": ["x"]}\n{"u": 2, "tags": ["y", "x"]}\n{"u": 3, "tags": []}\n{"u": [4]}\n')
    assert rows(uniques.run("distinct", path, spark=spark, id="u", where="array_contains(tags, 'x')")) == [
        ("1",),
        ("2",),
    ]
