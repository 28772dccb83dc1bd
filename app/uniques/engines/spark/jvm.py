"""Starts and stops the JVM of a session that is our own."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf

from uniques.engines.private import launch_gateway
from uniques.errors import UniquesError

MINIMUM_JAVA = 17
_SECONDS_TO_STOP = 60


def java_command() -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which(f"{home}/bin/java" if home else "java")


class ClassArchive:
    """A cache of the classes that a run loads, which halves the JVM's start-up.

    The JVM checks it, and ignores one that is stale or damaged. It holds code, so only a folder that is the user's
    alone will do.
    """

    def __init__(self, java: str) -> None:
        parts = [Path(java).resolve(), _spark_home() / "jars"]
        key = hashlib.sha256(repr([(part, part.exists() and part.stat().st_mtime_ns) for part in parts]).encode())
        folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "uniques"
        self.path = folder / f"classes-{key.hexdigest()[:16]}.jsa"
        self.draft: Path | None = None

    def java_options(self, may_write: bool) -> list[str]:
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder = self.path.parent.stat()
        except OSError:
            return []
        if folder.st_uid != os.getuid() or folder.st_mode & 0o077 or re.search(r"[\s\"'\\]", str(self.path)):
            return []
        if self.path.exists():
            return [f"-XX:SharedArchiveFile={self.path}", "-XX:+VerifySharedSpaces"]
        # The JVM cannot archive a class path that has folders with files in them.
        if not may_write or any(name in os.environ for name in ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_CONF_DIR")):
            return []
        self.draft = self.path.with_suffix(f".{os.getpid()}.draft")
        return [f"-XX:ArchiveClassesAtExit={self.draft}"]

    def finish(self, complete: bool) -> None:
        """Put a finished draft in place, and drop all but the newest few files."""
        if self.draft is None:
            return
        with suppress(OSError):
            if complete:
                self.draft.replace(self.path)
        with suppress(OSError):
            self.draft.unlink(missing_ok=True)
            for old in sorted(self.path.parent.glob("classes-*"), key=lambda path: path.stat().st_mtime)[:-4]:
                old.unlink()


class Jvm:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, conf: SparkConf, environment: Mapping[str, str], log: Path | None) -> Any:
        """Returns its gateway. With no `log`, the JVM writes to standard error."""
        # Under an ASCII locale the JVM turns the Chinese in a path into question marks.
        with open(log or "/dev/stderr", "ab") as sink, _environment({**environment, "LC_ALL": "C.UTF-8"}):
            try:
                # A session of its own keeps Ctrl-C from it. It still exits with us, when its standard input closes.
                return launch_gateway(conf, self._started, stdout=sink, stderr=sink, start_new_session=True)
            except Exception as error:
                raise start_failure(log) from error

    def _started(self, process: Any) -> None:
        self._process = process

    def stop(self, gently: bool) -> bool:
        """Returns whether it ended by itself."""
        process = self._process
        if process is None:
            return False
        try:
            if gently and process.stdin:
                process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_SECONDS_TO_STOP) == 0
            return False
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def default_settings() -> dict[str, str]:
    """What spark-defaults.conf says. A setting that we give would hide it, so we must add to it instead."""
    lines = re.sub(r"\\\n\s*", "", _configured("spark-defaults.conf"))
    return dict(re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)\s*$", lines, re.MULTILINE))


def names_a_collector(settings: Mapping[str, str]) -> bool:
    """Whether the user has chosen a garbage collector, in any place that Java's options come from."""
    texts = *settings.values(), *os.environ.values(), _configured("spark-env.sh"), _configured("java-opts")
    return any(re.search(r"-XX:\+Use\w+GC\b", text) for text in texts)


def _configured(name: str) -> str:
    try:
        return Path(os.environ.get("SPARK_CONF_DIR") or _spark_home() / "conf", name).read_text(errors="replace")
    except OSError:
        return ""


def _spark_home() -> Path:
    return Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)


def start_failure(log: Path | None) -> UniquesError:
    cure = f"Install Java {MINIMUM_JAVA} or later and put it on PATH or in JAVA_HOME, or use --engine sail."
    java = java_command()
    if java is None:
        place = f"in JAVA_HOME ({home})" if (home := os.environ.get("JAVA_HOME")) else "on PATH"
        return UniquesError(f"Spark needs Java, and there is none {place}. {cure}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace", check=False)
    version = re.search(r'version "(?:1\.)?(\d+)', said.stderr + said.stdout)
    if version and int(version[1]) < MINIMUM_JAVA:
        return UniquesError(f"{java} is Java {version[1]}, which is too old for Spark. {cure}")
    lines = log.read_text(errors="replace").splitlines() if log else []
    causes = [line for line in lines if line.strip() and not line.startswith(("\t", "WARNING", "Using "))]
    return UniquesError("\n".join(["Java could not start Spark. --debug shows its whole log.", *causes[-3:]]))
