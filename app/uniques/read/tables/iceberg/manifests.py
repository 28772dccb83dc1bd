"""The files of an Iceberg snapshot, as its manifests list them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from uniques.errors import DataError
from uniques.formats.avro.container import Container
from uniques.read.tables.snapshot import NeedsConnector, on_this_machine
from uniques.read.tables.stored import opened

DATA, POSITION_DELETES, EQUALITY_DELETES = 0, 1, 2
_REMOVED = 2
_FILE_PATH_ID = 2147483546
_BOUNDS = ("lower_bounds", "upper_bounds")
_NAN = float("nan")
# By its partition spec's id, and its values.
Partition = tuple[int, tuple[Any, ...]]


@dataclass(frozen=True)
class Listed:
    content: int
    # As the table spells it.
    path: str
    format: str
    size: int
    partition: Partition
    sequence: int
    equality_ids: tuple[int, ...]
    # The one data file that these deletes are for, if they say so; and where in a Puffin file their vector starts.
    target: str | None
    offset: int | None


@dataclass(frozen=True)
class Locations:
    """Iceberg's paths are absolute. A table that was copied or moved has the same files below its new folder."""

    written_in: str
    folder: str

    def path(self, location: str) -> str:
        below = _bare(location).removeprefix(_bare(self.written_in).rstrip("/") + "/")
        if below != _bare(location) and os.path.exists(beside := f"{self.folder}/{below}"):
            return beside
        return on_this_machine(location)


def listed_files(snapshot: dict[str, Any], locations: Locations) -> Iterator[Listed]:
    """The oldest manifest first."""
    if "manifest-list" in snapshot:
        _, manifests = _records(locations.path(snapshot["manifest-list"]))
    else:
        manifests = [{"manifest_path": path} for path in snapshot["manifests"]]
    for manifest in reversed(manifests):
        header, entries = _records(locations.path(manifest["manifest_path"]), manifest.get("manifest_length") or 0)
        spec = int(manifest.get("partition_spec_id", header.get(b"partition-spec-id", 0)))
        for entry in entries:
            if entry["status"] != _REMOVED:
                # A new file has no number of its own yet, and takes its manifest's.
                own = entry.get("sequence_number")
                yield _listed(entry["data_file"], spec, manifest.get("sequence_number") or 0 if own is None else own)


def _listed(file: dict[str, Any], spec: int, sequence: int) -> Listed:
    if file.get("key_metadata"):
        raise NeedsConnector("is encrypted")
    content, target = file.get("content") or DATA, file.get("referenced_data_file")
    if content == POSITION_DELETES and not target:
        least, most = ({pair["key"]: pair["value"] for pair in file.get(end) or ()} for end in _BOUNDS)
        if least.get(_FILE_PATH_ID) and least[_FILE_PATH_ID] == most.get(_FILE_PATH_ID):
            target = least[_FILE_PATH_ID].decode()
    # So that two NaNs are one partition.
    values = tuple(_NAN if value != value else value for value in file["partition"].values())
    described = file["file_path"], file["file_format"].lower(), file["file_size_in_bytes"], (spec, values), sequence
    return Listed(content, *described, tuple(file.get("equality_ids") or ()), target, file.get("content_offset"))


def _records(path: str, least_size: int = 0) -> tuple[dict[bytes, bytes], list[dict[str, Any]]]:
    with opened(path) as stream:
        try:
            file = Container(stream)
            # Avro has no end mark, so a cut between two blocks would lose files unnoticed.
            if file.size < least_size:
                raise EOFError("it is shorter than the table says")
            return file.metadata, [record for block, _ in file.blocks() for record in block]
        # Each codec's library has errors of its own.
        except Exception as error:
            raise DataError(f"it is cut or damaged ({error!r}).") from error


def _bare(location: str) -> str:
    """Writers spell one local folder as /a, file:/a and file:///a."""
    return location.removeprefix("file://").removeprefix("file:")
