"""`-o table:db.name`."""

import pyarrow as pa
import pytest

import uniques

pytestmark = pytest.mark.jvm_only


@pytest.fixture
def daily(spark, tmp_path):
    def daily(visits, output="table:bi.uv", **options):
        frame = pa.table({"u": pa.array(visits.values(), pa.int64()), "t": pa.array(list(visits), pa.string())})
        uniques.run("count", frame, spark=spark, id="u", time="t", every="day", output=output, **options)
        return sorted(map(tuple, spark.table("bi.uv").collect()))

    spark.sql(f"CREATE DATABASE bi LOCATION '{tmp_path}/bi'")
    yield daily
    spark.sql("DROP DATABASE bi CASCADE")


def test_a_table_is_made_and_then_replaced_only_as_asked(spark, daily):
    assert daily({"2025-03-01": 1, "2025-03-02": 1}) == [("2025-03-01", 1, 1), ("2025-03-02", 1, 1)]
    again = {"2025-03-02 01:00:00": 1, "2025-03-02 02:00:00": 2}
    with pytest.raises(uniques.UsageError, match="--replace-periods"):
        daily(again)
    assert daily(again, replace_periods=True) == [("2025-03-01", 1, 1), ("2025-03-02", 2, 2)]
    with pytest.raises(uniques.DataError, match="no records"):
        daily({}, overwrite=True)
    assert daily(again, overwrite=True) == [("2025-03-02", 2, 2)]
    assert [table.name for table in spark.catalog.listTables("bi") if not table.isTemporary] == ["uv"]

    spark.sql("CREATE VIEW bi.seen AS SELECT * FROM bi.uv")
    with pytest.raises(uniques.UsageError, match="inside the input .*/bi/uv"):
        uniques.run("distinct", "table:bi.seen", spark=spark, id="period", output="table:BI.uv", overwrite=True)
    with pytest.raises(uniques.UsageError, match="no database nowhere"):
        daily(again, "table:nowhere.uv")
    spark.sql("CREATE TABLE bi.uv_uniques_next (n int) USING parquet")
    with pytest.raises(uniques.UniquesError, match="finish with: INSERT OVERWRITE"):
        daily(again, overwrite=True)
