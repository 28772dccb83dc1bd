"""Which visits a question is about: a range of days, a condition on the groups and the day, and a segment of ids."""

from dataclasses import dataclass, field
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UsageError
from uniques.plan.wanted import Condition
from uniques.store.options import QueryOptions, RangeOptions
from uniques.store.questions.conditions import WHERE, Conditions
from uniques.store.table.days import day_number, day_text, gap_notes, gaps, hour_notes, partial_among, period_bounds
from uniques.store.table.keys import WORD_BITS, key_bit, key_word
from uniques.store.table.manifest import DAY, VISITS
from uniques.store.table.snapshot import Snapshot

# Of up to so many words, each task gets its own copy.
_BROADCAST_WORDS = 1_000_000


@dataclass(frozen=True)
class Selection:
    # Day numbers, both included. None leaves that end to the store.
    first: int | None = None
    last: int | None = None
    where: str | None = None
    did: tuple[str, ...] = ()
    never: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: RangeOptions) -> "Selection":
        first, last = (day_number(day) if day else None for day in (options.from_, options.to))
        segment = (options.did, options.never) if isinstance(options, QueryOptions) else ()
        return cls(first, last, options.where, *segment)

    @property
    def picking(self) -> list[Condition]:
        return [] if self.where is None else [Condition(WHERE, self.where, "--where")]

    @property
    def segment(self) -> list[Condition]:
        asked = (("did", self.did), ("never", self.never))
        return [Condition(f"{word}{n}", sql, f"--{word}") for word, each in asked for n, sql in enumerate(each)]


EVERYTHING = Selection()


@dataclass(frozen=True)
class DayRange:
    first: int
    last: int
    notes: list[str] = field(default_factory=list)


def day_range(snapshot: Snapshot, selection: Selection, reach: int = 0) -> DayRange:
    """Both ends of the range. The answer for a day also takes the `reach` days before it."""
    first, last, horizon = selection.first, selection.last, snapshot.manifest.horizon
    if first is not None and last is not None and first > last:
        raise UsageError(f"--from {day_text(first)} is after --to {day_text(last)}.")
    loaded, notes = snapshot.loaded_days or [horizon or 0], []
    if horizon is not None:
        dropped = f"`compact --before` has dropped the days before {day_text(horizon)}"
        if any(end - reach < horizon for end in (first, last) if end is not None) or (
            reach and first is None and horizon + reach > loaded[-1]
        ):
            cure = "a shorter --rolling, or " * bool(reach)
            raise DataError(f"{dropped}, and this range reaches them. Give {cure}a later --from and --to.")
        if first is None:
            first, notes = horizon + reach, [f"{dropped}, so this starts at {day_text(horizon + reach)}"]
        if selection.did or selection.never:
            notes.append(f"--did and --never see only the days from {day_text(horizon)} on")
    if first is None:
        first = loaded[0] if last is None else min(loaded[0], last)
    return DayRange(first, max(loaded[-1], first) if last is None else last, notes)


def range_notes(snapshot: Snapshot, selection: Selection, every: str | None = None) -> list[str]:
    """The days that are dropped, missing or partial."""
    days = day_range(snapshot, selection)
    missing = missing_days(snapshot, selection, days.first, days.last, every)
    return [*days.notes, *missing, *partial_notes(snapshot, days.first, days.last)]


def missing_days(
    snapshot: Snapshot, selection: Selection, first: int, last: int, every: str | None = None
) -> list[str]:
    """Notes on the days that these lack. At an end that the user has not set, the whole period is meant."""
    if every:
        first = period_bounds(first, every)[0] if selection.first is None else first
        last = period_bounds(last, every)[1] if selection.last is None else last
    return gap_notes(gaps(snapshot.loaded_days, first, last), every) if snapshot.loaded_days else []


def partial_notes(snapshot: Snapshot, first: int, last: int) -> list[str]:
    hours = snapshot.manifest.loaded_hours
    return hour_notes({day: hours[day] for day in partial_among(hours) if first <= day <= last})


def visits_between(snapshot: Snapshot, first: int, last: int, selection: Selection = EVERYTHING) -> DataFrame:
    """Those that meet the selection's SQL. Only a segment opens the files of other days."""
    where, segment = Conditions(snapshot, selection.picking), Conditions(snapshot, selection.segment)
    parts = [part for part in snapshot.manifest.table(VISITS) if part.reaches(DAY, first, last)]
    visits = snapshot.read(VISITS, parts).where(F.col(DAY).between(first, last))
    snapshot.plan_for(sum(part.rows for part in parts) // 4)
    if where.names:
        visits = where.added_to(visits).where(F.col(WHERE)).drop(WHERE)
    return _of_members(snapshot, visits, segment, len(selection.did)) if segment.names else visits


def _of_members(snapshot: Snapshot, visits: DataFrame, segment: Conditions, did: int) -> DataFrame:
    """The first `did` conditions are to be met, and the others never. As in a count, a row stands for 64 ids."""
    ever = [F.bit_or(key_bit(F.col(name))) for name in segment.names]
    masks = reduce(lambda one, other: one.bitwiseAND(other), [*ever[:did], *map(F.bitwise_not, ever[did:])])
    words = segment.added_to(snapshot.read(VISITS)).groupBy(key_word().alias("word"))
    members = words.agg(masks.alias("members")).where(F.col("members") != 0)
    if snapshot.manifest.next_key <= _BROADCAST_WORDS * WORD_BITS:
        members = F.broadcast(members)
    # An engine may keep the left side of a join in memory.
    theirs = members.join(visits, F.col("word") == key_word())
    return theirs.where(F.col("members").bitwiseAND(key_bit()) != 0).drop("word", "members")
