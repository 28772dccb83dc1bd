"""Our reader of Delta and Iceberg against Spark's connectors, and tables in Hive's embedded metastore.

Spark fetches the jars from Maven, as it does for a user.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyspark

from cluster.components.downloads import other_pyspark
from read.tables import read_table

ROOT = Path(__file__).parents[2]
# The newest that Iceberg has a connector for.
ICEBERGS_SPARK = "4.1"


def in_spark(folder, what, *opened):
    paths, env = [ROOT / "app", ROOT / "tests"], dict(os.environ)
    if what == "iceberg" and pyspark.__version__[:3] > ICEBERGS_SPARK:
        paths.insert(0, other_pyspark(ICEBERGS_SPARK))
        env["SPARK_HOME"] = str(paths[0] / "pyspark")
    env["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    subprocess.run([sys.executable, "-m", "cluster.connectors", what, *opened], cwd=folder, env=env, check=True)
    return json.loads((folder / "found").read_text())


def assert_same_rows(kind, folder, count):
    saved = sorted(folder.glob("saved/*.arrow"))
    assert len(saved) == count
    for path in saved:
        wanted = pa.ipc.open_file(path).read_all().sort_by("n").to_pylist()
        assert wanted
        for parts in (1, 7):
            assert read_table(kind, path.with_suffix(""), parts).sort_by("n").to_pylist() == wanted, path.stem


def numbers(kind, path):
    return sorted(map(str, read_table(kind, path)["n"].to_pylist()))


def test_delta(tmp_path):
    assert in_spark(tmp_path, "delta", f"delta:file://{tmp_path}/by_id") == [numbers("delta", tmp_path / "by_id")]
    assert_same_rows("delta", tmp_path, 7)
    for pattern in ("**/deletion_vector*", "*/_delta_log/_sidecars/*", "*/_delta_log/*.checkpoint.0*.0*.parquet"):
        assert list(tmp_path.glob(pattern)), pattern


def test_iceberg(tmp_path):
    early = tmp_path / "db/parquet2/metadata/v3.metadata.json"
    assert in_spark(tmp_path, "iceberg", f"iceberg:file://{early}") == [numbers("iceberg", early)]
    assert_same_rows("iceberg", tmp_path, 10)
    kinds = {path.suffix for path in tmp_path.glob("db/*/data/**/[!.]*-deletes.*")}
    assert kinds == {".parquet", ".orc", ".avro", ".puffin"}


def test_hive(tmp_path):
    read = {"delta": ["b"], "flat": ["a"]} | {name: ["a", "b"] for name in ("text", "orc", "parquet", "apart", "union")}
    refused = {"acid": "Hive ACID", "headed": "header", "outer": "shop.headed, which is a Hive table whose header"}
    found = in_spark(tmp_path, "hive", *(f"catalog:shop.{name}" for name in read | refused))
    assert found[: len(read)] == list(read.values()), json.dumps(found, indent=1)
    for cause, message in zip(refused.values(), found[len(read) :], strict=True):
        assert cause in message
    assert sorted(os.listdir(tmp_path)) == ["delta", "far away", "found"]
