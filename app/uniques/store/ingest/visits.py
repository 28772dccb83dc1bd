"""Writes the records of a load into the store's tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import UniquesError
from uniques.ledger import Ledger
from uniques.read.wanted import FILE, Field
from uniques.store.table.days import LAST_HOUR, day_text
from uniques.store.table.draft import Draft, folded
from uniques.store.table.firsts import as_firsts
from uniques.store.table.keys import with_keys
from uniques.store.table.manifest import CLOCK, DAY, FIRSTS, HOUR, INSTANTS, SOURCE, VISITS, Source
from uniques.values import times
from uniques.values.rules import WEIGHT


def time_fields(column: str) -> tuple[Field, ...]:
    """What `add_visits` needs of the time column."""
    return Field(HOUR, column, "hour"), Field(CLOCK, column, "instant")


def spans_of(records: DataFrame) -> dict[int, tuple[list[int], bool]]:
    """By FILE: the earliest and latest instant, and whether any is not a midnight. Zones differ by quarter hours."""
    has_clock = (F.substring(HOUR, 12, 2) != "00") | (F.col(CLOCK) % (times.DAY // 96) != 0)
    found = records.groupBy(FILE).agg(F.min(CLOCK), F.max(CLOCK), F.bool_or(has_clock)).collect()
    return {file: ([first, last], clock) for file, first, last, clock in found}


def add_visits(draft: Draft, records: DataFrame, sources: Sequence[Source], ledger: Ledger) -> list[Source]:
    """FILE is each record's index in `sources`. Returns those with their days, hours and counts."""
    found: dict[int, list[tuple[int, int, int, int]]] = defaultdict(list)
    if ledger.kept:
        barred = _barred(draft, sources)
        rows = _write(draft, _less(draft, _numbered(draft, records, sources), barred), ledger.kept)
        days = rows.groupBy(SOURCE, DAY).agg(F.sum(WEIGHT), F.min(HOUR), F.max(HOUR))
        for number, day, count, first_hour, last_hour in days.collect():
            found[number].append((day, count, first_hour, last_hour))
        stored = sum(count for days in found.values() for _, count, _, _ in days)
        if stored > ledger.kept or (stored < ledger.kept and not (draft.manifest.forgotten or barred)):
            raise UniquesError(f"{ledger.kept:,} records were kept, but {stored:,} were written. Nothing was loaded.")
        ledger.set_aside("filtered", ledger.kept - stored)
        if (horizon := draft.manifest.horizon) is not None:
            late = sum(count for days in found.values() for day, count, _, _ in days if day < horizon)
            if late:
                draft.add(FIRSTS, as_firsts(rows.where(F.col(DAY) < horizon)), late)
    return [_filled(source, sorted(found[source.number])) for source in sources]


def _numbered(draft: Draft, records: DataFrame, sources: Sequence[Source]) -> DataFrame:
    """With SOURCE, DAY, HOUR and CLOCK as the tables have them."""
    numbers = [source.number for source in sources]
    if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        rows = records.withColumn(SOURCE, (F.col(FILE) + numbers[0]).cast("int"))
    else:
        rows = records.join(draft.small_table(list(enumerate(numbers)), f"{FILE} bigint, {SOURCE} int"), FILE)
    # An hour's label is such as 2025-03-02T09.
    day = F.datediff(F.substring(HOUR, 1, 10).cast("date"), F.lit(day_text(0)).cast("date"))
    rows = rows.drop(FILE).withColumn(DAY, day).withColumn(HOUR, F.substring(HOUR, 12, 2).cast("int"))
    # Counted from the day's start, the same few values come again each day, and take little room.
    return rows.withColumn(CLOCK, F.col(CLOCK) - F.col(DAY).cast("bigint") * times.DAY)


def _barred(draft: Draft, sources: Sequence[Source]) -> list[tuple[int, int, int]]:
    """Each grown source's number, with the first and last of some days that have been cleared since it came."""
    return [
        (source.number, first, last)
        for first, last, version in draft.manifest.cleared
        for source in sources
        if source.since < version and source.span
        if source.span[0] // times.DAY - 1 <= last and first <= source.span[1] // times.DAY + 1
    ]


def _less(draft: Draft, rows: DataFrame, barred: Sequence[tuple[int, int, int]]) -> DataFrame:
    if not barred:
        return rows
    is_barred = (F.col(SOURCE) == F.col("barred")) & F.col(DAY).between(F.col("first_day"), F.col("last_day"))
    return rows.join(draft.small_table(barred, "barred int, first_day int, last_day int"), is_barred, "left_anti")


def _write(draft: Draft, records: DataFrame, about: int) -> DataFrame:
    """Returns the rows with their keys, those of dropped days too, without computing them again."""
    rows, horizon = with_keys(draft, records, about), draft.manifest.horizon
    if horizon is not None:
        rows = draft.engine.hold(rows)
    live = rows if horizon is None else rows.where(F.col(DAY) >= horizon)
    instants = draft.read(INSTANTS, draft.add(INSTANTS, live, about, in_haste=True))
    draft.add(VISITS, folded(instants.drop(HOUR, CLOCK)), about, in_haste=True)
    return instants if horizon is None else rows


def _filled(source: Source, days: Sequence[tuple[int, int, int, int]]) -> Source:
    kept = sum(count for _, count, _, _ in days)
    left_out = source.counts.get("filtered", 0) + source.counts.get("kept", 0) - kept
    counts = source.counts | {"kept": kept} | ({"filtered": left_out} if left_out else {})
    hours = {str(day): ends for day, _, *ends in days if source.has_clock and ends != [0, LAST_HOUR]}
    return replace(source, days=[day for day, *_ in days], hours=hours, counts=counts)
