"""Gets this package to the tasks of a session that does not have it."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark import SparkContext
from pyspark.sql import SparkSession

from uniques.bundle import write_bundle

_PACKAGE = Path(__file__).parents[1]


def is_local_master(master: str | None) -> bool:
    return str(master).partition("[")[0] == "local"


@contextmanager
def shipped(spark: SparkSession) -> Iterator[None]:
    """Python functions that are given to Spark inside this block find the package when they run."""
    if "connect" in type(spark).__module__:
        yield
    elif is_local_master(spark.sparkContext.master):
        with _same_python(spark.sparkContext):
            yield
    else:
        _add_bundle(spark.sparkContext)
        yield


@contextmanager
def _same_python(context: SparkContext) -> Iterator[None]:
    before = context.pythonExec, context.environment
    if "PYSPARK_PYTHON" not in os.environ and context.pythonExec == "python3":
        # Nobody chose a Python for the tasks, and the one on PATH may not be the one that has our libraries.
        context.pythonExec = sys.executable
    if _PACKAGE.parent.name != "site-packages":
        path = filter(None, (context.environment.get("PYTHONPATH"), str(_PACKAGE.parent)))
        context.environment = {**context.environment, "PYTHONPATH": os.pathsep.join(path)}
    try:
        yield
    finally:
        context.pythonExec, context.environment = before


def _add_bundle(context: SparkContext) -> None:
    if _PACKAGE.is_dir() and not any(name.endswith("/uniques.zip") for name in context.listFiles):
        folder = tempfile.mkdtemp(prefix="uniques-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        context.addPyFile(str(write_bundle(Path(folder) / "uniques.zip")))
