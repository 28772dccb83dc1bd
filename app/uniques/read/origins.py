"""Where the files of a Spark frame or a catalog table lie, so that no output touches them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame

from uniques.engines import private
from uniques.engines.engine import Engine
from uniques.engines.shipping import is_connect
from uniques.engines.spark.hive import details_of, is_known, quoted_name
from uniques.fs.local import LocalFiles
from uniques.fs.locate import FileSystems
from uniques.fs.names import CATALOG_PREFIX, ROOT, is_in_catalog

_TABLE_IN_A_PLAN = re.compile(r"SubqueryAlias (.+\..+)")
# Only the first of a scan's paths is told.
_PATH_IN_A_PLAN = re.compile(r"^Location: \w+ ?\[(.+?)(?:, \.\.\. \d+ entries)?\]$", re.MULTILINE)


def origins(inputs: Iterable[Any], filesystems: FileSystems) -> set[str]:
    """Resolved. Only a running engine can tell them, and inputs of other kinds have none."""
    engine, found = filesystems.engine, set[str]()
    if engine is None:
        return found
    for given in inputs:
        if hasattr(given, "sparkSession"):
            with engine.as_caller():
                found.update(_of_frame(engine, given))
        elif isinstance(given, str) and is_in_catalog(given) and engine.has_connectors:
            with engine.as_caller():
                found.update(_of_table(engine, quoted_name(given.removeprefix(CATALOG_PREFIX), given), or_view=True))
    return set(map(filesystems.resolved, found))


def _of_table(engine: Engine, name: str, or_view: bool = False) -> Iterator[str]:
    # A name in a plan may be a mere alias, and a missing table is reported when it is read.
    if not is_known(engine, name):
        return
    if location := details_of(engine, name)["Location"]:
        yield unquote(location)
    elif or_view:
        yield from _of_frame(engine, engine.spark.table(name))


def _of_frame(engine: Engine, frame: DataFrame) -> Iterator[str]:
    """`inputFiles` alone would miss folders, some subqueries, and all that lies behind a cache."""
    if is_connect(frame.sparkSession):
        plan = private.explained_remotely(frame) if engine.has_connectors else ""
        named = private.paths_given_to_readers(frame)
        paths = [*named, *_PATH_IN_A_PLAN.findall(plan), *(match for path in named for match in _matches(path))]
    else:
        plan, paths = private.analysed(frame)
    yield from paths
    for name in set(_TABLE_IN_A_PLAN.findall(plan)):
        with suppress(AnalysisException):
            yield from _of_table(engine, name)
    # A file in a local folder may be a link to any other place.
    if any(map(_is_local, paths)):
        # Not every engine lists them. A frame that is asked keeps its plan, so the caller's own is not.
        with suppress(PySparkException):
            yield from map(unquote, frame.select("*").inputFiles())


def _matches(path: str) -> list[str]:
    return [entry.path for entry in LocalFiles().glob(path)] if _is_local(path) and set(path) & set("*?[{") else []


def _is_local(path: str) -> bool:
    return path.startswith("file:") or not ROOT.match(path)
