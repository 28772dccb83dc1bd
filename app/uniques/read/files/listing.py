"""From the inputs that a user gives to the files and tables to read."""

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from uniques.errors import DataError, UsageError
from uniques.fs.filesystem import Entry, FileSystem
from uniques.fs.local import LocalFiles
from uniques.fs.locate import FileSystems
from uniques.fs.names import is_housekeeping, is_in_catalog, is_in_database
from uniques.fs.pipes import is_pipe
from uniques.ledger import LEDGER_FILE, ResultLayout
from uniques.plan.own_options import Own
from uniques.read.database import DatabaseSource
from uniques.read.files.tables import as_table, refuse_part_of_a_table, table_format
from uniques.read.origins import origins
from uniques.read.tables.iceberg.versions import is_metadata_file
from uniques.read.tables.opening import in_catalog
from uniques.read.tables.snapshot import Snapshot

# What the data files of tables are called.
_MAY_BE_IN_A_TABLE = re.compile(r".*\.(?:parquet|orc|avro)|bucket_\d+.*|\d{6}_\d.*|part-\d+-.*")
_PACKED = re.compile(r"(?i)\.(?:t?gz|gzip|bz2|xz|zstd?|deflate|snappy|lz4|zip|7z|parquet|pq|orc|avro|xlsx|ods)$")
# About how much smaller than its records a compressed or columnar file is.
PACKED_BY = 8


@dataclass(frozen=True)
class InputFile:
    entry: Entry
    filesystem: FileSystem
    # How many folders lie between the path that the user named and the file.
    depth: int = field(default=0, compare=False)
    # If the file is the saved copy of a pipe: what the user called that.
    pipe: str | None = None
    # If it is a part of one of our own results: how that was written.
    result: ResultLayout | None = None
    # The options after its path's `?` that the input's other files do not share.
    own: Own = ()

    @property
    def name(self) -> str:
        """For the ledger and messages. It tells apart two sheets of one workbook."""
        sheet = dict(self.own).get("sheet")
        return (self.pipe or self.entry.path) + (f"?sheet={sheet}" if sheet else "")

    @property
    def unpacked_size(self) -> int:
        """A guess on the safe side, from the file's size and name."""
        return self.entry.size * (PACKED_BY if self.pipe or _PACKED.search(self.entry.name) else 1)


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
        listing = cls(places=origins(given, filesystems))
        for each in given:
            if not isinstance(each, str):
                listing.inputs.append(each)
            elif is_in_catalog(each):
                listing._add_once(each, in_catalog(each))
            elif is_in_database(each):
                table = DatabaseSource.at(each)
                listing._add_once(table.place, table)
                listing.places.add(table.place)
            elif is_pipe(each):
                copy = LocalFiles().stat(filesystems.pipes.saved(each))
                assert copy
                listing._add_once(copy.identity, InputFile(copy, LocalFiles(), pipe=each))
            else:
                listing._add_path(each, filesystems.of(each))
        if not listing.inputs:
            raise DataError(
                f"no file to read in {', '.join(given)}. Dot files and markers such as _SUCCESS do not count."
            )
        return listing

    @property
    def is_all_files(self) -> bool:
        return all(isinstance(each, InputFile) for each in self.inputs)

    @property
    def files(self) -> list[InputFile]:
        if not self.is_all_files:
            raise UsageError("a table or DataFrame cannot be used here. Give files.")
        return self.inputs

    def _add_once(self, identity: Hashable, item: InputFile | Snapshot | DatabaseSource) -> None:
        if identity not in self._seen:
            self._seen.add(identity)
            self.inputs.append(item)

    def _add_table(self, format_name: str, entry: Entry, filesystem: FileSystem) -> None:
        table = as_table(format_name, filesystem, entry.path)
        # A shallow clone's files lie in another table.
        self.places.update(map(filesystem.resolve, {piece.file.path.rpartition("/")[0] for piece in table.pieces}))
        self._add_once(entry.identity, table)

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

    def _add(
        self,
        entry: Entry,
        filesystem: FileSystem,
        depth: int,
        is_named: bool = False,
        result: ResultLayout | None = None,
    ) -> None:
        if not is_named and is_housekeeping(entry.name):
            self.passed_over.append(entry.path)
            return
        self.places.add(filesystem.resolve(entry.path))
        if is_named and not entry.is_folder and is_metadata_file(entry.path):
            self._add_table("Iceberg", entry, filesystem)
            return
        if not entry.is_folder:
            self._add_once(entry.identity, InputFile(entry, filesystem, max(0, depth), result=result))
            return
        if entry.identity in self._seen:
            return
        children = sorted(filesystem.children(entry.path), key=lambda child: child.name)
        if found := table_format(filesystem, entry.path, [child.name for child in children]):
            self._add_table(found, entry, filesystem)
            return
        self._seen.add(entry.identity)
        uncommitted, layout = _uncommitted(children, filesystem), _layout(children, filesystem)
        for child in children:
            if child.name in uncommitted:
                self.passed_over.append(child.path)
            else:
                self._add(child, filesystem, depth + 1, result=layout if child.name.startswith("part-") else None)


def _layout(children: Sequence[Entry], filesystem: FileSystem) -> ResultLayout | None:
    for child in children:
        if child.name == LEDGER_FILE and not child.is_folder:
            with filesystem.open(child.path) as file:
                return ResultLayout.in_ledger(file.read())
    return None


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
