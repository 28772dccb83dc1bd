"""Tables on Sail, and what a session without a connector says. tests/cluster/test_tables.py has the real jars."""

from contextlib import closing

import pytest

from engines.tables import CATALOG_CASES, VIEW, check, delta_cases, iceberg_cases
from uniques.engines.options import EngineOptions
from uniques.engines.spark import connectors
from uniques.engines.spark.connectors import connector_settings, open_table
from uniques.engines.start import open_engine
from uniques.errors import DataError, UsageError


def test_sail_reads_whole_tables_and_names_damaged_ones(tmp_path):
    for module in ("pysail", "deltalake", "pyiceberg"):
        pytest.importorskip(module)
    check(delta_cases(tmp_path) | iceberg_cases(tmp_path) | CATALOG_CASES, "sail", tmp_path, [VIEW])


@pytest.fixture
def engine(spark):
    with closing(open_engine(EngineOptions(), spark, None)) as engine:
        yield engine


def test_a_missing_connector_is_named_with_its_cure(engine, write, tmp_path):
    with pytest.raises(UsageError, match=r"pip install '\.\[delta\]'.*--conf spark.jars.packages=io.delta:delta-spark"):
        open_table(engine, "delta", str(tmp_path))
    write("metadata/v1.metadata.json", "{}")
    with pytest.raises(UsageError, match=r"Iceberg table.*(iceberg-spark-runtime|--engine sail)"):
        open_table(engine, "iceberg", str(tmp_path))


@pytest.mark.parametrize("versions", ["00000-a 00001-a 00001-b", "00000-a 00001-a 00007-b", "v1 00002-a", ""])
def test_iceberg_metadata_that_leaves_a_doubt_is_refused(versions, engine, write, tmp_path):
    for name in ("version-hint.text", *(f"{version}.metadata.json" for version in versions.split())):
        write(f"metadata/{name}", "1")
    with pytest.raises(DataError, match="which of its metadata files is current" if versions else "damaged"):
        open_table(engine, "iceberg", str(tmp_path))


@pytest.mark.parametrize(
    ("spark_version", "delta", "packages"),
    [
        ("3.5.6", "3.3.2", "io.delta:delta-spark_2.12:3.3.2,org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0"),
        ("4.2.1", "4.4.1", "io.delta:delta-spark_4.2_2.13:4.4.1"),
    ],
)
def test_connectors_are_added_to_the_users_own(spark_version, delta, packages, monkeypatch):
    monkeypatch.setattr("pyspark.__version__", spark_version)
    monkeypatch.setattr(connectors, "_installed_delta", lambda: delta)
    users = {"spark.jars.packages": "a:b:1", "spark.sql.extensions": "their.Own"}
    settings = connector_settings(frozenset({"delta", "iceberg"}), users)
    assert settings["spark.jars.packages"] == f"a:b:1,{packages}"
    assert settings["spark.sql.extensions"] == "their.Own,io.delta.sql.DeltaSparkSessionExtension"
    assert connector_settings(frozenset(), users) == {}
