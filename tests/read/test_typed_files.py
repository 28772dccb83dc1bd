"""Folders of typed files whose columns differ, and times that Spark cannot hold."""

from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from read.tables import parquet
from support import rows
from uniques.errors import DataError, UsageError
from uniques.read.files import source


@pytest.fixture
def grown(tmp_path):
    """The files with all columns are neither the first nor the last."""
    parquet(tmp_path / "in/1.parquet", u=["a", "b"], user=[{"id": 1}, None])
    parquet(tmp_path / "in/2.parquet", n=[9, 10], user=[{"age": 7, "id": 2}] * 2, u=["b", "c"])
    parquet(tmp_path / "in/3.parquet", u=["d"])
    return tmp_path / "in"


@pytest.mark.parametrize("sampled", [1, 16])
def test_older_files_may_lack_a_column(sampled, grown, spark, monkeypatch):
    monkeypatch.setattr(source, "_SAMPLED_FILES", sampled)
    found = uniques.run("count", grown, id="u", by="user.age", where="n IS NULL OR n > 9", spark=spark)
    assert rows(found) == [(None, 3, 3), ("7", 1, 1)]


def test_dedup_gives_older_rows_the_later_columns(grown, spark):
    assert rows(uniques.run("dedup", grown, key="u", spark=spark)) == [
        (None, (None, 1), "a"),
        (None, None, "b"),
        (10, (7, 2), "c"),
        (None, None, "d"),
    ]


def test_a_mistyped_or_renamed_column_is_refused(grown, spark):
    with pytest.raises(UsageError, match="no column 'uid'"):
        uniques.run("count", grown, id="uid", spark=spark)
    parquet(grown / "0.parquet", u=["e"], number=[1])
    with pytest.raises(UsageError, match=r"0\.parquet: no column 'n'"):
        uniques.run("count", grown, id="n", spark=spark)
    with pytest.raises(DataError, match=r"0\.parquet: its format or columns differ"):
        uniques.run("dedup", grown, key="u", spark=spark)


def test_dedup_loses_no_nanosecond(spark, tmp_path):
    def times(*ticks):
        return pa.array(ticks, pa.timestamp("ns"))

    parquet(tmp_path / "in/1.parquet", fine=times(0), plain=times(1000))
    parquet(tmp_path / "in/2.parquet", fine=times(1, 1, -1, None), plain=times(2000, 3000, 4000, None))
    uniques.run("dedup", tmp_path / "in", key="fine", output=tmp_path / "out", spark=spark)
    assert pq.read_table(tmp_path / "out").to_pydict() == {
        "fine": ["1970-01-01 00:00:00", "1970-01-01 00:00:00.000000001", "1969-12-31 23:59:59.999999999", None],
        "plain": [*(datetime(1970, 1, 1, microsecond=n) for n in (1, 2, 4)), None],
    }
