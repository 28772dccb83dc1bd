"""Writes the records of a load into the store's tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.errors import UniquesError
from uniques.ledger import Ledger
from uniques.plan.wanted import FILE, Field
from uniques.store.table.draft import Draft
from uniques.store.table.firsts import as_firsts
from uniques.store.table.instants import Tally, less_spans, tallied, tallies
from uniques.store.table.keys import with_keys
from uniques.store.table.manifest import CLOCK, DAY, FIRSTS, HOUR, INSTANTS, SOURCE, Source
from uniques.values import times

# What the clock read in the store's zone.
_WALL = "wall"


def time_fields(column: str) -> tuple[Field, ...]:
    """What `add_instants` needs of the time column."""
    return Field(_WALL, column, "time"), Field(CLOCK, column, "instant")


def spans_of(records: DataFrame) -> dict[int, tuple[list[int], bool]]:
    """By FILE: the earliest and latest instant, and whether any is not a midnight."""
    has_clock = _wall_micros() % times.DAY != 0
    found = records.groupBy(FILE).agg(F.min(CLOCK), F.max(CLOCK), F.bool_or(has_clock)).collect()
    return {file: ([first, last], clock) for file, first, last, clock in found}


def add_instants(
    draft: Draft, records: DataFrame, sources: Sequence[Source], ledger: Ledger, days: range | None
) -> tuple[list[Source], dict[int, int]]:
    """FILE is each record's index in `sources`. Records outside `days` are left out.

    Returns the sources with their days, hours and counts; and by source, how many records `instants` has got.
    """
    found: dict[int, Tally] = defaultdict(Tally)
    outside, live, horizon = found.copy(), found.copy(), draft.manifest.horizon
    if ledger.kept:
        rows = numbered = _numbered(draft, records, sources)
        if days:
            is_inside = F.col(DAY).between(days[0], days[-1])
            rows, outside = rows.where(is_inside), tallies(rows.where(~is_inside))
        rows = _less_barred(draft, rows, sources)
        may_leave_out = draft.manifest.forgotten or rows is not numbered
        rows = _write(draft, rows, ledger.kept)
        found = live = tallies(rows)
        stored = sum(tally.records for tally in found.values())
        if stored > ledger.kept or (stored < ledger.kept and not may_leave_out):
            raise UniquesError(f"{ledger.kept:,} records were kept, but {stored:,} were written. Nothing was loaded.")
        ledger.set_aside("filtered", ledger.kept - stored)
        if horizon is not None and any(min(tally.hours) < horizon for tally in found.values()):
            live = tallies(rows.where(F.col(DAY) >= horizon))
            draft.add(FIRSTS, as_firsts(rows.where(F.col(DAY) < horizon)), stored)
    filled = [_filled(source, found[source.number], outside[source.number]) for source in sources]
    return filled, {source.number: live[source.number].records for source in sources}


def with_fewer_kept(source: Source, fewer: int, reason: str) -> Source:
    counts = Counter(source.counts)
    counts.update({"kept": -fewer, reason: fewer})
    return replace(source, counts={name: count for name, count in counts.items() if count or name == "kept"})


def _numbered(draft: Draft, records: DataFrame, sources: Sequence[Source]) -> DataFrame:
    """With SOURCE, DAY, HOUR and CLOCK as the tables have them."""
    numbers = [source.number for source in sources]
    if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        rows = records.withColumn(SOURCE, (F.col(FILE) + numbers[0]).cast("int"))
    else:
        rows = draft.small_table(list(enumerate(numbers)), f"{FILE} bigint, {SOURCE} int").join(records, FILE)
    since_midnight = F.pmod(_wall_micros(), F.lit(times.DAY))
    day, hour = F.round((_wall_micros() - since_midnight) / times.DAY), F.floor(since_midnight / (times.DAY // 24))
    rows = rows.withColumns({DAY: day.cast("int"), HOUR: hour.cast("int")}).drop(FILE, _WALL)
    # Counted from the day's start, the same few values come again each day, and take little room.
    return rows.withColumn(CLOCK, F.col(CLOCK) - F.col(DAY).cast("bigint") * times.DAY)


def _wall_micros() -> Column:
    """A run's session is in UTC, so the cast moves no time."""
    return F.unix_micros(F.col(_WALL).cast("timestamp"))


def _less_barred(draft: Draft, rows: DataFrame, sources: Sequence[Source]) -> DataFrame:
    """A grown file gets no records where its shorter version was replaced or unloaded."""
    cleared = [
        (source.number, first, last)
        for first, last, version in draft.manifest.cleared
        for source in sources
        if source.since < version and source.span
        if source.span[0] // times.DAY - 1 <= last and first <= source.span[1] // times.DAY + 1
    ]
    replaced = [(source.number, *span) for source in sources for span in source.replaced]
    return less_spans(draft, less_spans(draft, rows, cleared, by_day=True), replaced)


def _write(draft: Draft, records: DataFrame, about: int) -> DataFrame:
    """Returns the rows with their keys, those of dropped days too, without computing them again."""
    rows, horizon = with_keys(draft, records, about), draft.manifest.horizon
    if horizon is None:
        return draft.read(INSTANTS, draft.add(INSTANTS, rows, about, in_haste=True))
    rows = draft.engine.hold(rows)
    draft.add(INSTANTS, rows.where(F.col(DAY) >= horizon), about, in_haste=True)
    return rows


def _filled(source: Source, stored: Tally, outside: Tally) -> Source:
    source = with_fewer_kept(source, source.counts.get("kept", 0) - stored.records, "filtered")
    lost_days = sorted({*source.lost_days, *outside.hours})
    grain, pace = min(stored.grain, outside.grain), stored.pace_with(outside)
    return replace(tallied(source, stored, None), lost_days=lost_days, grain=grain, pace=pace)
