"""Measures how alike deliveries are in the time that they share.

Records are compared by instant, id and groups. Each id has one vote, so that a health check that calls every server in
the same second weighs no more than a visitor.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.plan.wanted import names
from uniques.store.repeats.deliveries import Delivery, Pair
from uniques.store.repeats.ticks import by_grain, tick
from uniques.store.table.draft import Draft
from uniques.store.table.instants import MOMENT, instants_of
from uniques.store.table.manifest import KEY, SOURCE
from uniques.store.table.snapshot import among
from uniques.values.rules import WEIGHT
from uniques.values.times import DAY

DELIVERY = "delivery"
# Large deliveries are first compared by about so many records each, which rules out nearly all pairs.
_SAMPLED_RECORDS = 2000
# A sample rules a pair out if it is less alike than this, and where the times are only dates, has so many ids.
_UNLIKE, _TELLING_IDS = 0.4, 100
# A whole vote. Parts of one are added up as integers, so that their order does not matter.
_VOTE = 1000
# Two counts that come about by chance differ by about the root of their sum. These are within a quarter of that.
_AS_OFTEN = f"16 * pow({WEIGHT} - theirs, 2) <= {WEIGHT} + theirs"


@dataclass(frozen=True)
class Side:
    """What one of two deliveries has in the time that they share."""

    ids: int = 0
    records: int = 0
    # For each id, the share of its records that the other delivery has as often.
    votes: int = 0
    # What the other has too.
    shared_ids: int = 0
    shared_records: int = 0
    # The ids that the other has in one of the same groups, and their votes on the records in those groups.
    common_ids: int = 0
    common_votes: int = 0

    @property
    def likeness(self) -> float:
        return self.votes / (_VOTE * self.ids) if self.ids else 0

    @property
    def is_contained(self) -> bool:
        return 0 < self.records == self.shared_records


@dataclass(frozen=True)
class Overlap:
    later: Side
    earlier: Side

    @property
    def likeness(self) -> float:
        """One may hold much more than the other, as a joined log does."""
        return max(self.later.likeness, self.earlier.likeness)

    @property
    def agreement(self) -> float:
        """The likeness of just the ids and groups that both have."""
        votes = min(self.later.common_votes, self.earlier.common_votes)
        return votes / (_VOTE * self.later.common_ids) if votes else 0


def overlaps(
    draft: Draft, pairs: Sequence[Pair], is_suspect: Callable[[Pair], bool] = lambda _: False
) -> dict[Pair, Overlap]:
    """Of the pairs that share records. Those that a sample shows to be unlike have its figures, unless suspect."""
    smallest = min((delivery.records for delivery in deliveries_in(pairs)), default=0)
    # The records that a file has lost since are still in its counts.
    has_lost = any(source.lost_days for delivery in deliveries_in(pairs) for source in delivery.sources)
    step = 1 if has_lost else max(1, smallest // _SAMPLED_RECORDS)
    found: dict[Pair, Overlap] = {}
    for grain, some in by_grain(pairs).items():
        found |= (sampled := _measured(draft, some, grain, step))
        if step > 1:
            doubted = {pair for pair, overlap in sampled.items() if _is_in_doubt(pair, overlap)}
            found |= _measured(draft, [pair for pair in some if pair in doubted or is_suspect(pair)], grain, 1)
    return {pair: overlap for pair, overlap in found.items() if overlap.later.shared_ids}


def deliveries_in(pairs: Iterable[Pair]) -> list[Delivery]:
    return list(dict.fromkeys(delivery for pair in pairs for delivery in pair))


def rows_of(draft: Draft, deliveries: Collection[Delivery]) -> DataFrame:
    """Their counted instants, with MOMENT and DELIVERY. Of loaded ones, only the days that the new ones reach."""
    ends = [end for delivery in deliveries if delivery.is_new for end in delivery.day_range]
    numbers = {source.number: delivery.number for delivery in deliveries for source in delivery.sources}
    # An instant can fall on a neighbouring day in a file that writes it with another offset.
    rows = instants_of(draft, numbers, range(min(ends) - 1, max(ends) + 2))
    if all(source == delivery for source, delivery in numbers.items()):
        return rows.withColumn(DELIVERY, F.col(SOURCE))
    return draft.small_table(list(numbers.items()), f"{SOURCE} int, {DELIVERY} int").join(rows, SOURCE)


def record_columns(draft: Draft) -> list[str]:
    """Rows that agree in these stand for the same record."""
    return [KEY, MOMENT, *names(draft.groups)]


def is_by_date(pair: Pair) -> bool:
    return DAY in (pair[0].grain, pair[1].grain)


def _is_in_doubt(pair: Pair, sampled: Overlap) -> bool:
    is_thin = is_by_date(pair) and min(sampled.later.ids, sampled.earlier.ids) < _TELLING_IDS
    may_agree = not pair[0].is_log and sampled.agreement > _UNLIKE and sampled.later.shared_ids > 1
    return is_thin or may_agree or sampled.likeness > _UNLIKE or sampled.earlier.is_contained


def _measured(draft: Draft, pairs: Sequence[Pair], grain: int, step: int) -> dict[Pair, Overlap]:
    """By one record in `step`."""
    if not pairs:
        return {}
    deliveries = deliveries_in(pairs)
    rows = rows_of(draft, deliveries).withColumn(MOMENT, tick(grain))
    if step > 1:
        # However short a shared time is, it starts and ends with some delivery's first or last record.
        is_at_an_end = among(MOMENT, (end for a, b in pairs if not is_by_date((a, b)) for end in a.shared_span(b)))
        rows = rows.where((F.pmod(F.hash(*record_columns(draft)), F.lit(step)) == 0) | is_at_an_end)
    rows = draft.engine.hold(rows.groupBy(DELIVERY, *record_columns(draft)).agg(F.sum(WEIGHT).alias(WEIGHT)))
    matches = _matches(draft, rows, deliveries)
    sharing = {tuple(row) for row in matches.select(DELIVERY, "other").distinct().collect()}
    pairs = [(a, b) for a, b in pairs if (a.number, b.number) in sharing or (step > 1 and is_by_date((a, b)))]
    sides = _sides(draft, rows, matches, pairs) if pairs else {}
    return {
        (a, b): Overlap(sides.get((a.number, b.number), Side()), sides.get((b.number, a.number), Side()))
        for a, b in pairs
    }


def _matches(draft: Draft, rows: DataFrame, deliveries: Sequence[Delivery]) -> DataFrame:
    """A row for each record that DELIVERY has WEIGHT times, and `other` has `theirs` times; both ways round."""
    columns = record_columns(draft)
    theirs = rows.select(F.col(DELIVERY).alias("other"), F.col(WEIGHT).alias("theirs"), *columns)
    theirs = theirs.toDF("other", "theirs", *(f"their_{name}" for name in columns))
    new = [delivery.number for delivery in deliveries if delivery.is_new]
    same = reduce(and_, (F.col(name).eqNullSafe(F.col(f"their_{name}")) for name in columns))
    is_once = ~among("other", new) | (F.col("other") < F.col(DELIVERY))
    # An engine may keep the left side of a join in memory.
    found = rows.where(among(DELIVERY, new)).join(theirs, same).where(is_once)
    found = draft.engine.hold(found.select(DELIVERY, "other", WEIGHT, "theirs", KEY, *names(draft.groups)))
    return found.union(found.select("other", DELIVERY, "theirs", WEIGHT, KEY, *names(draft.groups)))


def _sides(draft: Draft, rows: DataFrame, matches: DataFrame, pairs: Sequence[Pair]) -> dict[tuple[int, int], Side]:
    """By the numbers of a delivery and the other one."""
    spans = [(a.number, b.number, *a.shared_span(b)) for pair in pairs for a, b in (pair, pair[::-1])]
    wanted = draft.small_table(spans, f"{DELIVERY} int, other int, since bigint, until bigint")
    held = wanted.join(rows, DELIVERY).where(F.col(MOMENT).between(F.col("since"), F.col("until")))
    of_id, groups = (DELIVERY, "other", KEY), names(draft.groups)
    equal, shared = f"{WEIGHT} * CAST({_AS_OFTEN} AS INT)", f"least({WEIGHT}, theirs)"
    in_groups = (
        held.selectExpr(*of_id, *groups, WEIGHT, "0L AS theirs", "0L AS equal", "0L AS shared")
        .union(held.selectExpr("other", DELIVERY, KEY, *groups, "0L", WEIGHT, "0L", "0L"))
        .union(matches.selectExpr(*of_id, *groups, "0L", "0L", equal, shared))
        .groupBy(*of_id, *groups)
        .agg(*(F.sum(name).alias(name) for name in (WEIGHT, "theirs", "equal", "shared")))
        .where(F.col(WEIGHT) > 0)
        .withColumn("common", F.when(F.col("theirs") > 0, F.col(WEIGHT)).otherwise(0))
    )
    ids = in_groups.groupBy(*of_id).agg(*(F.sum(name).alias(name) for name in (WEIGHT, "equal", "shared", "common")))
    sums = ["1", WEIGHT, f"equal * {_VOTE} DIV {WEIGHT}", "if(shared > 0, 1, 0)", "shared"]
    sums += ["if(common > 0, 1, 0)", f"equal * {_VOTE} DIV greatest(common, 1)"]
    found = ids.groupBy(DELIVERY, "other").agg(*(F.expr(f"sum({sql}) AS sum{n}") for n, sql in enumerate(sums)))
    return {(row[0], row[1]): Side(*row[2:]) for row in found.collect()}
