"""Numbers that 12 places or 25 digits do not hold. A run is right, or fails and names a cure that works."""

import random
from decimal import ROUND_HALF_UP, Decimal

import pyarrow as pa
import pytest

import uniques
from support import rows

pytestmark = pytest.mark.slow

CSV = """id,p,q,r,d,least,huge,noisy
1,0.0000001,1000000,0.0000015,1e-15,1e-40,9e24,0.30000000000000004
2,0.0000003,2000000,0.0000015,2e-15,2e-40,9e24,-0.3
"""
TYPED = pa.table({"id": [1, 2], "d": [1e-15, 2e-15], "long": [2**62, 1]})


def counted(spark, source, **options):
    [row] = rows(uniques.run("count", source, id="id", spark=spark, **options))
    return row


def measured(spark, source, *sqls, **options):
    return counted(spark, source, measure={f"m{n}": sql for n, sql in enumerate(sqls)}, **options)[2:]


def test_a_condition_sees_what_12_places_cannot_hold(spark, write):
    where = "p * p < 1e-13 AND p * p * q * q < 0.5 AND r * r * 1000000000000 > 2.2 AND huge * huge > 1 AND square > 0"
    assert counted(spark, write("a.csv", CSV), where=where, column="square=p * p") == (2, 2)


def test_a_measure_does_not_magnify_what_was_rounded_off(spark, write):
    answers = {
        "sum(p * p * q * q)": "0.37",
        "sum(square * q * q)": "0.37",
        "sum(CAST(d AS DOUBLE)) * 1e15": "3",
        "sum(r * r) * 1000000000000": "4.5",
        "sum(p) / sum(d)": "133333333.333333",
        "(1 / 3 + count(*)) * 100000000": "233333333.333333",
        "min(least) * 1e40": "1",
        "sum(noisy)": "0",
    }
    found = measured(spark, write("a.csv", CSV), *answers, column="square=p * p")
    assert dict(zip(answers, found, strict=True)) == {sql: Decimal(value) for sql, value in answers.items()}
    assert measured(spark, TYPED, "max(d) * 1e15", "avg(d) * 1e15") == (2, Decimal("1.5"))


@pytest.mark.parametrize("is_typed", [False, True])
def test_a_sum_is_rounded_once(spark, write, is_typed):
    chance = random.Random(1)
    texts = [f"{chance.random() * 10 ** -chance.randint(3, 14):.9e}" for _ in range(40)] * 500
    table = pa.table({"id": [1] * len(texts), "x": [*map(float, texts)]})
    source = table if is_typed else write("a.csv", "id,x\n" + "".join(f"1,{text}\n" for text in texts))
    assert measured(spark, source, "sum(x)") == (sum(map(Decimal, texts)).quantize(Decimal("1e-12"), ROUND_HALF_UP),)


@pytest.mark.parametrize(
    ("is_typed", "sql", "cause", "cures"),
    [
        (True, "max(d)", "small", {"max(d * 1e15)": 2, "max(round(d, 12))": 0}),
        (False, "sum(least) * 1e40", "small", {"sum(least * 1e40)": 3}),
        (False, "sum(huge)", "large", {"sum(huge / 1e15)": 18 * 10**9}),
        (False, "sum(huge * q)", "large", {"sum(huge / 1e15 * q)": 27 * 10**15}),
        (False, "max(huge) * 100", "large", {"max(huge / 1e15) * 100": 9 * 10**11}),
        (True, "sum(long * 4)", "large", {"sum(long / 1e15 * 4)": Decimal("18446.744074")}),
    ],
)
def test_a_measure_that_does_not_fit_fails(spark, write, tmp_path, is_typed, sql, cause, cures):
    source = TYPED if is_typed else write("a.csv", CSV)
    with pytest.raises(uniques.DataError, match=rf"^--measure m0: a value is too {cause}.*Scale it.*\.$"):
        uniques.run("count", source, id="id", measure=f"m0={sql}", output=tmp_path / "out", spark=spark)
    assert measured(spark, source, *cures) == tuple(cures.values())


def test_a_double_that_is_read_as_text_is_not_left_out_of_a_sum(spark, tmp_path):
    table = pa.table({"id": [1, 2], "x": [1.0, 1e30]})
    with pytest.raises(uniques.DataError, match="--measure s"):
        uniques.run("count", table, id="id", measure="s=sum(x)", null="NA", output=tmp_path / "out", spark=spark)


def test_a_column_that_is_too_small_is_not_0(spark, write, tmp_path):
    path = write("a.csv", CSV)
    with pytest.raises(uniques.DataError, match="--column y: a value is too small"):
        uniques.run("distinct", path, id="y", column="y=p * p", output=tmp_path / "out", spark=spark)
    assert rows(uniques.run("distinct", path, id="y", column="y=round(p * p, 12)", spark=spark)) == [("0",)]
