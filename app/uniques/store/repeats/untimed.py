"""Files that were loaded in format 1 have no instants, so new records are compared with their days, ids and groups."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError
from uniques.plan.wanted import names
from uniques.store.repeats.corrections import Covered, has_whole_day
from uniques.store.repeats.deliveries import Delivery, Span, joined
from uniques.store.repeats.overlaps import rows_of
from uniques.store.table.draft import Draft
from uniques.store.table.instants import MOMENT, remove_days
from uniques.store.table.manifest import DAY, KEY, SOURCE, VISITS
from uniques.store.table.snapshot import among
from uniques.values.rules import WEIGHT


@dataclass(frozen=True)
class Untimed:
    draft: Draft
    earlier: Delivery
    # The new deliveries that share time with it.
    later: Sequence[Delivery]
    # The time of their shorter versions, which the store held beside it already.
    settled: Collection[Span]

    def refuse_repeats(self) -> None:
        if self.likeness > 0.5:
            replace, add = "--replace if it has the same records for that time", "--add if it is another server's"
            first, second = (replace, add) if self.likeness > 0.75 else (add, replace)
            raise DataError(
                f"{self.later[0].name}: most of its visits, for the time that they share, are also in "
                f"{self.earlier.name}. That file was loaded before the store kept instants, so only days, ids and "
                f"groups were compared. Nothing was loaded.\nGive {first}, or {second}."
            )

    @cached_property
    def likeness(self) -> float:
        """The share of one side's visits that the other has too."""
        has_clock = self.earlier.has_clock
        old_in_new, new_in_old = ("old <= new", "new <= old") if has_clock else ("old = new", "old = new")
        tests = "old > 0", "new > 0", f"old > 0 AND {old_in_new}", f"new > 0 AND {new_in_old}", "old * new > 0"
        counts = (F.expr(f"count(CASE WHEN {test} THEN 1 END)") for test in tests)
        old, new, old_found, new_found, shared = self._visits.agg(*counts).collect()[0]
        # One shared visit among others may be a health check.
        if not shared or (shared == 1 and max(old, new) > 1):
            return 0
        return float(max(old_found / old, new_found / new))

    def give_way(self, is_overwritten: bool) -> Covered:
        """On a day that the new files have in part, the old one keeps the records that they lack."""
        draft, number = self.draft, self.earlier.number
        rest = self._visits.withColumn(WEIGHT, F.expr("greatest(old - new, 0)"))
        found = {day: counts for day, *counts in rest.groupBy(DAY).agg(F.sum("old"), F.sum(WEIGHT)).collect()}
        whole = {
            day
            for day, (records, left) in found.items()
            if any(self._has_all_of(later, day, is_overwritten, 2 * left <= records) for later in self.later)
        }
        remove_days(draft, VISITS, {number}, set(found))
        rest = rest.where((F.col(WEIGHT) > 0) & ~among(DAY, whole)).withColumn(SOURCE, F.lit(number))
        draft.add(VISITS, rest, sum(left for _, left in found.values()) or 1)
        emptied = whole | {day for day, (_, left) in found.items() if not left}
        draft.update(sources=[s.without(emptied) if s.number == number else s for s in draft.manifest.sources])
        lacking, days = sum(found[day][1] for day in whole), {day for day, (records, _) in found.items() if records}
        return Covered(self.earlier, list(self.later), joined(each.span for each in self.later), 0, lacking, days)

    def _has_all_of(self, later: Delivery, day: int, is_overwritten: bool, is_rest_few: bool) -> bool:
        (first, last), earlier = later.day_range, self.earlier
        has_start = first < day or later.span[0] <= earlier.span[0] or not later.has_clock
        has_end = day < last or later.span[1] >= earlier.span[1] or not later.has_clock
        is_exported_again = has_whole_day(later, earlier, day, is_overwritten) and (is_overwritten or is_rest_few)
        return first <= day <= last and ((has_start and has_end) or is_exported_again)

    @cached_property
    def _visits(self) -> DataFrame:
        """Each visit on the new files' days, with its records in the `old` file, and the `new` ones in its span."""
        draft, number, visit = self.draft, self.earlier.number, (DAY, KEY, *names(self.draft.groups))
        days = {day for later in self.later for day in range(later.day_range[0], later.day_range[1] + 1)}
        days.intersection_update(self.earlier.sources[0].days)
        old = draft.read(VISITS, draft.manifest.holding(VISITS, DAY, days)).where(F.col(SOURCE) == number)
        new = rows_of(draft, self.later).where(F.col(MOMENT).between(*self.earlier.span))
        for first, last in joined(self.settled):
            new = new.where(~F.col(MOMENT).between(first, last))
        both = old.selectExpr(*visit, f"{WEIGHT} AS old", "0L AS new").union(new.selectExpr(*visit, "0L", WEIGHT))
        sums = F.sum("old").alias("old"), F.sum("new").alias("new")
        return draft.engine.hold(both.where(among(DAY, days)).groupBy(*visit).agg(*sums))
