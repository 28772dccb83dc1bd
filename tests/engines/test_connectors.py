"""What a session without a connector says and reads. tests/cluster/test_tables.py has the real jars."""

from contextlib import closing

import pytest

from uniques.engines.options import EngineOptions
from uniques.engines.spark import connectors
from uniques.engines.spark.connectors import connector_settings, open_table
from uniques.engines.start import open_engine
from uniques.errors import DataError, UsageError


@pytest.fixture
def engine(spark):
    with closing(open_engine(EngineOptions(), spark)) as engine:
        yield engine


def test_a_missing_connector_is_named_with_its_cure(engine, tmp_path):
    with pytest.raises(UsageError, match=r"pip install '\.\[delta\]'.*--conf spark.jars.packages=io.delta:delta-spark"):
        open_table(engine, "delta", str(tmp_path), "it is far")
    with pytest.raises(UsageError, match=r"Iceberg table.*it is far.*(iceberg-spark-runtime|pip install 'pyspark==)"):
        open_table(engine, "iceberg", f"{tmp_path}/metadata/v1.metadata.json", "it is far")


def test_a_name_in_the_catalog_is_only_a_name(engine):
    engine.spark.sql("CREATE OR REPLACE TEMPORARY VIEW `select-1` AS SELECT 'a' AS u")
    assert open_table(engine, "catalog", "select-1", "").first().u == "a"
    for name in ("nowhere.visits", "range(3)", "x` UNION SELECT 1 --", "text.plan"):
        with pytest.raises(DataError, match="no such table or view"):
            open_table(engine, "catalog", name, "")


@pytest.mark.parametrize(
    ("spark_version", "packages"),
    [
        ("3.5.6", "io.delta:delta-spark_2.12:3.3.2,org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0"),
        ("4.2.1", "io.delta:delta-spark_4.2_2.13:4.4.1"),
    ],
)
def test_connectors_go_by_sparks_release_and_are_added_to_the_users_own(spark_version, packages, monkeypatch):
    monkeypatch.setattr("pyspark.__version__", spark_version)
    users = {"spark.jars.packages": "a:b:1", "spark.sql.extensions": "their.Own"}
    settings = connector_settings(frozenset({"delta", "iceberg"}), users)
    assert settings["spark.jars.packages"] == f"a:b:1,{packages}"
    assert settings["spark.sql.extensions"] == "their.Own,io.delta.sql.DeltaSparkSessionExtension"
    assert connector_settings(frozenset(), users) == {}


@pytest.mark.parametrize("has_extra", [True, False])
def test_the_extra_asks_for_delta_in_the_catalog(has_extra, monkeypatch):
    monkeypatch.setattr("pyspark.__version__", "4.2.1")
    monkeypatch.setattr(connectors, "_has_delta_extra", lambda: has_extra)
    packages = connector_settings(frozenset({"catalog"}), {}).get("spark.jars.packages")
    assert packages == ("io.delta:delta-spark_4.2_2.13:4.4.1" if has_extra else None)
