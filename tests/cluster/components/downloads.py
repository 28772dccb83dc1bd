"""Fetches jars and programs once, into the user's cache folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyspark

SPARK_HOME = Path(pyspark.__file__).parent
HADOOP_SOURCES = Path(__file__).parents[1] / "hadoop"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uniques-tests"


def hadoop_jars(profile):
    """The folder with the jars of one profile in pom.xml, at the Hadoop version inside pyspark."""
    version = next(SPARK_HOME.glob("jars/hadoop-client-api-*.jar")).stem.rpartition("-")[2]
    folder = CACHE / f"{profile}-{version}"
    maven = ["mvn", "-q", "-B", "-f", HADOOP_SOURCES / "pom.xml", f"-P{profile}", f"-Dhadoop.version={version}"]
    _once(folder, [*maven, "dependency:copy-dependencies", f"-DoutputDirectory={folder}"])
    return folder


def other_pyspark(release):
    """A folder to put first on PYTHONPATH."""
    folder = CACHE / f"pyspark-{release}"
    _once(folder, [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, f"pyspark=={release}.*"])
    return folder


def conda_program(name, package):
    if found := shutil.which(name):
        return Path(found)
    folder = CACHE / package
    _once(folder, ["micromamba", "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", package])
    return folder / "bin" / name


def _once(folder, command):
    if (folder / "complete").exists():
        return
    if not shutil.which(command[0]):
        raise RuntimeError(f"The cluster tests need {command[0]} on PATH, to fetch {folder.name}.")
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(command, check=True)
    (folder / "complete").touch()
