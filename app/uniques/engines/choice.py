"""Spark or Sail? `--engine auto` takes Sail unless a reason against it turns up before the engine starts.

Nothing here loads Spark or Arrow: their threads would keep `seal.prepare` from working.
"""

import os
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from uniques.engines.machine import sail_memory
from uniques.engines.options import EngineOptions
from uniques.engines.sail import seal
from uniques.errors import UsageError

# The releases on which tests hold the two engines equal, as the extra `sail` installs them.
_TESTED = {"pysail": "0.7.", "pyspark": "4.2.", "grpcio": ""}
_OPEN_PORT = "this system gives Sail no private network, so other users of the machine"


@dataclass
class Choice:
    takes_sail: bool
    # Sail was our choice, not the user's.
    is_auto: bool = False
    seals: bool = False
    has_started: bool = False
    # The size of Sail's pool, and what the input may need of it. Aggregates and their sort spill, and so always fit.
    memory: int = 0
    expected: int = 0
    only_aggregates: bool = False
    # For standard error.
    notes: list[str] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.is_auto and self.takes_sail and not self.has_started

    def need_spark(self, reason: str) -> None:
        """The run has something that Sail cannot do, or is not known to do as Spark does."""
        if not (self.is_auto and self.takes_sail):
            return
        if self.has_started:
            raise UsageError(f"{reason}, and Sail has opened the input already. Give --engine spark or --engine sail.")
        self.takes_sail = False
        self.notes.append(f"ran on Spark: {reason}")

    def start(self) -> str:
        """The engine's name. The choice is final now."""
        if self.is_open and not self.only_aggregates and self.expected > self.memory:
            self.need_spark("this input may not fit in Sail's memory, and its joins and windows do not spill to disk")
        if self.takes_sail and self.seals and not self.has_started:
            seal.seal()
        self.has_started = True
        return "sail" if self.takes_sail else "spark"


def choose_for_command(options: EngineOptions, calls_for_spark: bool) -> Choice:
    """For a shell command, whose process is ours. `calls_for_spark` if its other options or its paths do."""
    if "pyspark" in sys.modules or under_spark_submit() or options.engine == "spark":
        return Choice(options.engine == "sail")
    if options.engine == "sail":
        seals = seal.prepare()
        return Choice(True, seals=seals, notes=[] if seals else [f"{_OPEN_PORT} could run code as you meanwhile"])
    names_a_cluster = options.master or options.remote or os.environ.get("SPARK_REMOTE") or has_cluster_settings()
    if calls_for_spark or names_a_cluster or options.conf or not _has_tested_sail():
        return Choice(False)
    if not seal.prepare():
        return Choice(False, notes=[f"ran on Spark: {_OPEN_PORT} could reach its port. --engine sail is faster"])
    choice = Choice(True, is_auto=True, seals=True, memory=sail_memory(options.memory))
    if not re.fullmatch(r"[\w/.+@=-]+", tempfile.gettempdir(), re.ASCII):
        choice.need_spark("Sail cannot spell the path in TMPDIR")
    return choice


def _has_tested_sail() -> bool:
    from importlib import metadata  # noqa: PLC0415 - slow to import, and help does without

    try:
        return all(metadata.version(name).startswith(release) for name, release in _TESTED.items())
    except metadata.PackageNotFoundError:
        return False


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def has_cluster_settings() -> bool:
    """Whether Hadoop's or Spark's own files could say that a plain path is not a local one."""
    folder = Path(os.environ.get("SPARK_CONF_DIR") or f"{os.environ.get('SPARK_HOME') or os.devnull}/conf")
    files = ("core-site.xml", "spark-defaults.conf", "spark-env.sh")
    is_named = os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")
    return bool(is_named) or any((folder / name).exists() for name in files)
