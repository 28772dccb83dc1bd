"""The next version of a store, while it is written."""

import secrets
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import UniquesError, UsageError
from uniques.fs.names import is_housekeeping
from uniques.read.files.listing import InputFile
from uniques.read.run import Run
from uniques.store.table.folder import DATA, STAGING, StoreFolder, stem
from uniques.store.table.manifest import BY_DAY, DAY, IDS, KEY, SOURCE, Change, Manifest, Part
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import WEIGHT

PART_ROWS = 2_000_000
_GRACE_SECONDS = 3600


class Draft(Snapshot):
    """A snapshot whose manifest changes as files are written. Nobody else sees that before `commit`."""

    def __init__(self, run: Run, folder: StoreFolder, base: Manifest) -> None:
        super().__init__(run, folder, base)
        self.base, self.token, self._written = base, secrets.token_hex(6), 0
        self.version = base.version + 1

    def update(self, **changes: Any) -> None:
        self.manifest = replace(self.manifest, **changes)

    def record(self, command: str, **details: Any) -> Change:
        """Enter the change in the history."""
        change = Change(command, datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"), self.token, **details)
        self.update(history=[*self.manifest.history, change])
        return change

    def retire_gently(self) -> None:
        """Leave replaced files on disk for a while, so that frequent loads do not keep restarting a long query."""
        now, kept = int(time.time()), {part.name for part in self.manifest.parts}
        waiting = {name: since for name, since in self.base.retired.items() if now - since < _GRACE_SECONDS}
        self.update(retired=waiting | {part.name: now for part in self.base.parts if part.name not in kept})

    def drop(self, parts: Collection[Part]) -> None:
        gone = {part.name for part in parts}
        self.update(parts=[part for part in self.manifest.parts if part.name not in gone])

    def rewrite(
        self, table: str, parts: Sequence[Part], edit: Callable[[DataFrame], DataFrame] = lambda rows: rows
    ) -> None:
        """A few files at a time, so that memory does not grow with the store. `edit` must take each row on its own."""
        for some in batches(parts, KEY if table == IDS else DAY, PART_ROWS * self.engine.slots):
            about, are_folded = sum(part.rows for part in some), all(part.is_sorted for part in some)
            self._add_sorted(table, edit(self.read(table, some)), about, folds=not are_folded)
            self.drop(some)

    def add(self, table: str, rows: DataFrame, about: int, in_haste: bool = False) -> list[Part]:
        """Write about so many rows, in files that each cover a narrow range of days or keys.

        Sorting many rows would double the time of a load, so `in_haste` leaves that to `compact`.
        """
        if in_haste and about > PART_ROWS // 4:
            return self._write(table, self._typed(table, rows), is_sorted=False)
        return self._add_sorted(table, rows, about, folds=True)

    def _add_sorted(self, table: str, rows: DataFrame, about: int, folds: bool) -> list[Part]:
        order, count = [KEY] if table == IDS else [DAY, KEY], -(-about // PART_ROWS)
        rows = self._typed(table, rows)
        rows = rows.repartitionByRange(count, *order) if count > 1 else rows.repartition(1)
        if folds and table in BY_DAY:
            rows = folded(rows)
        return self._write(table, rows.sortWithinPartitions(*order), is_sorted=True)

    def _typed(self, table: str, rows: DataFrame) -> DataFrame:
        return rows.select(*(F.col(name).cast(kind).alias(name) for name, kind in self.columns(table).items()))

    def commit(self) -> Manifest:
        """The manifest that now stands. Raises if another writer came first."""
        if self.manifest == self.base:
            return self.base
        manifest = replace(self.manifest, version=self.version)
        try:
            self._create()
            self.folder.commit(manifest, self.token)
        except BaseException as error:
            # The failure may have come after the step that counts.
            latest = self.folder.latest()
            landed = any(change.token == self.token for change in latest.history)
            # A write to an object store that got no answer may land yet. The next commit sweeps if it does not.
            is_decided = self.folder.filesystem.atomic_rename or latest.version >= self.version
            if not landed and (is_decided or isinstance(error, UsageError)):
                self.discard()
            if not (landed and isinstance(error, Exception)):
                raise
            return latest
        return manifest

    def discard(self) -> None:
        with suppress(OSError):
            self.folder.remove_files_of(self.version, self.token)

    def _create(self) -> None:
        if not self._written:
            self.folder.create(self.token)

    def _write(self, table: str, rows: DataFrame, is_sorted: bool) -> list[Part]:
        self._create()
        filesystem, root, name = self.folder.filesystem, self.folder.root, stem(self.version, self.token)
        # A new name each time, since an object store may still list a folder that was just removed.
        staging = f"{STAGING}/{name}/{table}-{secrets.token_hex(4)}"
        filesystem.make_folder(f"{root}/{STAGING}/{name}")
        self.engine.suggest("spark.sql.parquet.compression.codec", "zstd")
        if is_sorted or not self.engine.is_local:
            self.engine.write(rows, self.uri(staging), "parquet")
        else:
            # With no order to keep, every engine can write on all its threads.
            rows.write.parquet(f"{self.uri(staging)}/", compression="zstd")
        entries = filesystem.children(f"{root}/{staging}") if filesystem.stat(f"{root}/{staging}") else []
        written = [entry for entry in entries if not is_housekeeping(entry.name)]
        if not (written or self.engine.is_local):
            raise UniquesError(f"{root}: Spark's tasks did not write where this process can see. Share the folder.")
        files, footers = [], []
        for entry in written:
            with filesystem.open(entry.path) as stream:
                footer = pq.read_metadata(stream)
            self._written += 1
            if footer.num_rows:
                path = f"{root}/{DATA}/{name}-{table}-{self._written}.parquet"
                filesystem.rename(entry.path, path)
                filesystem.seal(path)
                # The move has changed the file's times, and a task refuses a file that is not as it was listed.
                files.append(InputFile(filesystem.stat(path) or replace(entry, path=path), filesystem))
                footers.append(footer)
        filesystem.remove(f"{root}/{STAGING}/{name}")
        parts = [
            Part(file.entry.name, table, file.entry.size, crc32, footer.num_rows, _ranges(footer), is_sorted)
            for file, footer, crc32 in zip(files, footers, self.checksums(files), strict=True)
        ]
        self.checked |= {part.name: part for part in parts}
        self.update(parts=[*self.manifest.parts, *parts])
        return parts


def batches(parts: Sequence[Part], column: str, rows: int) -> list[list[Part]]:
    """Neighbours in a column, of about so many rows together. Unsorted files whose ranges overlap stay together."""
    found: list[list[Part]] = []
    size = end = 0
    for part in sorted(parts, key=lambda part: part.ranges[column]):
        least, greatest = part.ranges[column]
        if not found or (size + part.rows > rows and (part.is_sorted or least >= end)):
            found.append([])
            size, end = 0, greatest
        found[-1].append(part)
        size, end = size + part.rows, max(end, greatest)
    return found


def folded(rows: DataFrame) -> DataFrame:
    """Rows that differ only in WEIGHT become one."""
    return rows.groupBy(*(name for name in rows.columns if name != WEIGHT)).agg(F.sum(WEIGHT).alias(WEIGHT))


def _ranges(footer: Any) -> dict[str, list[int]]:
    groups = [group for group in map(footer.row_group, range(footer.num_row_groups)) if group.num_rows]
    ranges = {}
    for index, name in enumerate(footer.schema.names):
        if name in (SOURCE, DAY, KEY):
            statistics = [group.column(index).statistics for group in groups]
            ranges[name] = [min(found.min for found in statistics), max(found.max for found in statistics)]
    return ranges
