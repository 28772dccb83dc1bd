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
    with pytest.raises(uniques.UsageError, match=r"inside the input .*/bi/uv"):
        uniques.run("distinct", "table:bi.seen", spark=spark, id="period", output="table:BI.uv", overwrite=True)
    with pytest.raises(uniques.UsageError, match="no database nowhere"):
        daily(again, "table:nowhere.uv")
    spark.sql("CREATE TABLE bi.uv_uniques_next (n int) USING parquet")
    with pytest.raises(uniques.UniquesError, match="finish with: INSERT OVERWRITE"):
        daily(again, overwrite=True)


def test_a_users_own_table_gets_the_right_values_or_none(spark, daily):
    spark.sql(
        "CREATE TABLE bi.own (last timestamp, s decimal(6,2), g varchar(2), uniques int, records int, period date) "
        "USING parquet PARTITIONED BY (period)"
    )

    def run(time="2025-03-01T12:00:00Z", amount="19.99", group="x", **options):
        frame = pa.table({"u": ["a"], "g": [group], "t": [time], "amount": [amount]})
        asked = {"id": "u", "by": "g", "time": "t", "every": "day", "measure": ["s=sum(amount)", "last=max(t)"]}
        uniques.run("count", frame, spark=spark, output="table:bi.own", replace_periods=True, **asked, **options)

    run(amount="1", tz="Asia/Shanghai")
    run("2025-03-02 08:00:00", "5", tz="Asia/Shanghai")
    run(tz="Asia/Shanghai")
    with pytest.raises(uniques.DataError, match=r"'last' is timestamp.*--tz"):
        run()
    with pytest.raises(uniques.DataError, match=r"'s' is decimal\(6,2\), and cannot hold '19\.999'"):
        run(amount="19.999", tz="UTC")
    with pytest.raises(uniques.DataError, match=r"'g' is varchar\(2\)"):
        run(group="xyz", tz="UTC")
    held = spark.sql("SELECT string(period), string(s), unix_seconds(last) FROM bi.own ORDER BY period").collect()
    assert list(map(tuple, held)) == [("2025-03-01", "19.99", 1740830400), ("2025-03-02", "5.00", 1740873600)]
    assert not spark.catalog.tableExists("bi.own_uniques_next")
