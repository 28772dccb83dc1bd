"""How many of the ids that were first seen in a period came back in each later one."""

from pyspark.sql import functions as F

from uniques.store.options import RetentionOptions
from uniques.store.questions.selection import Selection, day_range, missing_days, partial_notes, visits_between
from uniques.store.table.days import period_number, period_text
from uniques.store.table.firsts import FIRST_DAY, first_days
from uniques.store.table.manifest import DAY, KEY
from uniques.store.table.snapshot import Snapshot
from uniques.values.columns import distinct_names
from uniques.values.rules import COHORT, OFFSET, PERIOD, RETURNED, SIZE
from uniques.write.answer import Answer, Chart


def retention(options: RetentionOptions, snapshot: Snapshot) -> Answer:
    """Groups, COHORT, OFFSET, SIZE and RETURNED.

    The range chooses the first days that count, and where the table ends. With a condition, a cohort is those of its
    ids that met it in their first period, and only visits that meet it are returns. An id is in each group that it
    had on its first day.
    """
    every, selection, groups = options.every, Selection.of(options), snapshot.group_names(options.by)
    days, loaded, horizon = day_range(snapshot, selection), snapshot.loaded_days, snapshot.manifest.horizon
    last = min(days.last, loaded[-1]) if loaded else days.first - 1
    visits = visits_between(snapshot, days.first, last, selection)
    active = visits.select(KEY, F.expr(period_number(DAY, every)).alias(PERIOD)).distinct()
    firsts = first_days(snapshot, last)
    # Cohorts of dropped days still have their size, and their returns in the periods that are whole.
    if selection.first is not None or selection.where is not None or groups:
        firsts = firsts.where(F.col(FIRST_DAY) >= days.first)
    if groups:
        seen = visits_between(snapshot, days.first, last).select(KEY, F.col(DAY).alias(FIRST_DAY), *groups)
        firsts = firsts.join(seen, [KEY, FIRST_DAY]).distinct()
    members = firsts.select(KEY, *groups, F.expr(period_number(FIRST_DAY, every)).alias(COHORT))
    if selection.where is not None:
        members = members.join(active.toDF(KEY, COHORT), [KEY, COHORT], "left_semi")
    members = snapshot.engine.hold(members)

    cohort, period, ids = F.col(COHORT), F.col(PERIOD), F.count(F.lit(1))
    sizes = members.groupBy(*groups, COHORT).agg(ids.alias(SIZE))
    returns = members.join(active, KEY).groupBy(*groups, COHORT, PERIOD).agg(ids.alias(RETURNED))
    grid = sizes.withColumn(PERIOD, F.explode(F.sequence(cohort, F.expr(period_number(str(last), every)))))
    # A union, because a join would not match the missing group with itself.
    cells = grid.unionByName(returns, allowMissingColumns=True).groupBy(*groups, COHORT, PERIOD)
    found = cells.agg(F.max(SIZE).alias(SIZE), F.max(RETURNED).alias(RETURNED))
    if horizon is not None:
        found = found.where((period == cohort) | (period > F.expr(period_number(str(horizon - 1), every))))
    returned = F.when(period == cohort, F.col(SIZE)).otherwise(F.coalesce(RETURNED, F.lit(0)))
    offset = (period - cohort).cast("bigint").alias(OFFSET)
    found = found.select(
        *groups, F.expr(period_text(COHORT, every)).alias(COHORT), offset, SIZE, returned.alias(RETURNED)
    )
    frame = snapshot.computed(found).orderBy(*groups, COHORT, OFFSET)

    end = last if selection.last is None else days.last
    notes = missing_days(snapshot, selection, days.first, end, every) + partial_notes(snapshot, days.first, last)
    if days.notes:
        lost = "the ids that were first seen on them" if groups else "the returns in their periods"
        notes.insert(0, f"`compact --before` has dropped days, so {lost} are left out")
    shown = distinct_names(options.by, [COHORT, OFFSET, SIZE, RETURNED])
    return Answer(frame.toDF(*shown), notes=notes, chart=Chart(RETURNED, every, period_at=len(groups)))
