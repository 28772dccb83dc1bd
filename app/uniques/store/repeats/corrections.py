"""A twin that lacks records of an earlier one is a correction. With --replace it takes that one's place."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uniques.store.repeats.deliveries import Delivery, Pair, Span, joined
from uniques.store.repeats.overlaps import DELIVERY, deliveries_in, record_columns, rows_of
from uniques.store.repeats.ticks import tick
from uniques.store.repeats.twins import streams
from uniques.store.table.draft import Draft
from uniques.store.table.instants import MOMENT
from uniques.store.table.manifest import DAY, KEY
from uniques.values.rules import WEIGHT


@dataclass
class Covered:
    """The time of an earlier delivery that later twins cover."""

    earlier: Delivery
    later: list[Delivery]
    spans: list[Span]
    # How many records it has in that time, and how many of those the later ones lack.
    records: int = 0
    lacking: int = 0
    days: set[int] = field(default_factory=set)
    lacking_days: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Corrections:
    draft: Draft
    twins: Sequence[Pair]
    # Every delivery, with the earlier of each pair before the later.
    order: Sequence[Delivery]
    # The deliveries that a new one has been written over.
    overwritten: Collection[Delivery]
    # What all these twins are compared in.
    grain: int

    def found(self, may_replace: bool) -> list[Covered]:
        """What is covered, in each stream of twins that lacks records.

        A file that lacks most records and most ids is a part of the other, such as one server's share of a joined log.
        """
        covered, stream_of = self._covered(), streams(self.twins)
        rows = self._rows(covered, stream_of)
        self._count(covered, rows)
        records, lacking = Counter[int](), Counter[int]()
        for earlier, each in covered.items():
            records[stream_of[earlier]] += each.records
            lacking[stream_of[earlier]] += each.lacking
        corrected, overwritten = set(+lacking), {stream_of[each] for each in self.overwritten if each in stream_of}
        if may_replace:
            corrected |= overwritten
        elif thin := {stream for stream in corrected - overwritten if 2 * lacking[stream] > records[stream]}:
            corrected -= thin & _lacking_most_ids(rows)
        return [each for earlier, each in covered.items() if stream_of[earlier] in corrected]

    def _covered(self) -> dict[Delivery, Covered]:
        later: dict[Delivery, list[Delivery]] = defaultdict(list)
        for one, earlier in self.twins:
            later[earlier].append(one)
        return {
            earlier: Covered(earlier, ones, joined(self._span(one, earlier) for one in ones))
            for earlier, ones in later.items()
        }

    def _span(self, later: Delivery, earlier: Delivery) -> Span:
        """Without the minute or day in which it was cut, since it may have only a part of that."""
        first, last = later.span_beside(earlier)
        if not may_share_a_cut(later, earlier):
            return first, last
        return (first + 1, last) if later.has_moved_on_from(earlier) else (first, last - 1)

    def _rows(self, covered: Mapping[Delivery, Covered], stream_of: Mapping[Delivery, int]) -> DataFrame:
        """The earlier deliveries' records, each with `is_covered` and how many of it the later ones are `lacking`."""
        draft, deliveries, columns = self.draft, deliveries_in(self.twins), record_columns(self.draft)
        places = [(d.number, stream_of[d], place, d.is_new) for place, d in enumerate(self.order) if d in stream_of]
        rows = rows_of(draft, deliveries).withColumn("exact", F.col(MOMENT)).withColumn(MOMENT, tick(self.grain))
        sums = F.sum(WEIGHT).alias(WEIGHT), F.min("exact").alias("first"), F.max("exact").alias("last")
        rows = rows.groupBy(DELIVERY, DAY, *columns).agg(*sums)
        rows = draft.small_table(places, f"{DELIVERY} int, stream int, place int, is_new boolean").join(rows, DELIVERY)
        after = Window.partitionBy("stream", *columns).orderBy(F.desc("place"))
        after = after.rowsBetween(Window.unboundedPreceding, -1)
        # Loaded deliveries add up, so what one of them takes of the new records is not left for the next.
        left = F.coalesce(F.sum(F.expr(f"CASE WHEN is_new THEN {WEIGHT} ELSE -{WEIGHT} END")).over(after), F.lit(0))
        rows = rows.withColumn("lacking", F.greatest(F.col(WEIGHT) - F.greatest(left, F.lit(0)), F.lit(0)))
        spans = [(earlier.number, *span) for earlier, each in covered.items() for span in each.spans]
        table = draft.small_table(spans, "covered int, since bigint, until bigint")
        is_covered = (F.col(DELIVERY) == F.col("covered")) & F.col(MOMENT).between(F.col("since"), F.col("until"))
        rows = table.join(rows, is_covered, "right").withColumn("is_covered", F.col("covered").isNotNull())
        return draft.engine.hold(
            rows.select(DELIVERY, "stream", DAY, KEY, "first", "last", WEIGHT, "lacking", "is_covered", "since")
        )

    def _count(self, covered: Mapping[Delivery, Covered], rows: DataFrame) -> None:
        sums = F.sum(WEIGHT), F.sum("lacking"), F.min("first"), F.max("last")
        found = rows.groupBy(DELIVERY, DAY, "is_covered", "since").agg(*sums).drop("since").collect()
        inside = Counter[tuple[int, int]]()
        for number, day, is_covered, records, *_ in found:
            inside[number, day] += records * is_covered
        by_number = {earlier.number: each for earlier, each in covered.items()}
        if self.grain > 1:
            # Cut times do not tell which instants are to go. The rows do.
            for one in covered.values():
                one.spans = []
        for number, day, is_covered, records, lacking, first, last in found:
            if (each := by_number.get(number)) is None:
                continue
            # A correction may have removed a day's first or last records too, but not most of them.
            is_overwritten = each.earlier in self.overwritten
            is_rest_few = is_overwritten or records <= inside[number, day]
            has_day = any(has_whole_day(later, each.earlier, day, is_overwritten) for later in each.later)
            if is_covered or (has_day and is_rest_few):
                each.records, each.lacking = each.records + records, each.lacking + lacking
                each.spans = joined([*each.spans, (first, last)])
                each.days.add(day)
                if lacking:
                    each.lacking_days.add(day)


def may_share_a_cut(later: Delivery, earlier: Delivery) -> bool:
    """Whether they are windows of different grains, where one may start or end within a tick of the other."""
    return later.grain_with(earlier) > 1 and (later.has_moved_on_from(earlier) or earlier.has_moved_on_from(later))


def has_whole_day(later: Delivery, earlier: Delivery, day: int, is_overwritten: bool) -> bool:
    """Whether it is another export of the earlier one's days, or of one of them, and no window cut at some hour."""
    first, last = later.day_range
    if not first <= day <= last or later.has_moved_on_from(earlier) or earlier.has_moved_on_from(later):
        return False
    return is_overwritten or first == last or later.day_range == earlier.day_range


def _lacking_most_ids(rows: DataFrame) -> set[int]:
    ids = rows.where("is_covered").groupBy("stream", KEY).agg(F.max("lacking").alias("lacking"))
    found = ids.groupBy("stream").agg(F.expr("sum(if(lacking > 0, 1, -1))")).collect()
    return {stream for stream, balance in found if balance > 0}
