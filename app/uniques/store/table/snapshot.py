"""One version of a store, open for reading. Every file is checked before Spark reads it."""

import os
import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import IO, Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import DataError, UsageError
from uniques.packing.chunks import chunks_of
from uniques.plan.wanted import Field, names, numbered
from uniques.read.files.each_file import each_file
from uniques.read.files.listing import InputFile
from uniques.read.run import Run
from uniques.store.table.folder import DATA, StoreFolder
from uniques.store.table.manifest import (
    CLOCK,
    DAY,
    FIRSTS,
    HOUR,
    IDS,
    INSTANTS,
    KEY,
    REPEATS,
    RESTORE,
    SHARED,
    SOURCE,
    VISITS,
    Manifest,
    Part,
)
from uniques.values.columns import fold
from uniques.values.rules import WEIGHT

# Tasks take the checksums of more bytes than this.
_CHECKED_HERE = 256 << 20
# An engine may open all the files that a scan names at once, and a process may be allowed only 256 open files.
# So more than these are read as a folder of links.
_FILES_A_SCAN = 64
# One task sorts so many rows in less time than a shuffle takes to start.
_FEW_ROWS = 100_000
# Below this, planning again after each shuffle costs more time than it can win.
_MANY_ROWS = 20_000_000
_READ_OPTIONS = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false"}


class Snapshot:
    def __init__(self, run: Run, folder: StoreFolder, manifest: Manifest) -> None:
        self.run, self.folder, self.manifest = run, folder, manifest
        self.checked: dict[str, Part] = {}
        check_presence(folder, manifest)

    @property
    def groups(self) -> tuple[Field, ...]:
        """Each group's `column` as the user named it, and its `name` in the store's tables."""
        return numbered("by", tuple(self.manifest.definitions["by"]))

    @property
    def ids(self) -> tuple[Field, ...]:
        return numbered("id", tuple(self.manifest.definitions["id"]))

    @cached_property
    def loaded_days(self) -> list[int]:
        return self.manifest.loaded_days

    def group(self, column: str, option: str = "--by") -> Field:
        for group in sorted(self.groups, key=lambda group: group.column != column):
            if fold(group.column) == fold(column):
                return group
        kept = ", ".join(group.column for group in self.groups) or "none"
        is_time = fold(column) in (DAY, fold(self.manifest.definitions["time"]))
        cure = "It keeps days: give --every, --from and --to, or `day` in SQL." if is_time else ""
        raise UsageError(f"{option}: the store has no group {column!r}. Its groups are: {kept}. {cure}".strip())

    def group_names(self, by: Sequence[str]) -> list[str]:
        found = [self.group(column).name for column in by]
        if len(set(found)) < len(found):
            raise UsageError("--by names a group twice. Name it once.")
        return found

    @cached_property
    def engine(self) -> Engine:
        engine, rows = self.run.engine, sum(part.rows for part in self.manifest.parts)
        # Listing files that we name one by one is not worth a job.
        engine.suggest("spark.sql.sources.parallelPartitionDiscovery.threshold", "100000")
        # Spark judges by a file's size what to gather on the driver, and a megabyte of keys holds millions.
        engine.suggest("spark.sql.autoBroadcastJoinThreshold", "1m")
        _plan_for(engine, rows // 4)
        return engine

    def plan_for(self, rows: int) -> None:
        """The shuffles that follow take about so many rows."""
        _plan_for(self.engine, rows)

    def columns(self, table: str) -> dict[str, str]:
        ids, groups = (dict.fromkeys(names(fields), "string") for fields in (self.ids, self.groups))
        timed = {SOURCE: "int", DAY: "int", **groups, KEY: "bigint", HOUR: "int", CLOCK: "bigint", WEIGHT: "bigint"}
        return {
            VISITS: {SOURCE: "int", DAY: "int", **groups, KEY: "bigint", WEIGHT: "bigint"},
            INSTANTS: timed,
            REPEATS: timed,
            IDS: {KEY: "bigint", **ids},
            FIRSTS: {SOURCE: "int", DAY: "int", KEY: "bigint", SHARED: "boolean"},
        }[table]

    def read(self, table: str, parts: Sequence[Part] | None = None) -> DataFrame:
        """The rows of these parts, by default of the whole table."""
        parts = self.manifest.table(table) if parts is None else parts
        self.check(parts)
        spark, columns = self.engine.spark, self.columns(table)
        if not parts:
            return spark.range(0, 0, 1, 1).select(*(F.col("id").cast(kind).alias(n) for n, kind in columns.items()))
        reader = spark.read.schema(", ".join(f"{name} {kind}" for name, kind in columns.items()))
        reader = reader.options(**_READ_OPTIONS, **({} if self._is_linked else {"__globPaths__": "false"}))
        if not (self._is_linked and len(parts) > _FILES_A_SCAN):
            return reader.parquet(*(self.uri(f"{DATA}/{part.name}") for part in parts))
        links = self.engine.scratch()
        for part in parts:
            os.symlink(f"{self.folder.root}/{DATA}/{part.name}", links / part.name)
        return reader.parquet(f"file://{links}/")

    def small_table(self, rows: Sequence[Sequence[Any]], schema: str) -> DataFrame:
        """Some of the manifest's facts, to be joined to the store's rows. A branch for each would swamp the plan."""
        return F.broadcast(self.engine.spark.createDataFrame(list(rows), schema))

    def computed(self, frame: DataFrame) -> DataFrame:
        """The same rows, in no order, and no longer in need of the store's files."""
        held = self.engine.hold(frame)
        return held.coalesce(1) if held.count() <= _FEW_ROWS else held

    def check(self, parts: Sequence[Part]) -> None:
        unchecked = [part for part in parts if part.name not in self.checked]
        files = [_file(self.folder, part) for part in unchecked]
        for part, file, found in zip(unchecked, files, self.checksums(files), strict=True):
            if found != part.crc32:
                raise DataError(f"{file.entry.path}: this file of the store is damaged (wrong checksum). {RESTORE}")
            self.checked[part.name] = part

    def confirm(self) -> None:
        """After reading: an engine may take a lost file for one with no rows. One that is still there always was."""
        for part in self.checked.values():
            _file(self.folder, part)

    def checksums(self, files: Sequence[InputFile]) -> list[int]:
        return each_file(self.run.engine, files, _checksum, _CHECKED_HERE)

    def uri(self, inside: str) -> str:
        return self.folder.filesystem.uri(f"{self._root_for_spark}/{inside}")

    @property
    def _is_linked(self) -> bool:
        return self.folder.filesystem.is_direct and self.engine.is_local

    @cached_property
    def _root_for_spark(self) -> str:
        """Engines take `[` and `%` for patterns and escapes, and under an ASCII locale cannot spell Chinese."""
        if not self._is_linked or re.fullmatch(r"[\w/.-]+", self.folder.root, re.ASCII):
            return self.folder.root
        link = self.engine.scratch() / "store"
        os.symlink(self.folder.root, link)
        return str(link)


def check_presence(folder: StoreFolder, manifest: Manifest) -> None:
    """On HDFS each look is a call to the name node, so there only the files that are read are looked at."""
    for part in manifest.parts if folder.filesystem.is_direct else ():
        _file(folder, part)


def _file(folder: StoreFolder, part: Part) -> InputFile:
    path = f"{folder.root}/{DATA}/{part.name}"
    entry = folder.filesystem.stat(path)
    if entry is None:
        raise DataError(f"{path}: this file of the store is missing. {RESTORE}")
    if entry.size != part.size:
        raise DataError(
            f"{path}: this file of the store is damaged ({entry.size:,} bytes, not {part.size:,}). {RESTORE}"
        )
    return InputFile(entry, folder.filesystem)


def among(column: str, numbers: Iterable[int]) -> Column:
    """As `isin`, which would make a call to the JVM for each number."""
    if not (listed := sorted(set(numbers))):
        return F.lit(False)
    if listed[-1] - listed[0] < len(listed):
        return F.col(column).between(listed[0], listed[-1])
    return F.expr(f"`{column}` IN ({', '.join(map(str, listed))})")


def unmatched(rows: DataFrame, others: DataFrame, matches: Column) -> DataFrame:
    """As an anti join, but with `others` on the left, which an engine may keep in memory. They must have no nulls."""
    return others.join(rows, matches, "right").where(F.col(others.columns[0]).isNull()).select(*rows.columns)


def _plan_for(engine: Engine, rows: int) -> None:
    engine.size_shuffles(rows)
    engine.suggest("spark.sql.adaptive.enabled", str(rows > _MANY_ROWS).lower())


def _checksum(_path: str, stream: IO[bytes]) -> int:
    value = 0
    for chunk in chunks_of(stream):
        value = zlib.crc32(chunk, value)
    return value
