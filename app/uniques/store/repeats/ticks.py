"""Where one file's times are coarser than another's, both are compared by its ticks: seconds, minutes or days."""

from collections import defaultdict
from collections.abc import Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F

from uniques.store.repeats.deliveries import Pair, joined
from uniques.store.table.instants import MOMENT
from uniques.store.table.manifest import DAY
from uniques.values import times


def by_grain(pairs: Iterable[Pair]) -> dict[int, list[Pair]]:
    """The finest first."""
    found: dict[int, list[Pair]] = defaultdict(list)
    for one, other in pairs:
        found[one.grain_with(other)].append((one, other))
    return dict(sorted(found.items()))


def tick(grain: int) -> Column:
    """MOMENT cut to the grain, as in `Delivery.span_beside`. A day is as the clock read, whatever its offset."""
    if grain == times.DAY:
        return F.col(DAY).cast("bigint") * times.DAY
    return F.col(MOMENT) - F.pmod(F.col(MOMENT), F.lit(grain)) if grain > 1 else F.col(MOMENT)


def tick_among(pairs: Iterable[Pair]) -> Column:
    """MOMENT, cut only in the time that a coarser file shares with a finer one. Elsewhere the finer ones stay exact."""
    found = F.col(MOMENT)
    for grain, some in by_grain(pairs).items():
        for first, last in joined(one.shared_span(other) for one, other in some if grain > 1):
            found = F.when(tick(grain).between(first, last), tick(grain)).otherwise(found)
    return found
