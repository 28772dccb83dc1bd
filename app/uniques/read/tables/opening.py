"""From a table that the user names to its snapshot. No engine is needed."""

import pyarrow as pa

from uniques.errors import DataError
from uniques.fs.filesystem import FileSystem
from uniques.fs.names import CATALOG_PREFIX
from uniques.read.tables.iceberg.versions import current_metadata
from uniques.read.tables.snapshot import Connector, NeedsConnector, Snapshot

# What metadata raises that lacks a part, or has one of another kind than the format says.
_DAMAGE = (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, pa.ArrowException)


def open_snapshot(kind: str, filesystem: FileSystem, path: str) -> Snapshot:
    """Of the "delta" or "iceberg" table in a folder, or of the Iceberg table whose metadata file this is."""
    # Most runs have no table, and these load the readers of Parquet and Avro.
    from uniques.read.tables.delta.log import log_files  # noqa: PLC0415
    from uniques.read.tables.delta.table import delta_table  # noqa: PLC0415
    from uniques.read.tables.iceberg.table import iceberg_table  # noqa: PLC0415

    place = path = path.rstrip("/")
    try:
        if kind == "delta":
            log = log_files(filesystem, path)
        else:
            place = current_metadata(filesystem, path)
        if not filesystem.is_direct:
            raise NeedsConnector("is not on a local disk")
        return Snapshot(path, *(delta_table(path, log) if kind == "delta" else iceberg_table(place)))
    except NeedsConnector as reason:
        return Snapshot(path, connector=Connector(kind, filesystem.uri(place), f"it {reason}"))
    except DataError as error:
        raise DataError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise DataError(f"{path}: this table's metadata is damaged ({error!r}).") from error


def in_catalog(name: str) -> Snapshot:
    """`name` is as the user gives it: table:db.name."""
    return Snapshot(name, connector=Connector("catalog", name.removeprefix(CATALOG_PREFIX), "it is in a catalog"))
