"""Finds the file system that a path is on."""

from functools import cached_property

from uniques.engines.choice import has_cluster_settings, under_spark_submit
from uniques.engines.private import hadoop_settings, has_active_context
from uniques.engines.session import Session
from uniques.engines.shipping import is_connect
from uniques.errors import UsageError
from uniques.fs.filesystem import FileSystem
from uniques.fs.hadoop import HadoopFiles
from uniques.fs.local import LocalFiles
from uniques.fs.names import ROOT, is_plainly_local


class FileSystems:
    """The file systems of one run. Spark is started only for a path that needs it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._by_root: dict[str, HadoopFiles] = {}

    def of(self, path: str) -> FileSystem:
        root = ROOT.match(path)
        if is_plainly_local(path):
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
        if under_spark_submit() or has_active_context():
            return True
        if options.remote or self.session.choice.takes_sail:
            return False
        return has_cluster_settings() or any("fs.default" in setting for setting in options.conf)

    def _through_hadoop(self, root: str) -> HadoopFiles:
        if root not in self._by_root:
            # One name node has one name in a run, so that an output cannot reach an input under another.
            found = HadoopFiles(self.session.engine.spark, f"{root}/")
            self._by_root[root] = next((one for one in self._by_root.values() if one.service == found.service), found)
        return self._by_root[root]
