"""An Iceberg table's columns and data files, each with the deletes that hold for it."""

import gzip
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from uniques.errors import DataError
from uniques.read.tables.columns import Column, Constants
from uniques.read.tables.deletes import DeleteFile, EqualityDeletes, PositionDeletes, Vector
from uniques.read.tables.iceberg.manifests import DATA, POSITION_DELETES, Listed, Locations, Partition, listed_files
from uniques.read.tables.iceberg.schema import iceberg_columns, mapped_names, partition_value, paths_by_id
from uniques.read.tables.pieces import Piece
from uniques.read.tables.snapshot import NeedsConnector
from uniques.read.tables.stored import StoredFile, opened

_FORMAT_VERSION = 3
_FILE_FORMATS = ("parquet", "orc", "avro")
# In place of a partition: equality deletes that were written with no partition spec hold in all.
_EVERYWHERE = None


def iceberg_table(metadata_path: str) -> tuple[Sequence[Column], list[Piece]]:
    metadata = _metadata(metadata_path)
    if metadata["format-version"] > _FORMAT_VERSION:
        raise NeedsConnector(f"is of format version {metadata['format-version']}")
    if metadata.get("encryption-keys"):
        raise NeedsConnector("is encrypted")
    table = _Table(metadata, Locations(metadata["location"], os.path.dirname(os.path.dirname(metadata_path))))
    if (current := metadata.get("current-snapshot-id")) in (None, -1):
        return table.columns, []
    snapshot = {each["snapshot-id"]: each for each in metadata["snapshots"]}[current]
    files = sorted(listed_files(snapshot, table.locations), key=lambda file: file.sequence)
    _require_all_files(files, snapshot.get("summary") or {})
    return table.columns, table.pieces(files)


class _Table:
    def __init__(self, metadata: dict[str, Any], locations: Locations) -> None:
        self.locations = locations
        mapping = (metadata.get("properties") or {}).get("schema.name-mapping.default")
        self.names = dict(mapped_names(json.loads(mapping))) if mapping else {}
        schemas = {each.get("schema-id", 0): each for each in metadata.get("schemas") or [metadata["schema"]]}
        self.columns = iceberg_columns(schemas.pop(metadata.get("current-schema-id", min(schemas))), self.names)
        # A delete may compare a column that has been dropped since.
        earlier = [column for schema in schemas.values() for column in iceberg_columns(schema, self.names)]
        self.paths = dict(paths_by_id([*earlier, *self.columns]))
        specs = metadata.get("partition-specs") or [{"spec-id": 0, "fields": metadata["partition-spec"]}]
        self.specs = {spec["spec-id"]: spec["fields"] for spec in specs}
        self.constants: dict[Partition, Constants] = {}

    def pieces(self, files: Sequence[Listed]) -> list[Piece]:
        vectors: dict[str | None, Vector] = {}
        # By the data file or else the partition that they are for; and by partition and key.
        positions: dict[str | Partition, list[DeleteFile]] = defaultdict(list)
        keys: dict[tuple[Partition | None, tuple[int, ...]], list[DeleteFile]] = defaultdict(list)
        for file in (file for file in files if file.content != DATA):
            if file.format == "puffin":
                vectors[file.target] = Vector(self.locations.path(file.path), file.offset or 0)
            elif file.content == POSITION_DELETES:
                positions[file.target or file.partition].append(DeleteFile(self._stored(file), file.sequence))
            else:
                is_partitioned = any(each["transform"] != "void" for each in self.specs[file.partition[0]])
                scope = file.partition if is_partitioned else _EVERYWHERE
                keys[scope, file.equality_ids].append(DeleteFile(self._stored(file), file.sequence))
        by_position = {scope: [PositionDeletes(deletes)] for scope, deletes in positions.items()}
        by_equality = defaultdict(list)
        for (scope, ids), deletes in keys.items():
            paths = [self.paths[number] for number in ids]
            inner_names = [[column.name for column in path[1:]] for path in paths]
            by_equality[scope].append(EqualityDeletes(deletes, [path[0] for path in paths], inner_names))
        return [
            Piece(
                self._stored(file),
                vectors.get(file.path),
                by_position.get(file.path, []) + by_position.get(file.partition, []),
                by_equality[file.partition] + by_equality[_EVERYWHERE],
                file.path,
                file.sequence,
            )
            for file in files
            if file.content == DATA
        ]

    def _stored(self, file: Listed) -> StoredFile:
        if file.format not in _FILE_FORMATS:
            raise NeedsConnector(f"has files of the format {file.format}")
        has_names = bool(self.names) or file.content == POSITION_DELETES
        path = self.locations.path(file.path)
        return StoredFile(path, file.format, file.size, self._constants(file.partition), has_names)

    def _constants(self, partition: Partition) -> Constants:
        """The files of a table that was Hive's do not hold their partition's columns."""
        if partition not in self.constants:
            spec, values = partition
            self.constants[partition] = {
                path[-1]: partition_value(value, path[-1].type)
                for field, value in zip(self.specs[spec], values, strict=True)
                if field["transform"] == "identity" and (path := self.paths.get(field["source-id"]))
            }
        return self.constants[partition]


def _metadata(path: str) -> Any:
    with opened(path) as stream:
        data = stream.read()
        try:
            return json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
        except (ValueError, EOFError, zlib.error) as error:
            raise DataError(f"it is cut or damaged ({error}).") from error


def _require_all_files(files: Sequence[Listed], summary: dict[str, str]) -> None:
    """A list of manifests that is cut right after its header would read as an empty table."""
    if not files and int(summary.get("total-data-files", 0)):
        raise DataError(f"this table is damaged: its manifests list none of its {summary['total-data-files']} files.")
