"""pandas, Polars and Arrow frames as inputs."""

from datetime import date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import uniques
from support import rows, totals
from uniques.read import memory

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_whole_numbers_with_a_gap(spark, make):
    result = uniques.run("distinct", make({"u": [1, 1, None, 2, 3]}), spark=spark, id="u", against=make({"u": ["3"]}))
    assert rows(result) == [("1",), ("2",)]
    assert result.ledger["skipped"]["missing_id"] == 1


def test_what_only_pandas_can_hold(spark):
    frame = pd.DataFrame(
        {
            "mixed": [7, "7", 7.0, 10**20, float("nan")],
            5: pd.period_range("2025-03", periods=1, freq="M").repeat(5),
            "kind": pd.Categorical(["北京"] * 5),
            "unused": [object(), {}, date(2025, 3, 1), datetime(2025, 3, 1, 9), pd.NaT],
        },
        pd.Index(["a"] * 5, name="shop"),
    )
    result = uniques.run("distinct", frame, spark=spark, id="shop,5,kind,mixed", where="mixed IS NOT NULL")
    assert rows(result) == [("a", "2025-03", "北京", "100000000000000000000"), ("a", "2025-03", "北京", "7")]


def test_rows_keep_their_order_across_tasks(spark, monkeypatch):
    monkeypatch.setattr(memory, "BATCH_ROWS", 3)
    frame = pl.DataFrame({"k": pl.Series([str(n % 4) for n in range(20)], dtype=pl.Categorical), "n": range(20)})
    result = uniques.run("dedup", frame, spark=spark, key="k", keep="last", partitions=3)
    assert rows(result) == [("0", 16), ("1", 17), ("2", 18), ("3", 19)]
    assert totals(result.ledger) == {"kept": 4, "duplicate": 16}


def test_a_store_loads_a_frame_once_its_zone_is_named(spark, tmp_path):
    frame = pd.DataFrame({"u": [1], "t": [pd.Timestamp("2025-03-02 01:00", tz="Asia/Shanghai")]})
    with pytest.raises(uniques.UsageError, match="tz='Asia/Shanghai'"):
        uniques.run("count", frame, spark=spark, id="u", time="t", every="day")
    loaded = uniques.Store(tmp_path / "s", spark).load(frame, id="u", time="t", tz="Asia/Shanghai", replace_days=True)
    assert rows(loaded) == [("2025-03-02", 0, 1)]


@pytest.mark.parametrize(
    "given", [pd.Series([1]), pl.LazyFrame({"u": [1]}), pd.DataFrame([[1, 2]], columns=["u", "u"])]
)
def test_other_things_are_refused_by_name(given):
    with pytest.raises(uniques.UsageError, match=r"not a (Series|LazyFrame)|several columns are named 'u'"):
        uniques.run("count", given, id="u")
