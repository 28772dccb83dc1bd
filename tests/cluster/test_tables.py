"""Tables through the real Delta and Iceberg jars and Hive's embedded metastore, with no settings given.

Spark fetches the jars from Maven, as it does for a user. Sail then reads the tables that they wrote.
"""

import os
from pathlib import Path

import pyspark

from cluster.components.downloads import other_pyspark
from engines.tables import CATALOG_CASES, VIEW, check, delta_cases, iceberg_cases

# The newest that Iceberg has a connector for.
ICEBERGS_SPARK = "4.1"
ROWS = "SELECT * FROM VALUES ('a', 1), ('b', 2), ('c', 3), ('d', 4), ('e', 5), ('f', 6)"
LEFT = ["renamed", "a", "c", "d", "e", "f"]


def changed(table):
    return [
        f"INSERT INTO {table} {ROWS}",
        f"DELETE FROM {table} WHERE n = 2",
        f"ALTER TABLE {table} RENAME COLUMN u TO renamed",
    ]


def test_delta_and_hive(tmp_path):
    vectors = "'delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name'"
    statements = [
        "SET spark.databricks.delta.snapshotPartitions = 1",
        "SET spark.sql.shuffle.partitions = 1",
        "SET spark.sql.files.ignoreMissingFiles = true",
        "SET spark.sql.files.ignoreCorruptFiles = true",
        VIEW,
        "CREATE DATABASE shop",
        f"CREATE TABLE shop.dv (u string, n int) USING delta LOCATION '{tmp_path}/dv' TBLPROPERTIES ({vectors})",
        *changed("shop.dv"),
        "CREATE TABLE shop.visits (u string) PARTITIONED BY (n int) STORED AS TEXTFILE",
        "INSERT INTO shop.visits PARTITION (n = 1) VALUES ('a'), ('b')",
        "CREATE VIEW shop.late AS SELECT u FROM shop.visits WHERE u > 'a'",
        "CREATE TABLE shop.acid (u string) CLUSTERED BY (u) INTO 2 BUCKETS STORED AS ORC "
        "TBLPROPERTIES ('transactional' = 'true')",
        "CREATE TABLE shop.headed (u string) STORED AS TEXTFILE TBLPROPERTIES ('skip.header.line.count' = '1')",
    ]
    with_vectors = {("delta", f"{tmp_path}/dv"): LEFT}
    cases = {
        ("catalog", "shop.dv"): LEFT,
        ("catalog", "shop.visits"): ["u", "a", "b"],
        ("catalog", "shop.late"): ["u", "b"],
        ("catalog", "shop.acid"): "Hive ACID",
        ("catalog", "shop.headed"): "header",
    }
    folder = tmp_path / "working"
    folder.mkdir()
    check(cases | with_vectors | delta_cases(tmp_path) | CATALOG_CASES, "spark", folder, statements)
    assert sorted(os.listdir(folder)) == ["found", "plan"]
    assert list(tmp_path.glob("dv/**/deletion_vector*"))
    check(with_vectors, "sail", folder)


def test_iceberg(tmp_path):
    statements = [
        "SET spark.sql.catalog.ice = org.apache.iceberg.spark.SparkCatalog",
        "SET spark.sql.catalog.ice.type = hadoop",
        f"SET spark.sql.catalog.ice.warehouse = {tmp_path}",
    ]
    for version in (2, 3):
        marks_deletes = f"'write.delete.mode' = 'merge-on-read', 'format-version' = '{version}'"
        statements += [
            f"CREATE TABLE ice.db.v{version} (u string, n int) USING iceberg TBLPROPERTIES ({marks_deletes})"
        ]
        statements += changed(f"ice.db.v{version}")
    cases = {("iceberg", f"{tmp_path}/db/v{version}"): LEFT for version in (2, 3)}
    env = {}
    if pyspark.__version__[:3] > ICEBERGS_SPARK:
        older = other_pyspark(ICEBERGS_SPARK)
        paths = os.pathsep.join(map(str, (older, Path(__file__).parents[2] / "app")))
        env = {"PYTHONPATH": paths, "SPARK_HOME": str(older / "pyspark")}
    check(cases | iceberg_cases(tmp_path), "spark", tmp_path, statements, env)
    assert {path.suffix for path in tmp_path.glob("db/v?/data/[!.]*-deletes.*")} == {".parquet", ".puffin"}
    check(cases, "sail", tmp_path)
