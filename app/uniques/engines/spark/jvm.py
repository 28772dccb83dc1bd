"""Starts and stops the JVM of a session that is our own."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf
from pyspark.java_gateway import launch_gateway

from uniques.engines.machine import environment
from uniques.errors import UniquesError

MINIMUM_JAVA = 17
_SECONDS_TO_STOP = 60


def java_command() -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which(f"{home}/bin/java" if home else "java")


class Jvm:
    """PySpark shows a JVM's process only once it is up. So a thread waits for that, and no signal can lose it."""

    def __init__(self) -> None:
        self._gateway: Future[Any] | None = None

    def start(self, conf: SparkConf, variables: Mapping[str, str], log: Path | None) -> Any:
        """Returns its gateway. With no `log`, the JVM writes to standard error."""
        self._gateway = gateway = Future[Any]()

        def launch() -> None:
            try:
                # Under an ASCII locale the JVM turns the Chinese in a path into question marks.
                with open(log or "/dev/stderr", "ab") as sink, environment({**variables, "LC_ALL": "C.UTF-8"}):
                    # A session of its own keeps Ctrl-C from it. It still exits with us, when its input closes.
                    launched = launch_gateway(conf, {"stdout": sink, "stderr": sink, "start_new_session": True})  # type: ignore[no-untyped-call]
                gateway.set_result(launched)
            except Exception as error:
                gateway.set_exception(error)

        threading.Thread(target=launch, daemon=True).start()
        if gateway.exception():
            raise start_failure(log) from gateway.exception()
        return gateway.result()

    def stop(self, gently: bool) -> None:
        if self._gateway is None or self._gateway.exception():
            return
        process = self._gateway.result().proc
        try:
            if gently:
                process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_TO_STOP)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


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
