"""Finds the file system that a path is on."""

import os
from functools import cached_property
from pathlib import Path

from uniques.errors import UsageError
from uniques.fs.filesystem import FileSystem
from uniques.fs.hadoop import ROOT, HadoopFiles
from uniques.fs.local import LocalFiles
from uniques.spark.private import hadoop_settings, has_active_context
from uniques.spark.session import Session
from uniques.spark.shipping import is_connect


class FileSystems:
    """The file systems of one run. Spark is started only for a path that needs it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._by_root: dict[str, HadoopFiles] = {}

    def of(self, path: str) -> FileSystem:
        root = ROOT.match(path)
        if path.startswith(("file:/", "/dev/std", "/dev/fd/")) or (root and os.path.lexists(path)):
            return LocalFiles()
        if not root:
            return self._default
        if path.lower().startswith(("http:", "https:", "ftp:", "sftp:")):
            raise UsageError(f"{path.partition(':')[0]} addresses cannot be read or written. Download the file first.")
        if is_connect(self.session.engine.spark):
            raise UsageError(
                f"{path}: Spark Connect and Sail cannot list or publish on HDFS and S3 as an exact ledger needs. "
                "Use spark-submit or --master, or a mount that this machine and the server share."
            )
        return self._through_hadoop(root[0])

    @cached_property
    def _default(self) -> FileSystem:
        spark = self.session.callers_spark or (self.session.engine.spark if self._may_be_configured() else None)
        if spark is None or is_connect(spark):
            return LocalFiles()
        is_local = str(hadoop_settings(spark).get("fs.defaultFS")).startswith(("file:", "local"))
        return LocalFiles() if is_local else self._through_hadoop("")

    def _may_be_configured(self) -> bool:
        """Whether anything could set `fs.defaultFS`, judged without starting Spark."""
        options = self.session.options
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

    def _through_hadoop(self, root: str) -> HadoopFiles:
        if root not in self._by_root:
            # One name node has one name in a run, so that an output cannot reach an input under another.
            found = HadoopFiles(self.session.engine.spark, f"{root}/")
            self._by_root[root] = next((one for one in self._by_root.values() if one.service == found.service), found)
        return self._by_root[root]
