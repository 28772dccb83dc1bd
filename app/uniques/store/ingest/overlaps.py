"""Measures how many records the files of a load share with each other and with loaded ones.

Two records are the same if their instant, id and groups are. Sources of format 1 have no instants, so there a record
of the same day, id and groups is the same if it lies within the source's span.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.read.wanted import names
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import CLOCK, DAY, INSTANTS, KEY, SOURCE, VISITS, Manifest, Source
from uniques.store.table.snapshot import among
from uniques.values import times
from uniques.values.rules import WEIGHT

# So many records of each file are looked at first. Only if many of those are shared are all compared.
_SAMPLED_RECORDS = 2000
# A row for so many records is always looked at, since a few such rows can be most of a file.
_HEAVY = 20
# The instant, or for format 1 the day; which of the two; and how many of a row's records its file has not had before.
_WHEN, _BY_DAY, _FRESH = "moment", "by_day", "fresh"


@dataclass(frozen=True)
class Overlaps:
    """Of a draft that holds the new sources beside the loaded ones."""

    draft: Draft
    new: Collection[int]
    # By number, the earlier versions of the files that have grown. Only what such a file has gained is in question.
    before: Mapping[int, Source]

    @cached_property
    def repeated(self) -> dict[int, int]:
        """The sources of which most records are in others, each with its number of records.

        For a loaded source, only the new ones count as others.
        """
        if not self._rivals:
            return {}
        if self._sample_step > 1:
            shared = self._shared(self._sample_step)
            if all(4 * self._sample_step * count < self._loaded_size(number) for number, count in shared.items()):
                return {}
        shared = self._shared(1)
        return {number: size for number, size in self._sizes(shared).items() if 2 * shared[number] > size}

    def partners(self, numbers: Collection[int]) -> dict[int, Counter[int]]:
        """For each of these sources, how many of its records each other source has."""
        rows, unit = self.draft.engine.hold(self._rows(1)), self._unit
        theirs = rows.select(*(F.col(name).alias(f"their_{name}") for name in rows.columns))
        same = reduce(and_, (F.col(name).eqNullSafe(F.col(f"their_{name}")) for name in unit))
        is_new, other_is_new = among(SOURCE, self.new), among(f"their_{SOURCE}", self.new)
        are_rivals = (is_new != other_is_new) | (is_new & ~F.col(_BY_DAY) & (F.col(SOURCE) != F.col(f"their_{SOURCE}")))
        offered = F.when(is_new, F.col(f"their_{WEIGHT}")).otherwise(F.col(f"their_{_FRESH}"))
        pairs = rows.where(among(SOURCE, numbers)).join(theirs, same).where(are_rivals)
        found: dict[int, Counter[int]] = defaultdict(Counter)
        for number, other, count in (
            pairs.groupBy(SOURCE, f"their_{SOURCE}").agg(F.sum(F.least(F.col(_FRESH), offered))).collect()
        ):
            found[number][other] = count
        return found

    @cached_property
    def _rivals(self) -> dict[int, Source]:
        """The sources whose span meets that of a new one, and those new ones. Most nights there is none."""
        sources = [source for source in self.draft.manifest.sources if source.span and source.days]
        everyone, newcomers = _Spans(sources), _Spans([source for source in sources if source.number in self.new])
        return {
            source.number: source
            for source in sources
            if (everyone.meeting(source) > 1 if source.number in self.new else newcomers.meeting(source))
        }

    @cached_property
    def _sample_step(self) -> int:
        can_sample = all(source.has_instants and source.has_clock for source in self._rivals.values())
        return max(1, min(map(self._loaded_size, self._rivals)) // _SAMPLED_RECORDS) if can_sample else 1

    def _loaded_size(self, number: int) -> int:
        """At most as many records as the source has, by the manifest alone."""
        source, earlier, manifest = self._rivals[number], self.before.get(number), self.draft.manifest
        has_lost_days = any(source.since < version for _, _, version in manifest.cleared)
        if has_lost_days or source.days[0] < (manifest.horizon or source.days[0]) or (earlier and not earlier.counts):
            return 0
        return source.counts["kept"] - (earlier.counts["kept"] if earlier else 0)

    @property
    def _unit(self) -> list[str]:
        return [KEY, _WHEN, _BY_DAY, *names(self.draft.groups)]

    def _shared(self, step: int) -> dict[int, int]:
        """For each source, how many of its records are in others. One record in a row of `step` is looked at."""
        is_new, records, unit = among(SOURCE, self.new), F.col(WEIGHT), Window.partitionBy(*self._unit)
        in_loaded = F.sum(F.when(is_new, 0).otherwise(records)).over(unit)
        in_new, gained = (F.sum(F.when(is_new, F.col(name)).otherwise(0)).over(unit) for name in (WEIGHT, _FRESH))
        in_others = F.when(~is_new, gained).when(F.col(_BY_DAY), in_loaded).otherwise(in_loaded + in_new - records)
        shared = self._rows(step).select(SOURCE, F.least(F.col(_FRESH), in_others).alias("shared"))
        return {row[0]: row[1] for row in shared.groupBy(SOURCE).agg(F.sum("shared")).collect() if row[1]}

    def _sizes(self, numbers: Collection[int]) -> dict[int, int]:
        if not numbers:
            return {}
        now = self._read(self.draft.manifest, VISITS, numbers)
        had = self._read(self.draft.base, VISITS, self.before.keys() & numbers).withColumn(WEIGHT, -F.col(WEIGHT))
        # A half-written last line that is gone again must not make a file look smaller than what it shares.
        return {row[0]: max(1, row[1]) for row in now.union(had).groupBy(SOURCE).agg(F.sum(WEIGHT)).collect()}

    def _rows(self, step: int) -> DataFrame:
        """One row for each source and unit, with its WEIGHT and how much of that is _FRESH."""
        draft, records, when, nothing = self.draft, F.col(WEIGHT), F.col(_WHEN), F.lit(0).cast("bigint")

        def shaped(rows: DataFrame, by_day: bool, weight: Column, fresh: Column) -> DataFrame:
            moment = F.col(DAY).cast("bigint") if by_day else when
            figures = {_WHEN: moment, _BY_DAY: F.lit(by_day), WEIGHT: weight, _FRESH: fresh}
            return rows.select(SOURCE, KEY, *names(draft.groups), *(one.alias(name) for name, one in figures.items()))

        def instants(manifest: Manifest, numbers: Collection[int]) -> DataFrame:
            rows = self._read(manifest, INSTANTS, numbers, self._days)
            rows = rows.withColumn(_WHEN, F.col(DAY).cast("bigint") * times.DAY + F.col(CLOCK))
            is_sampled = (F.pmod(F.hash(KEY, _WHEN), F.lit(step)) == 0) | (records >= _HEAVY)
            return rows.where(is_sampled) if step > 1 else rows

        timed, fresh = instants(draft.manifest, self._rivals), records
        grown = [source for source in self.before.values() if source.number in self._rivals]
        if grown_untimed := [source for source in grown if source.span and not source.has_instants]:
            timed = timed.join(self._spans(grown_untimed), SOURCE, "left")
            fresh = F.when(when.between(F.col("first"), F.col("last")), nothing).otherwise(records)
        kinds = [shaped(timed, False, records, fresh)]
        if grown:
            kinds.append(shaped(instants(draft.base, [source.number for source in grown]), False, nothing, -records))
        if untimed := [source for source in self._rivals.values() if not source.has_instants]:
            visits = self._read(draft.manifest, VISITS, [source.number for source in untimed], self._days)
            spans = visits.join(self._spans(untimed), SOURCE)
            theirs = spans.select(*(F.col(name).alias(f"their_{name}") for name in spans.columns))
            same = [F.col(name).eqNullSafe(F.col(f"their_{name}")) for name in (KEY, DAY, *names(draft.groups))]
            is_within = reduce(and_, same) & when.between(F.col("their_first"), F.col("their_last"))
            within = instants(draft.manifest, self._rivals.keys() & self.new).join(theirs, is_within, "left_semi")
            had = self._read(draft.base, VISITS, [source.number for source in grown], self._days)
            kinds += [shaped(visits.union(within.select(*visits.columns)), True, records, records)]
            kinds += [shaped(had, True, nothing, -records)]
        sums = F.sum(WEIGHT).alias(WEIGHT), F.greatest(F.sum(_FRESH), nothing).alias(_FRESH)
        return reduce(lambda one, other: one.union(other), kinds).groupBy(SOURCE, *self._unit).agg(*sums)

    @cached_property
    def _days(self) -> set[int]:
        """An instant can fall on a neighbouring day in a file that writes it with another offset."""
        sources = (source for source in self._rivals.values() if source.number in self.new)
        return {day + shift for source in sources for day in source.days for shift in (-1, 0, 1)}

    def _spans(self, sources: Sequence[Source]) -> DataFrame:
        spans = [(source.number, *source.span) for source in sources]
        return self.draft.small_table(spans, f"{SOURCE} int, first bigint, last bigint")

    def _read(
        self, manifest: Manifest, table: str, numbers: Collection[int], days: Collection[int] | None = None
    ) -> DataFrame:
        parts, ordered = manifest.holding(table, SOURCE, numbers), sorted(days or ())
        if ordered:
            parts = [part for part in parts if part.reaches_any(DAY, ordered)]
        rows = self.draft.read(table, parts).where(among(SOURCE, numbers))
        return rows.where(F.col(DAY).between(ordered[0], ordered[-1])) if ordered else rows


class _Spans:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.firsts, self.lasts = (sorted(source.span[end] for source in sources) for end in (0, 1))

    def meeting(self, source: Source) -> int:
        """Those that start by its end, less those that end before its start."""
        return bisect_right(self.firsts, source.span[1]) - bisect_left(self.lasts, source.span[0])
