"""One version of a store: its definitions, its files and its history, and their form as JSON."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from uniques.errors import DataError

FORMAT = 1
VISITS, IDS, FIRSTS = "visits", "ids", "firsts"
SOURCE, DAY, KEY, SHARED = "source", "day", "key", "shared"
RESTORE = "Restore the store from a backup, or load the logs into a new one."


@dataclass(frozen=True)
class Part:
    """One Parquet file of the store."""

    name: str
    table: str
    size: int
    crc32: int
    rows: int
    # The least and greatest value of those of SOURCE, DAY and KEY that its table has.
    ranges: dict[str, list[int]]
    is_sorted: bool = True

    def reaches(self, column: str, least: int, greatest: int) -> bool:
        return self.ranges[column][0] <= greatest and least <= self.ranges[column][1]


@dataclass(frozen=True)
class Source:
    """A loaded file, or member of an archive, as known by its unpacked content."""

    number: int
    path: str
    digest: str
    size: int
    # Eight hex digits for each of its first hundred records; see `fingerprints.head`.
    head: str
    ends_line: bool = True
    format: str = ""
    # The earliest and latest instant of its records, in microseconds.
    span: list[int] = field(default_factory=list)
    has_clock: bool = False
    days: list[int] = field(default_factory=list)
    # The digests of the versions that it has replaced.
    earlier: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """One entry of the history."""

    command: str
    # When, in UTC; and a random name that the change's files carry too.
    at: str
    token: str
    # Each with `path`, `outcome` and `digest`, and with `read` if it was parsed.
    files: list[dict[str, Any]] = field(default_factory=list)
    ledger: dict[str, Any] = field(default_factory=dict)
    # Each with `day`, and the day's uniques `before` and `after`.
    days: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Manifest:
    # 0 is a store that nothing has been loaded into.
    version: int = 0
    definitions: dict[str, Any] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    # The source that was last loaded from each path.
    paths: dict[str, int] = field(default_factory=dict)
    # For each input: its file system's stamp, and its members' digests at that stamp.
    seen: dict[str, list[str]] = field(default_factory=dict)
    next_source: int = 0
    next_key: int = 0
    # The visits of earlier days are dropped.
    horizon: int | None = None
    salt: str = ""
    forgotten: list[str] = field(default_factory=list)
    # Files that running queries may still need, and when each fell out of use.
    retired: dict[str, int] = field(default_factory=dict)
    history: list[Change] = field(default_factory=list)

    def table(self, name: str) -> list[Part]:
        return [part for part in self.parts if part.table == name]

    @property
    def loaded_days(self) -> list[int]:
        """Sorted, and without the dropped ones."""
        days = {day for source in self.sources for day in source.days}
        return sorted(day for day in days if self.horizon is None or day >= self.horizon)


def encode(manifest: Manifest) -> bytes:
    """Two lines: the format and a checksum, then what the checksum covers."""
    body = json.dumps(manifest, default=vars, separators=(",", ":")).encode() + b"\n"
    return json.dumps({"uniques_store": FORMAT, "sha256": sha256(body).hexdigest()}).encode() + b"\n" + body


def decode(data: bytes, path: str) -> Manifest:
    first, _, body = data.partition(b"\n")
    try:
        header = json.loads(first)
        if header["uniques_store"] > FORMAT:
            raise DataError(
                f"{path}: a newer version of uniques wrote this store, in format {header['uniques_store']}; this one "
                f"reads up to format {FORMAT}. Upgrade uniques."
            )
        if header["sha256"] != sha256(body).hexdigest():
            raise ValueError("wrong checksum")
        found = json.loads(body)
        lists = {"parts": Part, "sources": Source, "history": Change}
        return Manifest(**found | {name: [kind(**item) for item in found[name]] for name, kind in lists.items()})
    except (ValueError, KeyError, TypeError):
        raise DataError(f"{path}: the store's manifest is damaged. {RESTORE}") from None
