"""A source's instants are the truth about it. Its visits, days and hours are worked out from them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.store.table.days import LAST_HOUR
from uniques.store.table.draft import Draft, folded
from uniques.store.table.manifest import CLOCK, DAY, GRAINS, HOUR, INSTANTS, REPEATS, SOURCE, VISITS, Part, Source
from uniques.store.table.snapshot import Snapshot, among, unmatched
from uniques.values import times
from uniques.values.rules import WEIGHT

# An instant in microseconds since 1970.
MOMENT = "moment"
# A second, a minute and an hour.
_PACES = GRAINS[2:5]


@dataclass
class Tally:
    """What some rows hold of one source."""

    records: int = 0
    # By day, the first and last hour.
    hours: dict[int, list[int]] = field(default_factory=dict)
    grain: int = times.DAY
    # By each of _PACES, some of what its times leave over: all of it, if that is one value.
    rests: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))

    def pace_with(self, other: "Tally") -> int:
        return max((unit for unit in _PACES if len(self.rests[unit] | other.rests[unit]) == 1), default=1)


def instants_of(
    snapshot: Snapshot, numbers: Collection[int], days: range | None = None, table: str = INSTANTS
) -> DataFrame:
    """The rows of these sources, with MOMENT."""
    parts = snapshot.manifest.holding(table, SOURCE, numbers)
    rows = snapshot.read(table, [part for part in parts if not days or part.reaches(DAY, days[0], days[-1])])
    rows = rows.where(F.col(DAY).between(days[0], days[-1])) if days else rows
    return rows.where(among(SOURCE, numbers)).withColumn(MOMENT, _moment())


def less_spans(snapshot: Snapshot, rows: DataFrame, spans: Sequence[Sequence[int]], by_day: bool = False) -> DataFrame:
    """Each span is a source's number, and a first and last instant; or `by_day`, a first and last day."""
    if not spans:
        return rows
    table = snapshot.small_table(spans, "barred int, since bigint, until bigint")
    place = F.col(DAY) if by_day else _moment()
    is_barred = (F.col(SOURCE) == F.col("barred")) & place.between(F.col("since"), F.col("until"))
    return unmatched(rows, table, is_barred)


def tallies(rows: DataFrame) -> dict[int, Tally]:
    found: dict[int, Tally] = defaultdict(Tally)
    sums = F.sum(WEIGHT), F.min(_grain()), F.min(HOUR), F.max(HOUR)
    ends = [end(F.pmod(F.col(CLOCK), F.lit(unit))) for unit in _PACES for end in (F.min, F.max)]
    for number, day, records, grain, first, last, *rests in rows.groupBy(SOURCE, DAY).agg(*sums, *ends).collect():
        found[number].records += records
        found[number].grain = min(found[number].grain, grain)
        found[number].hours[day] = [first, last]
        for place, rest in enumerate(rests):
            found[number].rests[_PACES[place // 2]].add(rest)
    return found


def tallied(source: Source, tally: Tally, horizon: int | None) -> Source:
    """With the days and hours of the tally, after those that `compact --before` has dropped."""
    days = {*tally.hours, *(day for day in source.days if horizon is not None and day < horizon)}
    hours = {str(day): ends for day, ends in sorted(tally.hours.items()) if source.has_clock and ends != [0, LAST_HOUR]}
    return replace(source, days=sorted(days), hours=hours)


def restate(draft: Draft, numbers: Collection[int]) -> Mapping[int, Tally]:
    """After the instants of these sources have changed. Returns what counts of each."""
    if not numbers:
        return {}
    counted = tallies(instants_of(draft, numbers))
    has_repeats = draft.manifest.holding(REPEATS, SOURCE, numbers)
    repeated = tallies(instants_of(draft, numbers, table=REPEATS)) if has_repeats else defaultdict(Tally)
    remove_rows(draft, VISITS, draft.manifest.holding(VISITS, SOURCE, numbers), SOURCE, numbers)
    add_visits(draft, numbers, sum(tally.records for tally in counted.values()))

    def restated(source: Source) -> Source:
        source = tallied(source, counted[source.number], draft.manifest.horizon)
        return replace(source, repeat_days=sorted(repeated[source.number].hours))

    draft.update(sources=[restated(s) if s.number in numbers else s for s in draft.manifest.sources])
    return counted


def add_visits(draft: Draft, numbers: Collection[int], about: int) -> None:
    if about:
        draft.add(VISITS, folded(instants_of(draft, numbers).drop(HOUR, CLOCK, MOMENT)), about, in_haste=True)


def remove_rows(draft: Draft, table: str, parts: Sequence[Part], column: str, values: Collection[int]) -> None:
    def holds_others(part: Part) -> bool:
        least, greatest = part.ranges[column]
        return greatest - least >= len(values) or not set(values).issuperset(range(least, greatest + 1))

    # A file that holds nothing else needs no reading.
    draft.drop([part for part in parts if not holds_others(part)])
    draft.rewrite(table, list(filter(holds_others, parts)), lambda rows: rows.where(~among(column, values)))


def remove_days(draft: Draft, table: str, numbers: Collection[int], days: Collection[int]) -> None:
    """Of these sources only."""
    parts = [part for part in draft.manifest.holding(table, SOURCE, numbers) if part.reaches_any(DAY, sorted(days))]
    draft.rewrite(table, parts, lambda rows: rows.where(~(among(SOURCE, numbers) & among(DAY, days))))


def _grain() -> Column:
    """Of one row. CLOCK has the zone's offset in it, so only HOUR can tell a midnight."""
    found = F.when(F.col(HOUR) == 0, times.DAY).otherwise(GRAINS[-2])
    for coarser, finer in pairwise(GRAINS[-2::-1]):
        found = F.when(F.col(CLOCK) % coarser != 0, finer).otherwise(found)
    return found


def _moment() -> Column:
    return F.col(DAY).cast("bigint") * times.DAY + F.col(CLOCK)
