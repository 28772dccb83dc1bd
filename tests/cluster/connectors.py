"""A program that changes tables with Spark's connectors, and saves the rows that those then read.

It runs apart from the tests, since jars are chosen when a JVM starts. Its argument is "delta", "iceberg" or "hive".
"""

import json
import random
import shutil
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse

import pyarrow as pa

from read.tables import parquet
from uniques.engines.options import EngineOptions
from uniques.engines.spark.connectors import open_table
from uniques.engines.start import open_engine
from uniques.errors import UniquesError

HERE = Path.cwd()
VALUES = {
    "city": ["'北京'", "'a b/c=%41+'", "'x'"],
    "at": ["timestamp'2025-03-01 17:00:00.5Z'", "timestamp'1969-12-31 23:59:58Z'"],
    "clock": ["timestamp_ntz'2025-03-09 02:30:00'"],
    "day": ["date'2025-03-01'", "date'0001-01-01'"],
    "price": ["12345678901234567.01", "12345678901234567.02", "0"],
    "paid": ["true", "false"],
    "raw": ["x'00ff'", "x'61'"],
    "user": ["named_struct('id', 1, 'name', 'a')", "named_struct('id', NULL, 'name', 'b')"],
    "items": ["array(named_struct('sku', 'a', 'day', date'1500-03-01'), NULL)", "array()"],
    "tags": ["map(1, 'a', 2, NULL)"],
}
COLUMNS = (
    "n int, city string, at timestamp, clock timestamp_ntz, day date, price decimal(19, 2), paid boolean, raw binary, "
    "user struct<id: int, name: string>, items array<struct<sku: string, day: date>>, tags map<int, string>"
)


class History:
    """Seeded changes to one table."""

    def __init__(self, spark, kind, name, table):
        self.spark, self.kind, self.name, self.table = spark, kind, name, table
        self.rng, self.count, self.steps = random.Random(name), 0, 0

    def create(self, keys, properties):
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        by = f"PARTITIONED BY ({keys})" if keys else ""
        self.spark.sql(f"CREATE TABLE {self.table} ({COLUMNS}) USING {self.kind} {by} TBLPROPERTIES ({listed})")

    def insert(self, more=""):
        numbers, self.count = range(self.count, self.count + 24), self.count + 24
        rows = (", ".join([str(n), *(self.rng.choice([*each, "NULL"]) for each in VALUES.values())]) for n in numbers)
        listed = ", ".join(f"({row}{more})" for row in rows)
        self.spark.sql(f"INSERT INTO {self.table} SELECT /*+ COALESCE(1) */ * FROM VALUES {listed}")

    def churn(self):
        self.spark.sql(f"DELETE FROM {self.table} WHERE n % 7 = {self.rng.randrange(7)}")
        self.spark.sql(f"UPDATE {self.table} SET paid = NOT paid WHERE n % 5 = {self.rng.randrange(5)}")

    def alter(self, *changes):
        for change in changes:
            self.spark.sql(f"ALTER TABLE {self.table} {change}")

    def save(self, folder):
        """A copy of the table as it is now, and its rows."""
        self.steps += 1
        copy = shutil.copytree(folder, HERE / "saved" / f"{self.name}-{self.steps}")
        rows = self.spark.table(self.table).toArrow()
        with pa.ipc.new_file(f"{copy}.arrow", rows.schema) as file:
            file.write_table(rows)


def delta(spark):
    spark.conf.set("spark.databricks.delta.snapshotPartitions", "1")
    spark.conf.set("spark.databricks.delta.checkpoint.partSize", "3")
    vectors = {"delta.enableDeletionVectors": "true", "delta.checkpointInterval": "3"}
    for name, keys, properties in [
        ("plain", "city, at", {"delta.checkpointInterval": "2"}),
        ("by_name", "day, price", vectors | {"delta.columnMapping.mode": "name", "delta.checkpointPolicy": "v2"}),
        ("by_id", "", vectors | {"delta.columnMapping.mode": "id", "delta.enableTypeWidening": "true"}),
    ]:
        history = History(spark, "delta", name, f"delta.`{HERE / name}`")
        history.create(keys, properties)
        history.insert()
        history.churn()
        history.save(HERE / name)
        if name != "plain":
            history.alter("DROP COLUMN tags", "ADD COLUMN tags map<int, string>", "RENAME COLUMN user.name TO `名 字`")
        if name == "by_id":
            history.alter("ALTER COLUMN n TYPE bigint")
        history.alter("ADD COLUMN later string")
        history.insert(", 'new'")
        history.save(HERE / name)
    clone = History(spark, "delta", "clone", f"delta.`{HERE}/clone`")
    spark.sql(f"CREATE TABLE {clone.table} SHALLOW CLONE {history.table}")
    clone.save(HERE / "clone")


def iceberg(spark):
    settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": str(HERE)}
    for key, value in settings.items():
        spark.conf.set(f"spark.sql.catalog.ice{key}", value)
    on_read = {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "update")}
    for version, file_format, keys, more in [
        (1, "parquet", "city, at", {}),
        (2, "parquet", "", on_read | {"write.parquet.row-group-size-bytes": "1"}),
        (2, "orc", "city", on_read | {"write.delete.granularity": "partition"}),
        (2, "avro", "days(at), paid", on_read),
        (3, "parquet", "day, price", on_read),
    ]:
        name = f"{file_format}{version}"
        history, folder = History(spark, "iceberg", name, f"ice.db.{name}"), HERE / "db" / name
        history.create(keys, {"format-version": version, "write.format.default": file_format, **more})
        history.insert()
        history.churn()
        history.save(folder)
        history.alter("DROP COLUMN tags", "ADD COLUMN tags map<int, string>", "RENAME COLUMN user.name TO `名 字`")
        history.alter("ALTER COLUMN n TYPE bigint", "ADD COLUMN later string")
        history.insert(", 'new'")
        if not keys:
            delete_by_key(spark, folder, [2, 7], city=["北京", None, "x"], paid=[True, None, False])
            history.insert(", 'newer'")
        history.churn()
        history.save(folder)


def delete_by_key(spark, folder, ids, **keys):
    """Spark writes no equality deletes, so the file is made here and committed through Iceberg's own classes."""
    gateway, file = spark.sparkContext._gateway, parquet(folder / "data/keys.parquet", ids, **keys)
    api, numbers = gateway.jvm.org.apache.iceberg, gateway.new_array(gateway.jvm.int, len(ids))
    numbers[:] = ids
    table = api.hadoop.HadoopTables().load(str(folder))
    described = api.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(numbers).withPath(str(file))
    table.newRowDelta().addDeletes(
        described.withFileSizeInBytes(file.stat().st_size).withRecordCount(3).build()
    ).commit()
    spark.sql(f"REFRESH TABLE ice.db.{folder.name}")


def hive(spark):
    for statement in [
        "CREATE DATABASE shop",
        f"CREATE TABLE shop.delta (u string) USING delta LOCATION '{HERE}/delta'",
        "INSERT INTO shop.delta VALUES ('a'), ('b')",
        "DELETE FROM shop.delta WHERE u = 'a'",
        "CREATE TABLE shop.acid (u string) CLUSTERED BY (u) INTO 2 BUCKETS STORED AS ORC "
        "TBLPROPERTIES ('transactional' = 'true')",
        "CREATE TABLE shop.headed (u string) STORED AS TEXTFILE TBLPROPERTIES ('skip.header.line.count' = '1')",
        "CREATE VIEW shop.inner AS SELECT * FROM shop.headed",
        "CREATE VIEW shop.outer AS SELECT 'a' AS u WHERE EXISTS (SELECT * FROM shop.inner)",
        "CREATE TABLE shop.flat (u string, price decimal(5, 2)) STORED AS PARQUET",
        "INSERT INTO shop.flat VALUES ('a', 1.5)",
    ]:
        spark.sql(statement)
    for name, kind in [("text", "TEXTFILE"), ("orc", "ORC"), ("parquet", "PARQUET"), ("apart", "PARQUET")]:
        spark.sql(f"CREATE TABLE shop.{name} (u string) PARTITIONED BY (n int) STORED AS {kind}")
        if name == "apart":
            spark.sql(f"ALTER TABLE shop.apart ADD PARTITION (n = 1) LOCATION '{HERE}/far away'")
        for value in "ab":
            spark.sql(f"INSERT INTO shop.{name} PARTITION (n = 1) VALUES ('{value}')")
        details = dict(row[:2] for row in spark.sql(f"DESC EXTENDED shop.{name} PARTITION (n = 1)").collect()[::-1])
        file = next(Path(urlparse(details["Location"]).path).glob("part-*"))
        (below := file.parent / "HIVE_UNION_SUBDIR_1").mkdir()
        file.rename(below / file.name)
    spark.sql("CREATE VIEW shop.union AS SELECT u FROM shop.parquet")


def first_column(options, needs, kind, place):
    with closing(open_engine(options, None, needs)) as engine:
        try:
            return sorted(str(row[0]) for row in open_table(engine, kind, place, "").collect())
        except UniquesError as error:
            return str(error)


def main(what, *opened):
    """`opened` are the tables to read as a run does, each as kind:place."""
    options, needs = EngineOptions(engine="spark"), frozenset({"catalog", "delta"} if what == "hive" else {what})
    with closing(open_engine(options, None, needs)) as engine:
        engine.spark.conf.set("spark.sql.shuffle.partitions", "1")
        {"delta": delta, "iceberg": iceberg, "hive": hive}[what](engine.spark)
    found = [first_column(options, needs, *each.split(":", 1)) for each in opened]
    (HERE / "found").write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
