"""How many of the ids that were first seen in a period came back in each later one."""

from pyspark.sql import functions as F

from uniques.store.options import RetentionOptions
from uniques.store.questions.selection import Selection, day_range, visits_between
from uniques.store.table.days import gap_notes, gaps, period_bounds, period_number, period_text
from uniques.store.table.firsts import FIRST_DAY, first_days
from uniques.store.table.manifest import DAY, KEY
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import COHORT, OFFSET, PERIOD, RETURNED, SIZE
from uniques.write.answer import Answer, Chart


def retention(options: RetentionOptions, snapshot: Snapshot) -> Answer:
    """COHORT, OFFSET, SIZE and RETURNED.

    The range chooses the first days that count, and where the table ends. With a condition, a cohort is those of its
    ids that met it in their first period, and only visits that meet it are returns.
    """
    every, selection = options.every, Selection.of(options)
    days, loaded, horizon = day_range(snapshot, selection), snapshot.loaded_days, snapshot.manifest.horizon
    last = min(days.last, loaded[-1]) if loaded else days.first - 1
    visits = visits_between(snapshot, days.first, last, selection.where)
    active = visits.select(KEY, period_number(F.col(DAY), every).alias(PERIOD)).distinct()
    firsts = first_days(snapshot, last)
    # Cohorts of dropped days still have their size, and their returns in the periods that are whole.
    if selection.first is not None or selection.where is not None:
        firsts = firsts.where(F.col(FIRST_DAY) >= days.first)
    members = firsts.select(KEY, period_number(F.col(FIRST_DAY), every).alias(COHORT))
    if selection.where is not None:
        members = members.join(active.toDF(KEY, COHORT), [KEY, COHORT], "left_semi")
    members = snapshot.engine.hold(members)

    cohort, period = F.col(COHORT), F.col(PERIOD)
    sizes = members.groupBy(COHORT).agg(F.count(F.lit(1)).alias(SIZE))
    returns = members.join(active, KEY).groupBy(COHORT, PERIOD).agg(F.count(F.lit(1)).alias(RETURNED))
    grid = sizes.withColumn(PERIOD, F.explode(F.sequence(cohort, period_number(F.lit(last), every))))
    if horizon is not None:
        grid = grid.where((period == cohort) | (period > period_number(F.lit(horizon - 1), every)))
    returned = F.when(period == cohort, F.col(SIZE)).otherwise(F.coalesce(RETURNED, F.lit(0)))
    cells = grid.join(returns, [COHORT, PERIOD], "left").select(
        period_text(cohort, every).alias(COHORT),
        (period - cohort).cast("bigint").alias(OFFSET),
        SIZE,
        returned.alias(RETURNED),
    )
    first = period_bounds(days.first, every)[0] if selection.first is None else days.first
    end = period_bounds(last, every)[1] if selection.last is None else days.last
    notes = gap_notes(gaps(loaded, first, end), every) if loaded else []
    if days.notes:
        notes.insert(0, "`compact --before` has dropped days, so the returns in their periods are left out")
    return Answer(snapshot.computed(cells).orderBy(COHORT, OFFSET), notes=notes, chart=Chart(RETURNED, every))
