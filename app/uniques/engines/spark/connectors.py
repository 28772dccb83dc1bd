"""Spark's connectors, for the tables that `read.tables` cannot read: those of a catalog, or on HDFS or S3."""

import re
from collections.abc import Mapping
from importlib import metadata

import pyspark
from pyspark.sql import DataFrame

from uniques.engines.engine import Engine
from uniques.engines.failures import cause_of, is_engine_failure
from uniques.engines.spark.hive import from_catalog
from uniques.errors import DataError, UsageError

_PACKAGES, _EXTENSIONS, _CATALOG = "spark.jars.packages", "spark.sql.extensions", "spark.sql.catalog.spark_catalog"
_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
# The releases that are known to exist, by Spark's.
_DELTA = {"3.5": "3.3.2", "4.0": "4.4.1", "4.1": "4.4.1", "4.2": "4.4.1"}
_ICEBERG = {"3.5": "1.12.0", "4.0": "1.12.0", "4.1": "1.12.0"}


def connector_settings(needs: frozenset[str], users: Mapping[str, str]) -> dict[str, str]:
    """What a new session needs to read these kinds of table, added to the user's own settings."""
    settings: dict[str, str] = {}
    spark = pyspark.__version__
    jars = users.get(_PACKAGES, "") + users.get("spark.jars", "")

    def add(key: str, value: str) -> None:
        listed = settings.get(key, users.get(key, "")).split(",")
        settings[key] = ",".join(dict.fromkeys(filter(None, [*map(str.strip, listed), value])))

    # A table of the catalog may be a Delta table too, but only the extra says that the connector is wanted for it.
    wants_delta = "delta" in needs or ("catalog" in needs and ("delta-spark" in jars or _has_delta_extra()))
    if wants_delta and ("delta-spark" in jars or _delta_package(spark)):
        if "delta-spark" not in jars:
            add(_PACKAGES, _delta_package(spark))
        add(_EXTENSIONS, _DELTA_EXTENSION)
        settings[_CATALOG] = users.get(_CATALOG, _DELTA_CATALOG)
    if "iceberg" in needs and "iceberg-spark" not in jars and (package := _iceberg_package(spark)):
        add(_PACKAGES, package)
    if "catalog" in needs:
        settings["spark.sql.catalogImplementation"] = users.get("spark.sql.catalogImplementation", "hive")
    return settings


def open_table(engine: Engine, kind: str, place: str, reason: str) -> DataFrame:
    """The current rows of a "delta" table's folder, an "iceberg" metadata file, or a "catalog" table's `db.name`.

    `reason` says why the table needs a connector.
    """
    shown = f"table:{place}" if kind == "catalog" else place.removeprefix("file://")
    engine.tables[shown] = shown
    if kind != "catalog" and not engine.has_connectors:
        raise UsageError(f"{shown}: {reason}, so only Spark's connector can read this table. Use --engine spark.")
    try:
        if kind == "delta":
            _require_delta(engine, shown)
        if kind == "catalog":
            frame, providers = from_catalog(engine, place, shown)
            if "delta" in providers:
                _require_delta(engine, shown)
        else:
            frame = engine.spark.read.format(kind).load(place)
        # A Connect server opens nothing until it is asked.
        _ = frame.schema
    except Exception as error:
        if not is_engine_failure(error):
            raise
        if kind == "iceberg" and re.search("DATA_SOURCE_NOT_FOUND|IncompatibleClassChange", str(error)):
            raise _no_iceberg(engine, f"{shown} is an Iceberg table that needs Spark's connector: {reason}") from error
        if kind != "iceberg" and re.search("(?i)DATA_SOURCE_NOT_FOUND.*delta|DELTA_CONFIGURE_SPARK", str(error)):
            raise _no_delta(engine, shown) from error
        raise DataError(f"{shown}: this table cannot be read: {cause_of(error, engine.tables)}") from error
    return frame


def _require_delta(engine: Engine, shown: str) -> None:
    """The jar alone is not enough: the extension applies deletion vectors."""
    if _DELTA_EXTENSION not in (engine.spark.conf.get(_EXTENSIONS, None) or ""):
        raise _no_delta(engine, shown)


def _no_delta(engine: Engine, shown: str) -> UsageError:
    spark = engine.spark.version
    package = _delta_package(spark) or f"io.delta:delta-spark_{_release(spark)}_{_scala(spark)}:VERSION"
    extra = "Install the extra (pip install '.[delta]' in the project's folder) and read the table in a new process. Or"
    return UsageError(
        f"{shown} is a Delta table, and this session started without its connector. "
        f"{extra if _delta_package(spark) else f'We know of none for Spark {spark}. If there is one,'} give "
        f"--conf {_PACKAGES}={package} --conf {_EXTENSIONS}={_DELTA_EXTENSION} --conf {_CATALOG}={_DELTA_CATALOG}"
    )


def _no_iceberg(engine: Engine, need: str) -> UsageError:
    spark = engine.spark.version
    if package := _iceberg_package(spark):
        return UsageError(
            f"{need}. This session lacks it. Start the run, or spark-submit, with --conf {_PACKAGES}={package}"
        )
    return UsageError(f"{need}. There is none for Spark {_release(spark)}: pip install 'pyspark=={max(_ICEBERG)}.*'.")


def _has_delta_extra() -> bool:
    return any(True for _ in metadata.distributions(name="delta-spark"))


def _delta_package(spark: str) -> str:
    """By Spark's release alone: beside a new PySpark, pip picks an old delta-spark that has no jar for it."""
    release = _release(spark)
    name = "delta-spark" if release.startswith("3.") else f"delta-spark_{release}"
    return f"io.delta:{name}_{_scala(spark)}:{_DELTA[release]}" if release in _DELTA else ""


def _iceberg_package(spark: str) -> str:
    release = _release(spark)
    name = f"iceberg-spark-runtime-{release}_{_scala(spark)}"
    return f"org.apache.iceberg:{name}:{_ICEBERG[release]}" if release in _ICEBERG else ""


def _release(spark: str) -> str:
    return ".".join(spark.split(".")[:2])


def _scala(spark: str) -> str:
    return "2.12" if spark.startswith("3.") else "2.13"
