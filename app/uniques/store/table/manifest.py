"""One version of a store: its definitions, its files and its history, and their form as JSON."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

from uniques.errors import DataError
from uniques.store.table.days import LAST_HOUR, Hours, partial_among

FORMAT = 3
VISITS, INSTANTS, REPEATS, IDS, FIRSTS = "visits", "instants", "repeats", "ids", "firsts"
# The tables that hold the records of loaded files, day by day. Whatever leaves one must leave the others.
BY_DAY = (VISITS, INSTANTS, REPEATS)
SOURCE, DAY, KEY, SHARED, HOUR, CLOCK = "source", "day", "key", "shared", "hour", "clock"
_DAY_LENGTH = 86_400_000_000
# In microseconds: one, a millisecond, a second, a minute, an hour and a day.
GRAINS = (1, 1000, 1_000_000, 60_000_000, 3_600_000_000, _DAY_LENGTH)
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

    def reaches_any(self, column: str, ordered: Sequence[int]) -> bool:
        least, greatest = self.ranges[column]
        return bisect_left(ordered, least) < bisect_right(ordered, greatest)


@dataclass(frozen=True)
class Source:
    """A loaded file or member of an archive, known by its unpacked content; or a table, which has no digest."""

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
    # The largest of GRAINS in which all its times are whole.
    grain: int = 1
    # The largest of a second, a minute and an hour in which all its times are at the same point, or else 1.
    pace: int = 1
    # The days on which records count through it.
    days: list[int] = field(default_factory=list)
    # The digests of the versions that it has replaced.
    earlier: list[str] = field(default_factory=list)
    # The version of the store that first took it in. Growth leaves this as it is. Format 1 has 0.
    since: int = 0
    # Format 1 kept no instants.
    has_instants: bool = False
    # Its ledger when it was loaded: the number of records for `kept` and for each reason.
    counts: dict[str, int] = field(default_factory=dict)
    # By day number, the first and last hour of its records, where those are known and are not 0 and 23.
    hours: dict[str, list[int]] = field(default_factory=dict)
    # The part files that one load took from one job have the same number here. Any other source has its own.
    delivery: int = 0
    # The deliveries whose records it repeats, and the days of those records.
    twins: list[int] = field(default_factory=list)
    repeat_days: list[int] = field(default_factory=list)
    # The version in which --add let it count beside whatever was loaded.
    added_in: int = 0
    # The days on which its records were replaced, unloaded or left out.
    lost_days: list[int] = field(default_factory=list)
    # The first and last instant of each time in which a correction took its place.
    replaced: list[list[int]] = field(default_factory=list)
    # Checksums of its column names, and of its first and last lines; see `fingerprints.line_marks`.
    layout: str = ""
    lines: str = ""

    def without(self, days: Container[int]) -> "Source":
        hours = {day: ends for day, ends in self.hours.items() if int(day) not in days}
        return replace(self, days=[day for day in self.days if day not in days], hours=hours)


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
    # Days that were replaced or unloaded: the first, the last, and the version that did it.
    # A source from before that version gets no visits on them when it grows.
    cleared: list[list[int]] = field(default_factory=list)
    salt: str = ""
    forgotten: list[str] = field(default_factory=list)
    # Files that running queries may still need, and when each fell out of use.
    retired: dict[str, int] = field(default_factory=dict)
    history: list[Change] = field(default_factory=list)
    # The format that the store was made in, and the changes of spelling since then that its values have been through.
    first_format: int = FORMAT
    respelt: list[str] = field(default_factory=list)
    # The format that it was read in. It is always written in the newest.
    format: int = field(default=FORMAT, compare=False)

    def table(self, name: str) -> list[Part]:
        return [part for part in self.parts if part.table == name]

    def holding(self, table: str, column: str, values: Iterable[int]) -> list[Part]:
        """The parts of a table that may have one of the values."""
        ordered = sorted(values)
        return [part for part in self.table(table) if part.reaches_any(column, ordered)]

    @property
    def loaded_days(self) -> list[int]:
        """Sorted, and without the dropped ones."""
        days = {day for source in self.sources for day in source.days}
        return sorted(day for day in days if self.horizon is None or day >= self.horizon)

    @property
    def partial_days(self) -> set[int]:
        return partial_among(self.loaded_hours)

    @property
    def loaded_hours(self) -> Hours:
        hours: dict[int, list[int]] = {}
        for source in self.sources:
            for day in source.days:
                hours.setdefault(day, []).extend(source.hours.get(str(day), (0, LAST_HOUR)))
        return {day: (min(hours[day]), max(hours[day])) for day in self.loaded_days}


def encode(manifest: Manifest) -> bytes:
    """Two lines: the format and a checksum, then what the checksum covers."""
    content = {name: value for name, value in vars(manifest).items() if name != "format"}
    body = json.dumps(content, default=vars, separators=(",", ":")).encode() + b"\n"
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
        found |= {name: [kind(**item) for item in found[name]] for name, kind in lists.items()}
        manifest = Manifest(**found, format=header["uniques_store"])
        manifest = _with_counts(manifest) if manifest.format == 1 else manifest
        return _with_deliveries(manifest) if manifest.format < 3 and manifest.version else manifest
    except (ValueError, KeyError, TypeError):
        raise DataError(f"{path}: the store's manifest is damaged. {RESTORE}") from None


def _with_counts(manifest: Manifest) -> Manifest:
    """Format 1 has one ledger for each load. That is a file's own ledger if the load parsed no other."""
    counts = {}
    for change in manifest.history:
        parsed, ledger = [file["digest"] for file in change.files if "read" in file], change.ledger
        for digest in parsed:
            counts[digest] = {} if parsed[1:] else {"kept": ledger["kept"], **ledger["skipped"], **ledger["rejected"]}
    return replace(manifest, sources=[replace(s, counts=counts.get(s.digest, {})) for s in manifest.sources])


def _with_deliveries(manifest: Manifest) -> Manifest:
    """Before format 3 each source stands alone, only `cleared` tells which days it has lost, and `span` its grain."""

    def upgraded(source: Source) -> Source:
        reach = range(source.span[0] // _DAY_LENGTH, source.span[1] // _DAY_LENGTH + 1) if source.span else ()
        cleared = [(first, last) for first, last, version in manifest.cleared if source.since < version]
        lost = {day for day in reach if any(first <= day <= last for first, last in cleared)} if cleared else set()
        # Two instants are too few to tell of more than a minute.
        grain = max(unit for unit in GRAINS[:4] if not any(end % unit for end in source.span))
        return replace(source, delivery=source.number, lost_days=sorted(lost.difference(source.days)), grain=grain)

    return replace(manifest, sources=list(map(upgraded, manifest.sources)), first_format=manifest.format)
