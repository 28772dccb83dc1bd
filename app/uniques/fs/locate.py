"""Finds the file system that a path is on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from uniques.errors import UniquesError, UsageError
from uniques.fs.filesystem import FileSystem
from uniques.fs.local import LocalFiles
from uniques.fs.names import ROOT, is_in_database, is_plainly_local
from uniques.fs.pipes import Pipes

if TYPE_CHECKING:
    from uniques.engines.engine import Engine
    from uniques.fs.hadoop import HadoopFiles


@dataclass
class FileSystems:
    """The file systems of one run. Until it has an engine, it reaches only this machine's."""

    pipes: Pipes
    # Hadoop's `fs.defaultFS` may put a path with no scheme elsewhere.
    may_have_remote_default: bool = False
    engine: "Engine | None" = None
    _by_root: dict[str, "HadoopFiles"] = field(default_factory=dict)

    def through(self, engine: "Engine") -> "FileSystems":
        return replace(self, engine=engine)

    def reaches(self, path: str) -> bool:
        if path.lower().startswith(("http:", "https:", "ftp:", "sftp:")) and not is_plainly_local(path):
            raise UsageError(f"{path.partition(':')[0]} addresses cannot be read or written. Download the file first.")
        if is_in_database(path):
            return True
        return bool(self.engine) or is_plainly_local(path) or not (ROOT.match(path) or self.may_have_remote_default)

    def of(self, path: str) -> FileSystem:
        if is_in_database(path):
            raise UsageError(f"{path} is a database's table, and a file or folder is wanted here.")
        assert self.reaches(path)
        if is_plainly_local(path) or self.engine is None:
            return LocalFiles()
        if not (root := ROOT.match(path)):
            return self._default
        if not self.engine.reaches_hadoop:
            raise UsageError(
                f"{path}: this engine cannot list or publish on HDFS and S3 as an exact ledger needs. "
                "Use spark-submit or --master, or a mount that this machine and the server share."
            )
        return self._through_hadoop(root[0])

    def resolved(self, path: str) -> str:
        """For a path that Spark has named. One that only Spark reaches stays as it is."""
        try:
            return self.of(path).resolve(path)
        except (UniquesError, OSError):
            return path

    @cached_property
    def _default(self) -> FileSystem:
        from uniques.engines.private import has_local_default  # noqa: PLC0415 - loads Spark

        if not (self.may_have_remote_default and self.engine and self.engine.reaches_hadoop):
            return LocalFiles()
        return LocalFiles() if has_local_default(self.engine.spark) else self._through_hadoop("")

    def _through_hadoop(self, root: str) -> "HadoopFiles":
        from uniques.fs.hadoop import HadoopFiles  # noqa: PLC0415 - loads Spark

        assert self.engine
        if root not in self._by_root:
            # One name node has one name in a run, so that an output cannot reach an input under another.
            found = HadoopFiles(self.engine.spark, f"{root}/")
            self._by_root[root] = next((one for one in self._by_root.values() if one.service == found.service), found)
        return self._by_root[root]
