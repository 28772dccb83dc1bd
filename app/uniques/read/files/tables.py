"""Tells a table's folder from a folder of files. A table keeps deleted rows in its files, so only its log is right."""

import re
from collections.abc import Collection
from contextlib import suppress

from uniques.errors import DataError
from uniques.fs.filesystem import FileSystem
from uniques.read.tables.iceberg.versions import ICEBERG_METADATA
from uniques.read.tables.opening import open_snapshot
from uniques.read.tables.snapshot import Snapshot

_READ = {"Delta": "delta", "Iceberg": "iceberg"}
# A table's folder holds all these names.
_MARKS = {
    "Delta": {"_delta_log"},
    "Hudi": {".hoodie"},
    "Paimon": {"snapshot", "schema", "manifest"},
    "Spark streaming": {"_spark_metadata"},
    "Hive ACID": {"_orc_acid_version"},
}
_ACID_FOLDER = re.compile(r"(?:base|(?:delete_)?delta_0\d{6})_0\d{6}(?:_v?\d+)*")


def table_format(filesystem: FileSystem, folder: str, names: Collection[str]) -> str | None:
    if found := next((name for name, marks in _MARKS.items() if marks.issubset(names)), None):
        return found
    if any(map(_ACID_FOLDER.fullmatch, names)):
        return "Hive ACID"
    with suppress(NotADirectoryError):
        if "metadata" in names and any(map(ICEBERG_METADATA.fullmatch, filesystem.names(f"{folder}/metadata"))):
            return "Iceberg"
    return None


def as_table(format_name: str, filesystem: FileSystem, folder: str) -> Snapshot:
    if format_name not in _READ:
        raise DataError(
            f"{folder}: it is a {format_name} table, whose files also hold rows that do not count. Read it in Spark "
            "with its own connector, and give uniques.run that DataFrame, or table:db.name."
        )
    return open_snapshot(_READ[format_name], filesystem, folder)


def refuse_part_of_a_table(filesystem: FileSystem, path: str, checked: set[str]) -> None:
    """Looks at the folders above a resolved path, but not at those in `checked`, which it adds to."""
    inner, folder = path, path.rpartition("/")[0]
    while folder.strip("/") and not folder.endswith(":/") and folder not in checked:
        checked.add(folder)
        # A folder above may be huge, or closed to this user.
        with suppress(OSError):
            marks = ("_delta_log", ".hoodie", "_spark_metadata", "_orc_acid_version", "metadata")
            names = [inner.rpartition("/")[2], *(mark for mark in marks if filesystem.stat(f"{folder}/{mark}"))]
            if found := table_format(filesystem, folder, names):
                raise DataError(
                    f"{path}: it is a part of the {found} table {folder}, and may hold deleted rows. Name the table's "
                    "folder, and choose rows with --where."
                )
        inner, folder = folder, folder.rpartition("/")[0]
