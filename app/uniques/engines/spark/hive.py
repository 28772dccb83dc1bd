"""Opens a table or view of the session's catalog, and makes up for what Spark gets wrong about Hive's tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from uniques.engines.engine import Engine
from uniques.engines.private import described_partitions
from uniques.engines.shipping import is_connect
from uniques.errors import DataError, UsageError

# Spark reads these Hive tables as loose files.
_MISREAD = {
    r"\btransactional=true": "a Hive ACID table, whose deletes and updates Spark would not see",
    r"\bskip\.(header|footer)\.line\.count=[1-9]": "a Hive table whose header or footer Spark would take for rows",
    r"InputFormat \S*Hoodie": "a Hudi table, of which Spark alone would read old rows too",
}
# In an analysed plan, each table stands under such a line.
_IN_A_PLAN = re.compile(r"SubqueryAlias (spark_catalog\..+)")
PARTITIONED = "# Partition Information"
# What DESCRIBE says of a table, by the name of the line. A line that it lacks is empty.
Details = defaultdict[str, str]


def from_catalog(engine: Engine, name: str, shown: str) -> tuple[DataFrame, set[str]]:
    """The rows, and the providers of the tables behind them, such as "hive" and "delta"."""
    quoted = quoted_name(name, shown)
    if not is_known(engine, quoted):
        raise DataError(
            f"{shown}: the session's catalog has no such table or view. For a Hive metastore, use --engine spark "
            "with its hive-site.xml in $SPARK_CONF_DIR, or a session that was made with enableHiveSupport()."
        )
    providers = set()
    for table, details in tables_behind(engine, quoted):
        provider = details["Provider"].lower()
        providers.add(provider)
        if provider == "hive":
            _refuse_misread(details, shown if table == quoted else f"{shown} reads {table}, which")
            _include_subfolders(engine, details)
        if engine.is_ours and provider:
            # Spark remembers a table's files from an earlier run. In a caller's session, that is the caller's choice.
            engine.spark.catalog.refreshTable(table)
    return engine.spark.table(quoted), providers


def is_known(engine: Engine, quoted: str) -> bool:
    # Otherwise `text.notes` would be the file `notes`.
    with engine.setting("spark.sql.runSQLOnFiles", "false"):
        return engine.spark.catalog.tableExists(quoted)


def quoted_name(name: str, shown: str) -> str:
    parts = name.split(".")
    if not all(parts):
        raise UsageError(f"{shown}: give a table's name, such as table:sales.orders.")
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def tables_behind(engine: Engine, name: str) -> Iterator[tuple[str, Details]]:
    """The table itself, or all that a view reads through any number of other views; each with its details."""
    if (details := details_of(engine, name))["Provider"]:
        yield name, details
        return
    plan = engine.spark.sql(f"EXPLAIN EXTENDED SELECT * FROM {name}").collect()[0][0]
    for table in dict.fromkeys(_IN_A_PLAN.findall(plan)):
        yield table, details_of(engine, table)


def details_of(engine: Engine, name: str) -> Details:
    """The table's columns are listed first, and may have the same names as its details."""
    rows = [(row[0], row[1]) for row in engine.spark.sql(f"DESCRIBE TABLE EXTENDED {name}").collect()]
    details = defaultdict(str, dropwhile(lambda row: row[0] != "# Detailed Table Information", rows))
    details[PARTITIONED] = "yes" if PARTITIONED in dict(rows) else ""
    return details


def _refuse_misread(details: Details, subject: str) -> None:
    text = "\n".join(f"{key} {value}" for key, value in details.items())
    for sign, what in _MISREAD.items():
        if re.search(sign, text, re.IGNORECASE):
            raise DataError(f"{subject} is {what}. Copy it to a plain table with the engine that wrote it.")


def _include_subfolders(engine: Engine, details: Details) -> None:
    """Hive on Tez writes a UNION into folders such as HIVE_UNION_SUBDIR_1, which Spark passes over (SPARK-28098)."""
    engine.set("mapreduce.input.fileinputformat.input.dir.recursive", "true")
    # Only Hive's readers heed that. For these formats they are slower than Spark's own, and lack some of its types.
    if (kind := re.search("Parquet|Orc", details["Serde Library"])) and _has_subfolders(engine, details):
        engine.set(f"spark.sql.hive.convertMetastore{kind[0]}", "false")


def _has_subfolders(engine: Engine, details: Details) -> bool:
    home = details["Location"].rstrip("/")
    lister = engine.spark.read.format("binaryFile").options(recursiveFileLookup="true", __globPaths__="false")
    for root in [home, *(place for place in _partition_folders(engine, details) if not place.startswith(f"{home}/"))]:
        # The folder of an empty table or partition need not exist.
        with suppress(AnalysisException):
            depth = root.rstrip("/").replace(":///", ":/").count("/") + 1
            below = (file.replace(":///", ":/").split("/")[depth:-1] for file in lister.load(root).inputFiles())
            if any("=" not in folder for folders in below for folder in folders):
                return True
    return False


def _partition_folders(engine: Engine, details: Details) -> list[str]:
    """A partition may lie anywhere. SQL tells that for one at a time, and the JVM's catalog for all at once."""
    if is_connect(engine.spark) or not details[PARTITIONED]:
        return []
    listed = described_partitions(engine.spark, details["Database"], details["Table"])
    return re.findall(r"^\s*Location: (.*)", listed, re.MULTILINE)
