"""Funnels: how far each id gets through a row of steps, from one sort of its records.

A chain does best by taking each step as early as it can. So going back in time, each record learns when a chain that
takes step `a` there would reach each later step. Those are running minima, which cost the same for every record,
however many its id has. Each chain stays tied to its first record, and so to that record's group.
"""

from collections.abc import Sequence
from datetime import timedelta

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uniques.transforms.grouping import Grouping
from uniques.transforms.groups import arranged
from uniques.values.rules import MAX_STEPS, STEP, UNIQUES

_REACHED, _COUNT = "_uniques_reached", "_uniques_step_count"


def funnel_counts(
    records: DataFrame, grouping: Grouping, time: str, steps: Sequence[str], within: timedelta | None = None
) -> DataFrame:
    """Period, groups, STEP and UNIQUES, sorted. `time` is in microseconds, and each step is a boolean column."""
    period, by = grouping.period, grouping.by
    chains = chain_lengths(records, grouping.ids, [*period, *by], time, steps, within)
    # The first step's count is the size of a group, by which `top` ranks.
    counts = [UNIQUES, *(f"{UNIQUES}{number}" for number in range(2, len(steps) + 1))]

    def count(*keys: str) -> DataFrame:
        longest = chains.groupBy(*grouping.ids, *keys).agg(F.max(_REACHED).alias(_REACHED))
        reaching = (F.count(F.when(F.col(_REACHED) > place, 1)).alias(name) for place, name in enumerate(counts))
        return longest.groupBy(*keys).agg(*reaching)

    groups, order = arranged(count(*period, *by), period, by, count(*period) if grouping.totals else None, grouping.top)
    # Not `explode`: an engine may still take the groups for unique, and so not sort by the step.
    numbered = groups.crossJoin(records.sparkSession.range(1, len(steps) + 1, 1, 1).toDF(STEP))
    reaching = F.element_at(F.array(*counts), F.col(STEP).cast("int")).alias(_COUNT)
    return numbered.orderBy(*order, STEP).select(*period, *by, STEP, reaching).toDF(*period, *by, STEP, UNIQUES)


def chain_lengths(
    records: DataFrame,
    ids: Sequence[str],
    keys: Sequence[str],
    time: str,
    steps: Sequence[str],
    within: timedelta | None,
) -> DataFrame:
    """For each record that meets the first step: its id, its keys and how many steps its chain reaches."""
    backwards = Window.partitionBy(*ids).orderBy(F.desc(time))
    from_now, later = (backwards.rangeBetween(Window.unboundedPreceding, end) for end in (0, -1))
    last = len(steps) - 1
    rows = records.where(" OR ".join(steps)).select(*ids, *keys, time, *steps)

    # `chance_b` is the best of the records for step b, from this time on. See `_chance`.
    # `next_a_b` is when a chain reaches step b if it takes step a at the first chance after this time.
    added = {f"chance_{b}": F.min(F.expr(_chance(time, steps, b))).over(from_now) for b in range(1, last + 1)}
    for a in range(last, 0, -1):
        for b in range(a, last + 1):
            added[f"next_{a}_{b}"] = F.min(F.expr(f"IF({steps[a]}, {_arrival(time, a, b)}, NULL)")).over(later)
        rows, added = rows.withColumns(added), {}

    limit = "IS NOT NULL" if within is None else f"- {time} <= {within // timedelta(microseconds=1)}"
    reached = " + ".join(["1", *(f"IF({_arrival(time, 0, b)} {limit}, 1, 0)" for b in range(1, last + 1))])
    return rows.where(steps[0]).select(*ids, *keys, F.expr(reached).alias(_REACHED))


def _chance(time: str, steps: Sequence[str], b: int) -> str:
    """A record for step b as one number: its time, and then the last earlier step that it also meets, from 1, or 0.

    So a running minimum tells what can be done at this time. A window over equal times would hold them all in memory.
    """
    also_met = " ".join(f"WHEN {steps[earlier]} THEN {earlier + 1}" for earlier in reversed(range(b)))
    return f"IF({steps[b]}, {time} * {MAX_STEPS} + CASE {also_met} ELSE 0 END, NULL)"


def _arrival(time: str, a: int, b: int) -> str:
    """When a chain that takes step a now, and took those before it earlier, reaches step b; NULL if never.

    It takes the following steps now too, up to one that no record of this time can serve: none meets it, or each also
    meets a step that was taken now. From there it goes on later.
    """
    now = f"{time} * {MAX_STEPS} + {a}"
    waits = [f"WHEN chance_{c} IS NULL OR chance_{c} > {now} THEN next_{c}_{b}" for c in range(a + 1, b + 1)]
    return f"CASE {' '.join(waits)} ELSE {time} END" if waits else time
