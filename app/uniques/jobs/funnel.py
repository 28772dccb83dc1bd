"""`funnel`: how many ids take each of a row of steps, in order."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from uniques.errors import UsageError
from uniques.jobs.counting import GroupOptions, counted_fields
from uniques.jobs.job import Call, Request, job
from uniques.jobs.people import PeopleOptions
from uniques.options import as_duration, as_texts, option
from uniques.plan.wanted import INSTANT, Condition, Field, Wanted, named_time
from uniques.values.columns import distinct_names
from uniques.values.rules import MAX_STEPS, STEP, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.run import Run


def check_step_count(count: int) -> None:
    if not 2 <= count <= MAX_STEPS:
        raise UsageError(f"a funnel has 2 to {MAX_STEPS} steps, not {count}. Give --step SQL for each, in order.")


@dataclass(frozen=True)
class FunnelOptions(PeopleOptions, GroupOptions):
    step: tuple[str, ...] = option(
        "what a record must meet for the next step; give two or more", "SQL", (), repeats=True, convert=as_texts
    )
    within: timedelta | None = option(  # noqa: RUF009
        "the most time from the first step to the last, such as 30m, 2h or 7d", "TIME", convert=as_duration
    )


@job(
    FunnelOptions,
    "uniques funnel examples/events.csv --id user --time time --within 2h "
    "--step \"event = 'view'\" --step \"event = 'cart'\" --step \"event = 'order'\"",
    required=("id", "step"),
)
def funnel(call: Call, options: FunnelOptions) -> Request:
    """Distinct ids that reach each step, taking the steps in order."""
    check_step_count(len(options.step))
    steps = tuple(Condition(f"step{index}", sql, f"--step {index + 1}") for index, sql in enumerate(options.step))
    time, needer = named_time(options.time, call.format_name, "funnel")
    fields, grouping = counted_fields(options, time)
    fields += (Field(INSTANT, time, "instant"),)
    wanted = Wanted(fields, (tuple(grouping.ids),), options.where, time, steps, may_repeat=False, time_needed_by=needer)
    given = call.input(options.widened(wanted))

    def answer(run: "Run") -> Answer:
        from uniques.transforms.funnel import funnel_counts

        events = options.narrowed(run.read(given), grouping.ids)
        counts = funnel_counts(events.frame, grouping, INSTANT, [step.name for step in steps], options.within)
        shown = distinct_names([*grouping.period, *options.by], [STEP, UNIQUES])
        return events.answer(counts.toDF(*shown), chart=Chart(UNIQUES, options.every, steps=options.step))

    return Request(answer, [given])
