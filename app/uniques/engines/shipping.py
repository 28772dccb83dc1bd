"""Gets this package, and other local files, to the tasks of a session that does not have them."""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from weakref import WeakSet

from pyspark import SparkContext, SparkFiles
from pyspark.sql import SparkSession

from uniques.engines.bundle import FOR_TASKS, write_bundle
from uniques.engines.scratch import process_folder
from uniques.engines.settings import turns_of

_PACKAGE = Path(__file__).parents[1]
_served: WeakSet[SparkSession] = WeakSet()
_writing = threading.Lock()


def is_local_master(master: str | None) -> bool:
    return str(master).partition("[")[0] == "local"


def is_connect(spark: SparkSession | None) -> bool:
    return ".connect." in type(spark).__module__


@contextmanager
def shipped(spark: SparkSession) -> Iterator[None]:
    """Python functions that are given to Spark inside this block find the package when they run."""
    if is_connect(spark):
        _upload_bundle(spark)
        yield
    elif is_local_master(spark.sparkContext.master):
        with turns_of(spark).lock, _same_python(spark.sparkContext):
            yield
    else:
        _add_bundle(spark.sparkContext)
        yield


def sent_file(spark: Any, path: str) -> Callable[[], str]:
    """In a task, the function that is returned gives the path of its copy."""
    # Spark takes a file of one name only once, so each version travels under a name of its own.
    found = os.stat(path)
    name = f"sent-{sha256(repr((path, found.st_size, found.st_ctime_ns)).encode()).hexdigest()[:16]}"
    if not (copy := process_folder() / name).exists():
        shutil.copyfile(path, copy)
    if is_connect(spark):
        spark.addArtifacts(str(copy), file=True)
    else:
        spark.sparkContext.addFile(copy.as_uri())
    return partial(SparkFiles.get, name)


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
    # On YARN, --py-files travel in YARN's own cache, and listFiles does not show them.
    sent = [*context.listFiles, *context.getConf().get("spark.submit.pyFiles", "").split(",")]
    ours = {"uniques.zip", _PACKAGE.parent.name} if _PACKAGE.parent.is_file() else {"uniques.zip"}
    if not ours & {path.rpartition("/")[2] for path in sent}:
        context.addPyFile(_bundle())


def _upload_bundle(spark: Any) -> None:
    # Sail runs Python in this very process.
    if spark not in _served and "pysail" not in sys.modules:
        spark.addArtifacts(_bundle(), pyfile=True)
        _served.add(spark)


def _bundle() -> str:
    """Written once, since a cluster's executors fetch it from there for as long as the session lasts."""
    path = process_folder() / "uniques.zip"
    with _writing:
        return str(path if path.exists() else write_bundle(path, FOR_TASKS))
