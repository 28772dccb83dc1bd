"""From the inputs that a user gives to the files and tables to read."""

import json
import re
import shutil
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from tempfile import NamedTemporaryFile
from typing import Any

from uniques.engines.scratch import scratch_folder
from uniques.errors import DataError, UsageError
from uniques.fs.filesystem import Entry, FileSystem
from uniques.fs.local import LocalFiles
from uniques.fs.locate import FileSystems
from uniques.fs.names import CATALOG_PREFIX, is_housekeeping
from uniques.read.files.tables import as_table, refuse_part_of_a_table, table_format
from uniques.read.tables.iceberg.versions import is_metadata_file
from uniques.read.tables.opening import in_catalog
from uniques.read.tables.snapshot import Snapshot

STANDARD_INPUT = "-"
# What the data files of tables are called.
_MAY_BE_IN_A_TABLE = re.compile(r".*\.(?:parquet|orc|avro)|bucket_\d+.*|\d{6}_\d.*|part-\d+-.*")
_PACKED = re.compile(r"(?i)\.(?:t?gz|gzip|bz2|xz|zstd?|deflate|snappy|lz4|zip|7z|parquet|pq|orc|avro|xlsx|ods)$")
_HELD_COPIES, _PACKED_BY = 4, 8


@dataclass(frozen=True)
class InputFile:
    entry: Entry
    filesystem: FileSystem
    # How many folders lie between the path that the user named and the file.
    depth: int = field(default=0, compare=False)
    is_standard_input: bool = False

    @property
    def name(self) -> str:
        """For the ledger and messages."""
        return STANDARD_INPUT if self.is_standard_input else self.entry.path


@dataclass
class Listing:
    # Files, tables and DataFrames in input order: as given, and folders by name.
    inputs: list[Any] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    # Every file and folder that was reached, resolved. No output may touch one.
    places: set[str] = field(default_factory=set)
    _seen: set[Hashable] = field(default_factory=set)
    _no_tables: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, given: Sequence[Any], filesystems: FileSystems) -> "Listing":
        listing, session = cls(), filesystems.session
        for each in given:
            if not isinstance(each, str):
                listing.inputs.append(each)
            elif each.startswith(CATALOG_PREFIX) and not LocalFiles().stat(each):
                listing._add_once(each, in_catalog(each))
            elif each == STANDARD_INPUT:
                listing._add_standard_input(filesystems)
            else:
                listing._add_path(each, filesystems.of(each))
        if not listing.inputs:
            raise DataError(
                f"no file to read in {', '.join(given)}. Dot files and markers such as _SUCCESS do not count."
            )
        for table in listing.inputs:
            if isinstance(table, Snapshot) and table.connector:
                session.needs.add(table.connector.kind)
                session.choice.need_spark(f"{table.name} needs Spark's connector: {table.connector.reason}")
        session.expect(sum(each.entry.size for each in listing.inputs) if listing.is_all_files else None)
        if session.choice.is_open:
            session.choice.expected += sum(map(_size_in_memory, listing.inputs))
        return listing

    @property
    def is_all_files(self) -> bool:
        return all(isinstance(each, InputFile) for each in self.inputs)

    @property
    def files(self) -> list[InputFile]:
        if not self.is_all_files:
            raise UsageError("a table or DataFrame cannot be used here. Give files.")
        return self.inputs

    def _add_once(self, identity: Hashable, item: InputFile | Snapshot) -> None:
        if identity not in self._seen:
            self._seen.add(identity)
            self.inputs.append(item)

    def _add_table(self, format_name: str, entry: Entry, filesystem: FileSystem) -> None:
        table = as_table(format_name, filesystem, entry.path)
        # A shallow clone's files lie in another table.
        self.places.update(map(filesystem.resolve, {piece.file.path.rpartition("/")[0] for piece in table.pieces}))
        self._add_once(entry.identity, table)

    def _add_standard_input(self, filesystems: FileSystems) -> None:
        """Tasks cannot share a pipe, and Spark may need to read it twice, so it is saved for the time of the run."""
        if STANDARD_INPUT in self._seen:
            return
        folder = filesystems.session.cleanup.enter_context(scratch_folder())
        with NamedTemporaryFile(dir=folder, delete=False) as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        entry = LocalFiles().stat(copy.name)
        assert entry
        self._add_once(STANDARD_INPUT, InputFile(entry, LocalFiles(), is_standard_input=True))

    def _add_path(self, path: str, filesystem: FileSystem) -> None:
        named = filesystem.stat(path)
        matches = [named] if named else filesystem.glob(path) if set(path) & set("*?[{") else []
        if not matches:
            raise DataError(f"{path}: no such file or folder. Check the path.")
        for match in sorted(matches, key=lambda match: match.path.split("/")):
            before = len(self.inputs)
            self._add(match, filesystem, depth=-1, is_named=bool(named))
            names = (each.entry.name for each in self.inputs[before:] if isinstance(each, InputFile))
            if any(map(_MAY_BE_IN_A_TABLE.fullmatch, names)):
                refuse_part_of_a_table(filesystem, filesystem.resolve(match.path), self._no_tables)

    def _add(self, entry: Entry, filesystem: FileSystem, depth: int, is_named: bool = False) -> None:
        if not is_named and is_housekeeping(entry.name):
            self.passed_over.append(entry.path)
            return
        self.places.add(filesystem.resolve(entry.path))
        if is_named and not entry.is_folder and is_metadata_file(entry.path):
            self._add_table("Iceberg", entry, filesystem)
            return
        if not entry.is_folder:
            self._add_once(entry.identity, InputFile(entry, filesystem, max(0, depth)))
            return
        if entry.identity in self._seen:
            return
        children = sorted(filesystem.children(entry.path), key=lambda child: child.name)
        if found := table_format(filesystem, entry.path, [child.name for child in children]):
            self._add_table(found, entry, filesystem)
            return
        self._seen.add(entry.identity)
        uncommitted = _uncommitted(children, filesystem)
        for child in children:
            if child.name in uncommitted:
                self.passed_over.append(child.path)
            else:
                self._add(child, filesystem, depth + 1)


def _size_in_memory(item: InputFile | Snapshot) -> int:
    """A guess on the safe side, from a local file's size and name."""
    if isinstance(item, Snapshot):
        return _HELD_COPIES * _PACKED_BY * (item.size or 0)
    is_packed = item.is_standard_input or _PACKED.search(item.entry.name)
    return _HELD_COPIES * (_PACKED_BY if is_packed else 1) * item.entry.size


def _uncommitted(children: Sequence[Entry], filesystem: FileSystem) -> set[str]:
    """Databricks leaves the files of unfinished and of overwritten writes in place, and says so in its markers."""
    names, found = {child.name for child in children}, set()
    for child in children:
        if marker := re.fullmatch(r"_started_(\d+)", child.name):
            if f"_committed_{marker[1]}" not in names:
                found |= {name for name in names if f"-tid-{marker[1]}-" in name}
        elif re.fullmatch(r"_committed_\d+", child.name) and child.size:
            with filesystem.open(child.path) as file:
                try:
                    found |= set(json.load(file)["removed"])
                except (ValueError, KeyError, TypeError):
                    raise DataError(f"{child.path}: this list of a write's files is damaged.") from None
    return found
