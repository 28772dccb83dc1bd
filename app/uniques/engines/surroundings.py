"""What this process and its machine mean for the choice of an engine. Looking loads neither Spark nor Sail."""

import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from uniques.engines.machine import GIB, memory_size
from uniques.engines.options import EngineOptions

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SPARK, SAIL = "spark", "sail"
# The releases on which tests hold the two engines equal, as the extra `sail` installs them.
_TESTED = {"pysail": "0.7.", "pyspark": "4.2.", "grpcio": ""}


@dataclass(frozen=True)
class Surroundings:
    # The process is a shell command, which ends with the run.
    is_command: bool = False
    under_spark_submit: bool = False
    # The engine of a session that the run must use: the caller's, or one that an earlier run started.
    session: str | None = None
    # That session is a client of Spark Connect.
    is_connect: bool = False
    # That session takes a path with no scheme for one on this machine.
    has_local_default: bool = False
    has_cluster_settings: bool = False
    has_remote_setting: bool = False
    has_tested_sail: bool = False
    has_plain_temporary_folder: bool = True
    memory: int = 8 * GIB

    def may_have_remote_default(self, options: EngineOptions) -> bool:
        """Whether a path with no scheme could be on HDFS or S3. Only a running JVM can tell for sure."""
        is_chosen = any("fs.default" in setting for setting in options.conf)
        if self.session or self.under_spark_submit:
            return not self.is_connect and (is_chosen or not self.has_local_default)
        if options.remote or options.engine == SAIL:
            return False
        return self.has_cluster_settings or is_chosen

    def may_have_functions(self, options: EngineOptions) -> bool:
        """Whether the session could know functions that are not Spark's own."""
        is_configured = options.remote or options.conf or self.has_cluster_settings
        return bool(self.session or self.under_spark_submit or is_configured)


def look_around(spark: "SparkSession | None" = None, is_command: bool = False) -> Surroundings:
    session, is_connect, has_local_default = None, False, False
    if "pyspark" in sys.modules:
        from uniques.engines.start import is_known_local, session_in_use  # noqa: PLC0415 - loads Spark

        session, is_connect = session_in_use(spark)
        has_local_default = session == SPARK and not is_connect and is_known_local(spark)
    return Surroundings(
        is_command=is_command,
        under_spark_submit=under_spark_submit(),
        session=session,
        is_connect=is_connect,
        has_local_default=has_local_default,
        has_cluster_settings=_has_cluster_settings(),
        has_remote_setting=bool(os.environ.get("SPARK_REMOTE")),
        has_tested_sail=is_command and _has_tested_sail(),
        has_plain_temporary_folder=bool(re.fullmatch(r"[\w/.+@=-]+", tempfile.gettempdir(), re.ASCII)),
        memory=memory_size(),
    )


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _has_tested_sail() -> bool:
    from importlib import metadata  # noqa: PLC0415 - slow to import, and help does without

    try:
        return all(metadata.version(name).startswith(release) for name, release in _TESTED.items())
    except metadata.PackageNotFoundError:
        return False


def _has_cluster_settings() -> bool:
    folder = Path(os.environ.get("SPARK_CONF_DIR") or f"{os.environ.get('SPARK_HOME') or os.devnull}/conf")
    files = ("core-site.xml", "spark-defaults.conf", "spark-env.sh")
    is_named = os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")
    return bool(is_named) or any((folder / name).exists() for name in files)
