"""Of the records that twins share, one copy counts. The others wait in the table `repeats`, in case that one goes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.store.repeats.deliveries import Delivery, Pair
from uniques.store.repeats.overlaps import DELIVERY, deliveries_in, record_columns, rows_of
from uniques.store.repeats.ticks import tick_among
from uniques.store.repeats.twins import streams
from uniques.store.table.draft import Draft, folded
from uniques.store.table.instants import MOMENT, instants_of, remove_rows, restate
from uniques.store.table.manifest import CLOCK, INSTANTS, REPEATS, SOURCE, Source
from uniques.store.table.snapshot import among
from uniques.values.rules import WEIGHT

_COUNTED = "counted"


def count_once(draft: Draft, twins: Sequence[Pair], order: Sequence[Delivery]) -> None:
    """Sets aside what the new deliveries repeat. `order` has the earlier of each pair before the later.

    Deliveries that are no twins of each other are in one layer, where their records add up. A record counts as often as
    the layer that has it most often. So a joined log adds nothing to the logs that it was joined from.
    """
    stream_of, deliveries, columns = streams(twins), deliveries_in(twins), record_columns(draft)
    layers = [(each.number, stream_of[each], layer) for each, layer in _layers(twins, order).items()]
    rows = folded(rows_of(draft, deliveries)).withColumn(MOMENT, tick_among(twins))
    rows = draft.small_table(layers, f"{DELIVERY} int, stream int, layer int").join(rows, DELIVERY)
    record = Window.partitionBy("stream", *columns)
    in_layer = Window.partitionBy("stream", *columns, "layer").orderBy(SOURCE, "day", CLOCK)
    rows = rows.withColumn("so_far", F.sum(WEIGHT).over(in_layer.rowsBetween(Window.unboundedPreceding, 0)))
    had = F.max("so_far").over(record.orderBy("layer").rangeBetween(Window.unboundedPreceding, -1))
    rows = rows.withColumn(_COUNTED, _within_weight(F.col("so_far") - F.coalesce(had, F.lit(0))))

    new = [delivery for delivery in deliveries if delivery.is_new]
    numbers = {source.number for delivery in new for source in delivery.sources}
    rows, about = draft.engine.hold(rows.where(among(SOURCE, numbers))), sum(delivery.records for delivery in new)
    remove_rows(draft, INSTANTS, draft.manifest.holding(INSTANTS, SOURCE, numbers), SOURCE, numbers)
    _write_apart(draft, rows, about)
    repeated = {
        source.number: sorted(
            {other.sources[0].delivery for other in deliveries if _is_kin(delivery, other, stream_of)}
        )
        for delivery in new
        for source in delivery.sources
    }
    draft.update(sources=[replace(s, twins=repeated.get(s.number, s.twins)) for s in draft.manifest.sources])


def hand_over(draft: Draft, leaving: Collection[Source]) -> None:
    """Before sources go: the records that their twins have too count through those."""
    numbers, deliveries = {source.number for source in leaving}, {source.delivery for source in leaving}
    days = {day + shift for source in leaving for day in source.days for shift in (-1, 0, 1)}
    heirs = [
        source
        for source in draft.manifest.sources
        if source.number not in numbers and deliveries.intersection(source.twins)
        if days.intersection(source.repeat_days)
    ]
    if not heirs:
        return
    theirs = {source.number for source in heirs}
    rows = folded(instants_of(draft, theirs, table=REPEATS).union(instants_of(draft, numbers)))
    gone = [Delivery([source], is_new=False) for source in leaving if source.days]
    rows = rows.withColumn(MOMENT, tick_among(product((Delivery([heir], is_new=False) for heir in heirs), gone)))
    is_leaving, record = among(SOURCE, numbers), Window.partitionBy(*record_columns(draft))
    waiting = F.when(is_leaving, 0).otherwise(F.col(WEIGHT))
    freed = F.sum(F.col(WEIGHT) - waiting).over(record)
    ahead = (
        F.sum(waiting).over(record.orderBy(SOURCE, "day", CLOCK).rowsBetween(Window.unboundedPreceding, 0)) - waiting
    )
    rows = draft.engine.hold(rows.withColumn(_COUNTED, _within_weight(freed - ahead)).where(~is_leaving))
    parts = draft.manifest.holding(REPEATS, SOURCE, theirs)
    remove_rows(draft, REPEATS, parts, SOURCE, theirs)
    _write_apart(draft, rows, sum(part.rows for part in parts))
    # What one heir has not taken over, it repeats of another.
    kin = {source.delivery for source in heirs}
    draft.update(
        sources=[
            replace(s, twins=sorted({*s.twins, *kin} - {s.delivery})) if s.number in theirs else s
            for s in draft.manifest.sources
        ]
    )
    restate(draft, theirs)


def _layers(twins: Sequence[Pair], order: Sequence[Delivery]) -> dict[Delivery, int]:
    """What is loaded counts once already, so all of it is layer 0."""
    earlier: dict[Delivery, list[Delivery]] = defaultdict(list)
    for later, one in twins:
        earlier[later].append(one)
    layers: dict[Delivery, int] = {}
    involved = set(deliveries_in(twins))
    for delivery in (each for each in order if each in involved):
        taken = {layers[one] for one in earlier[delivery]}
        layers[delivery] = min(set(range(1, len(taken) + 2)) - taken) if delivery.is_new else 0
    return layers


def _is_kin(delivery: Delivery, other: Delivery, stream_of: dict[Delivery, int]) -> bool:
    return other is not delivery and stream_of[other] == stream_of[delivery] and other.meets(delivery)


def _within_weight(count: Column) -> Column:
    return F.greatest(F.lit(0), F.least(F.col(WEIGHT), count))


def _write_apart(draft: Draft, rows: DataFrame, about: int) -> None:
    for table, count in ((INSTANTS, F.col(_COUNTED)), (REPEATS, F.col(WEIGHT) - F.col(_COUNTED))):
        draft.add(table, rows.withColumn(WEIGHT, count).where(F.col(WEIGHT) > 0), about, in_haste=True)
