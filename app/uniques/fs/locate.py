"""Finds the file system that a path is on."""

import os
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from pyspark.sql import SparkSession

from uniques.errors import UsageError
from uniques.fs.filesystem import FileSystem
from uniques.fs.hadoop import ROOT, HadoopFiles
from uniques.fs.local import LocalFiles
from uniques.spark.engine import Engine
from uniques.spark.options import EngineOptions
from uniques.spark.private import hadoop_settings, has_active_context
from uniques.spark.shipping import is_connect

Locator = Callable[[str], FileSystem]

# For each run, its file systems by the way that paths name them; "" is the default one.
_opened: WeakKeyDictionary[Engine, dict[str, FileSystem]] = WeakKeyDictionary()


def default_may_be_remote(options: EngineOptions, spark: SparkSession | None) -> bool:
    """Whether `fs.defaultFS` may be other than local, judged without starting a session."""
    if spark is not None:
        return not is_connect(spark) and not _default_is_local(spark)
    if "PYSPARK_GATEWAY_PORT" in os.environ or has_active_context():
        return True
    if options.remote or options.engine == "sail":
        return False
    spark_conf = Path(os.environ.get("SPARK_CONF_DIR") or f"{os.environ.get('SPARK_HOME') or os.devnull}/conf")
    return bool(
        os.environ.get("HADOOP_CONF_DIR")
        or os.environ.get("YARN_CONF_DIR")
        or any("fs.default" in setting for setting in options.conf)
        or any((spark_conf / name).exists() for name in ("core-site.xml", "spark-defaults.conf", "spark-env.sh"))
    )


def locate(path: str, engine: Callable[[], Engine], ask_for_default: bool = False) -> FileSystem:
    """`engine` starts a session, so it is called only for a path that needs one."""
    root = ROOT.match(path)
    if path.startswith(("file:/", "/dev/std", "/dev/fd/")) or (root and os.path.lexists(path)):
        return LocalFiles()
    if not root and not ask_for_default:
        return LocalFiles()
    if path.lower().startswith(("http:", "https:", "ftp:", "sftp:")):
        raise UsageError(f"{path.partition(':')[0]} addresses cannot be read or written. Download the file first.")
    if is_connect(engine().spark):
        if not root:
            return LocalFiles()
        raise UsageError(
            f"{path}: Spark Connect and Sail cannot list or publish on HDFS and S3 as an exact ledger needs. "
            "Use spark-submit or --master, or a mount that this machine and the server share."
        )
    return _through_hadoop(engine(), root[0] if root else "")


def _through_hadoop(engine: Engine, root: str) -> FileSystem:
    opened = _opened.setdefault(engine, {})
    if not opened:
        opened[""] = LocalFiles() if _default_is_local(engine.spark) else HadoopFiles(engine.spark, "/")
    if root not in opened:
        # One name node has one name in a run, so that an output cannot reach an input under another.
        found = HadoopFiles(engine.spark, f"{root}/")
        same = (known for known in opened.values() if isinstance(known, HadoopFiles) and known.service == found.service)
        opened[root] = next(same, found)
    return opened[root]


def _default_is_local(spark: SparkSession) -> bool:
    return str(hadoop_settings(spark).get("fs.defaultFS")).startswith(("file:", "local"))
