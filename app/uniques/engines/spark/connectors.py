"""Opens Delta, Iceberg and catalog tables with the engine's own readers."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from importlib import metadata

import pyspark
from pyspark.sql import DataFrame

from uniques.engines.engine import Engine
from uniques.engines.failures import cause_of, is_engine_failure
from uniques.engines.private import gateway_of, hadoop_settings
from uniques.engines.shipping import is_connect
from uniques.errors import DataError, UsageError

_PACKAGES, _EXTENSIONS, _CATALOG = "spark.jars.packages", "spark.sql.extensions", "spark.sql.catalog.spark_catalog"
_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
# The releases that are known to exist, by Spark's.
_DELTA = {"3.5": "3.3.2", "4.0": "4.4.1", "4.1": "4.4.1", "4.2": "4.4.1"}
_ICEBERG = {"3.5": "1.12.0", "4.0": "1.12.0", "4.1": "1.12.0"}
# Hadoop tables write `v3.metadata.json`, and catalogs `00003-<uuid>.metadata.json`. Either may be gzipped.
_ICEBERG_METADATA = re.compile(r"(?:v(\d+)|(\d+)-[\w-]+)(?:\.gz)?\.metadata\.json(?:\.gz)?")
# Spark reads these Hive tables as loose files.
_MISREAD_HIVE_TABLES = {
    r"\btransactional=true": "a Hive ACID table, whose deletes and updates Spark would not see",
    r"\bskip\.(header|footer)\.line\.count=[1-9]": "a Hive table whose header or footer Spark would take for rows",
    r"InputFormat \S*Hoodie": "a Hudi table, of which Spark alone would read old rows too",
}


def connector_settings(needs: frozenset[str], users: Mapping[str, str]) -> dict[str, str]:
    """What a new session needs to read these kinds of table, added to the user's own settings."""
    settings: dict[str, str] = {}
    spark = pyspark.__version__
    jars = users.get(_PACKAGES, "") + users.get("spark.jars", "")

    def add(key: str, value: str) -> None:
        listed = settings.get(key, users.get(key, "")).split(",")
        settings[key] = ",".join(dict.fromkeys(filter(None, [*map(str.strip, listed), value])))

    # A table of the catalog may be a Delta table too, but only the extra says that the connector is wanted for it.
    delta = _installed_delta() or ("delta" in needs and _DELTA.get(_release(spark))) or ""
    if needs & {"delta", "catalog"} and ("delta-spark" in jars or delta):
        if "delta-spark" not in jars:
            add(_PACKAGES, _delta_package(spark, delta))
        add(_EXTENSIONS, _DELTA_EXTENSION)
        settings[_CATALOG] = users.get(_CATALOG, _DELTA_CATALOG)
    if "iceberg" in needs and "iceberg-spark" not in jars and (package := _iceberg_package(spark)):
        add(_PACKAGES, package)
    if "catalog" in needs:
        settings["spark.sql.catalogImplementation"] = users.get("spark.sql.catalogImplementation", "hive")
    return settings


def open_table(engine: Engine, kind: str, place: str) -> DataFrame:
    """The current rows of a "delta" or "iceberg" table in a folder, or of a "catalog" table named `db.name`."""
    opener = {"delta": _open_delta, "iceberg": _open_iceberg, "catalog": _open_from_catalog}[kind]
    place = place if kind == "catalog" else place.rstrip("/")
    shown = f"table:{place}" if kind == "catalog" else place.removeprefix("file://")
    engine.tables[shown] = shown
    try:
        frame = opener(engine, place, shown)
        # A Connect server opens nothing until it is asked.
        _ = frame.schema
    except Exception as error:
        if not is_engine_failure(error):
            raise
        cause = cause_of(error, engine.tables)
        if kind == "iceberg" and re.search("DATA_SOURCE_NOT_FOUND|IncompatibleClassChange", str(error)):
            raise _no_iceberg(engine, shown) from error
        if kind != "iceberg" and re.search("(?i)DATA_SOURCE_NOT_FOUND.*delta|DELTA_CONFIGURE_SPARK", str(error)):
            raise _no_delta(engine, shown) from error
        raise DataError(f"{shown}: this table cannot be read: {cause}") from error
    return frame


def _open_delta(engine: Engine, place: str, shown: str) -> DataFrame:
    _require_delta(engine, shown)
    for name, size in _sizes(engine, f"{place}/_delta_log").items():
        # Both engines would take it for a commit that changed nothing. A power cut leaves such files.
        if not size and re.fullmatch(r"\d+\.json", name):
            raise DataError(f"{shown}: this table is damaged: its commit _delta_log/{name} is empty.")
    if engine.has_table_readers:
        # Sail cannot spell a path with a space, a bracket or Chinese in it.
        link = engine.scratch() / "table"
        link.symlink_to(_local(place))
        place = str(link)
        engine.tables[place] = shown
    return engine.spark.read.format("delta").load(place)


def _open_iceberg(engine: Engine, place: str, shown: str) -> DataFrame:
    if not _ICEBERG_METADATA.fullmatch(place.rpartition("/")[2]):
        place = f"{place}/metadata/{_current_metadata(_sizes(engine, f'{place}/metadata'), shown)}"
    if engine.has_table_readers:
        # Sail takes a folder and chooses by itself, so it is shown one with nothing else to choose.
        folder = engine.scratch()
        (folder / "metadata").mkdir()
        (folder / "metadata" / place.rpartition("/")[2]).symlink_to(_local(place))
        place = str(folder)
        engine.tables[place] = shown
    return engine.spark.read.format("iceberg").load(place)


def _current_metadata(names: Mapping[str, int], shown: str) -> str:
    """The file with the highest number. version-hint.text is written after a commit, and may lag behind it."""
    found = [match for match in map(_ICEBERG_METADATA.fullmatch, sorted(names)) if match]
    if not found:
        raise DataError(f"{shown}: this table is damaged: there is no *.metadata.json file in its folder metadata.")
    counts = Counter(int(match[1] or match[2]) for match in found)
    first, last = min(counts), max(counts)
    # A commit that lost a race leaves a second file of its number, and so does a table that was dropped and made again.
    is_one_history = counts[first] == counts[last] == 1 and len(counts) == last - first + 1
    newest = max(found, key=lambda match: int(match[1] or match[2]))[0]
    if not is_one_history or len({bool(match[1]) for match in found}) > 1:
        raise DataError(
            f"{shown}: only this table's catalog knows which of its metadata files is current. Read it as "
            f"table:CATALOG.DB.NAME, or give the path of that file, such as {shown}/metadata/{newest}."
        )
    return newest


def _open_from_catalog(engine: Engine, name: str, shown: str) -> DataFrame:
    parts = name.split(".")
    if not all(parts):
        raise UsageError(f"{shown}: give a table's name, such as table:sales.orders.")
    quoted = ".".join("`" + part.replace("`", "``") + "`" for part in parts)
    # Otherwise `text.notes` would be the file `notes`.
    with engine.setting("spark.sql.runSQLOnFiles", "false"):
        if not engine.spark.catalog.tableExists(quoted):
            raise DataError(
                f"{shown}: the session's catalog has no such table or view. For a Hive metastore, use --engine spark "
                "with its hive-site.xml in $SPARK_CONF_DIR, or a session that was made with enableHiveSupport()."
            )
    rows = engine.spark.sql(f"DESCRIBE TABLE EXTENDED {quoted}").collect()
    details = "\n".join(f"{row[0]} {row[1]}" for row in rows).partition("# Detailed Table Information")[2]
    for sign, what in _MISREAD_HIVE_TABLES.items():
        if "\nProvider hive\n" in details and re.search(sign, details, re.IGNORECASE):
            raise DataError(f"{shown} is {what}. Copy it to a plain table with the engine that wrote it.")
    if "\nProvider delta\n" in details.replace("DELTA", "delta"):
        _require_delta(engine, shown)
    if engine.is_ours and not engine.has_table_readers:
        # Spark remembers a table's files from an earlier run. In a caller's session, that is the caller's choice.
        engine.spark.catalog.refreshTable(quoted)
    return engine.spark.table(quoted)


def _require_delta(engine: Engine, shown: str) -> None:
    """The jar alone is not enough: the extension applies deletion vectors."""
    if not engine.has_table_readers and _DELTA_EXTENSION not in (engine.spark.conf.get(_EXTENSIONS, None) or ""):
        raise _no_delta(engine, shown)


def _no_delta(engine: Engine, shown: str) -> UsageError:
    spark = engine.spark.version
    if _release(spark) not in _DELTA and not _installed_delta():
        return UsageError(f"{shown} is a Delta table, and we know no connector for Spark {spark}. Use --engine sail.")
    package = _delta_package(spark, _DELTA.get(_release(spark)) or _installed_delta())
    return UsageError(
        f"{shown} is a Delta table, and this session started without its connector. Install the extra "
        "(pip install '.[delta]' in the project's folder) and read the table in a new process. Or give "
        f"--conf {_PACKAGES}={package} --conf {_EXTENSIONS}={_DELTA_EXTENSION} --conf {_CATALOG}={_DELTA_CATALOG}"
    )


def _no_iceberg(engine: Engine, shown: str) -> UsageError:
    spark = engine.spark.version
    if package := _iceberg_package(spark):
        return UsageError(
            f"{shown} is an Iceberg table, and this session started without its connector. Start the run, "
            f"or spark-submit, with --conf {_PACKAGES}={package}"
        )
    return UsageError(
        f"{shown} is an Iceberg table, and Iceberg has no connector for Spark {_release(spark)}. Use --engine sail "
        f"(pip install '.[sail]' in the project's folder), or pip install 'pyspark=={max(_ICEBERG)}.*'."
    )


def _installed_delta() -> str:
    try:
        return metadata.version("delta-spark")
    except metadata.PackageNotFoundError:
        return ""


def _delta_package(spark: str, delta: str) -> str:
    # From Delta 4.1 on, there is a jar for each release of Spark.
    release = "" if delta.startswith(("3.", "4.0.")) else f"_{_release(spark)}"
    return f"io.delta:delta-spark{release}_{_scala(spark)}:{delta}"


def _iceberg_package(spark: str) -> str | None:
    release = _release(spark)
    name = f"iceberg-spark-runtime-{release}_{_scala(spark)}"
    return f"org.apache.iceberg:{name}:{_ICEBERG[release]}" if release in _ICEBERG else None


def _release(spark: str) -> str:
    return ".".join(spark.split(".")[:2])


def _scala(spark: str) -> str:
    return "2.12" if spark.startswith("3.") else "2.13"


def _local(place: str) -> str:
    return os.path.abspath(place.removeprefix("file://"))


def _sizes(engine: Engine, folder: str) -> dict[str, int]:
    """Of the files in a folder, by name."""
    if is_connect(engine.spark):
        return {entry.name: entry.stat().st_size for entry in os.scandir(_local(folder))}
    path = gateway_of(engine.spark).jvm.org.apache.hadoop.fs.Path(folder)
    listed = path.getFileSystem(hadoop_settings(engine.spark)).listStatus(path)
    return {status.getPath().getName(): status.getLen() for status in listed}
