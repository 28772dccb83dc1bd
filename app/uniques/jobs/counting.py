"""What the jobs that count distinct ids share: their options, and the steps before and after the count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from uniques.engines.choice import Needs
from uniques.errors import UsageError
from uniques.jobs.job import Call, Request
from uniques.jobs.metrics import AskedMetric, as_metrics, metric_inputs, refuse_taken_names
from uniques.jobs.people import PeopleOptions
from uniques.options import by_option, id_option, option, time_option, top_option, totals_option, where_option
from uniques.plan.derived.each import EachOptions
from uniques.plan.finish import FinishOptions
from uniques.plan.wanted import Field, Wanted, named_time, names, numbered
from uniques.transforms.grouping import Grouping
from uniques.values.columns import distinct_names, fold
from uniques.values.rules import PERIOD, PERIODS, RECORDS, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.run import Run
    from uniques.transforms.count_distinct import Count


@dataclass(frozen=True)
class GroupOptions:
    id: tuple[str, ...] = id_option()
    by: tuple[str, ...] = by_option()
    time: str | None = time_option()
    every: str | None = option("count by period", "PERIOD", choices=PERIODS)
    totals: bool = totals_option()
    top: int | None = top_option()
    where: str | None = where_option()


@dataclass(frozen=True)
class CountOptions(FinishOptions, PeopleOptions, GroupOptions):
    metric: tuple[AskedMetric, ...] = option(
        "add a column that counts the distinct COLS; WHERE SQL may follow",
        "NAME=COLS",
        (),
        repeats=True,
        convert=as_metrics,
    )
    approx: bool = option("estimate with a sketch; the ledger states the error bound")

    def __post_init__(self) -> None:
        refuse_taken_names(self.metric, [*([PERIOD] if self.every else []), *self.by, UNIQUES, RECORDS])

    def shown(self, counts: Sequence[str]) -> list[str]:
        """The names of the answer's columns, but for the measures."""
        keys = [*([PERIOD] if self.every else []), *self.by]
        return distinct_names(keys, [*counts, *(metric.name for metric in self.metric)])


def counting(
    call: Call, options: CountOptions, counts: Sequence[str], on_rdd: bool = False, required_group: str | None = None
) -> Request:
    """A record must serve the id or a metric, and have a value for `required_group` if that is among the groups."""
    # For a measure, it says that the column holds times: `last=max(at)`.
    if options.time and not (options.every or options.measure):
        raise UsageError("--time needs --every hour, day, week or month.")
    time, needer = named_time(options.time, call.format_name, "--every") if options.every else (options.time, None)
    wanted, grouping = wanted_visits(options, time, counts)
    groups = [(name,) for name, column in zip(grouping.by, options.by, strict=True) if fold(column) == required_group]
    visits = call.input(options.widened(replace(wanted, required=(*wanted.required, *groups), time_needed_by=needer)))
    visits = options.exploded(visits) if isinstance(options, EachOptions) else visits

    def answer(run: "Run") -> Answer:
        from uniques.engines.engine import APPROX_ERROR
        from uniques.transforms.count_distinct import count_distinct, count_distinct_on_rdd, estimate_distinct
        from uniques.transforms.finish import table_of_counts

        records = options.narrowed(run.read(visits), grouping.ids)
        count: Count = count_distinct_on_rdd if on_rdd else count_distinct
        if options.approx:
            count = partial(estimate_distinct, sketch=run.engine.estimate)
            bounds = {"relative_standard_error": APPROX_ERROR, "error_bound": 2 * APPROX_ERROR, "confidence": 0.95}
            records.ledger["approx"] = bounds
        grouped = replace(grouping, of_elements=records.of_elements)
        rows = table_of_counts(records.frame, grouped, count, records.finish, run.engine.dialect, run.engine.hold)
        chart = Chart(
            UNIQUES,
            options.every,
            metrics=tuple(metric.name for metric in options.metric),
            lacks_rows=bool(options.top or options.having),
        )
        return records.answer(rows, chart=chart)

    needs = Needs(rdds=on_rdd, estimates=options.approx, only_aggregates=not options.has_joins)
    return Request(answer, [visits], needs)


def wanted_visits(options: CountOptions, time: str | None, counts: Sequence[str]) -> tuple[Wanted, Grouping]:
    """What to read for a count, and how to group it. `counts` are those of UNIQUES and RECORDS that are shown."""
    fields, grouping = counted_fields(options, time)
    ids = fields[: len(grouping.ids)]
    metrics, more, conditions = metric_inputs(options.metric, ids)
    counted = [*counts, *(metric.name for metric in metrics)]
    finish = options.finish(grouping.period, grouping.by, counted, options.shown(counts), options.top)
    wanted = Wanted(fields + more, (names(ids + more),), options.where, time, conditions, finish=finish)
    if set(names(more)) - {name for metric in metrics if not metric.condition for name in metric.ids}:
        # A record can have a metric's columns and still not serve it. Finding those costs a pass.
        served = [*(f"{name} IS NOT NULL" for name in grouping.ids), *(metric.is_served for metric in metrics)]
        wanted = replace(wanted, required_sql=" OR ".join(served))
    return wanted, replace(grouping, metrics=metrics)


def counted_fields(options: GroupOptions, time: str | None) -> tuple[tuple[Field, ...], Grouping]:
    """The fields of the id, the groups and the period, in that order; and which is which."""
    if options.top and not options.by:
        raise UsageError("--top keeps the largest groups, so it needs --by COLS.")
    ids, by = numbered("id", options.id), numbered("by", options.by)
    period = (Field(PERIOD, time, options.every),) if options.every and time else ()
    return ids + by + period, Grouping(names(ids), names(period), names(by), options.totals, options.top)
