"""What the jobs that count distinct ids share: their options, and the steps before and after the count."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.errors import UsageError
from uniques.jobs.job import Run
from uniques.options import by_option, id_option, option, time_option, totals_option, where_option
from uniques.read.wanted import Field, Wanted, named_time, names, numbered
from uniques.values.columns import distinct_names, fold
from uniques.values.rules import PERIOD, PERIODS, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

    from uniques.read.records import Records
    from uniques.transforms.count_distinct import Grouping


@dataclass(frozen=True)
class CountOptions:
    id: tuple[str, ...] = id_option()
    by: tuple[str, ...] = by_option()
    time: str | None = time_option()
    every: str | None = option("count by period", "PERIOD", choices=PERIODS)
    totals: bool = totals_option()
    approx: bool = option("estimate with a sketch; the ledger states the error bound")
    where: str | None = where_option()


@dataclass(frozen=True)
class Visits:
    """Records that are ready to be counted."""

    records: "Records"
    grouping: "Grouping"
    options: CountOptions

    @property
    def frame(self) -> "DataFrame":
        return self.records.frame

    @property
    def estimate(self) -> "Callable[[Column], Column] | None":
        return self.records.engine.estimate if self.options.approx else None

    def answer(self, counts: "DataFrame", measures: Sequence[str]) -> Answer:
        """The counts under the user's names for the groups."""
        from uniques.spark.engine import APPROX_ERROR

        if self.options.approx:
            bounds = {"relative_standard_error": APPROX_ERROR, "error_bound": 2 * APPROX_ERROR, "confidence": 0.95}
            self.records.ledger["approx"] = bounds
        rows = counts.select(*self.grouping.period, *self.grouping.by, *measures)
        shown = distinct_names([*self.grouping.period, *self.options.by], measures)
        return self.records.answer(rows.toDF(*shown), chart=Chart(UNIQUES, self.options.every))


def read_visits(run: Run, options: CountOptions, required_group: str | None = None) -> Visits:
    """A record must have an id, and a value for `required_group` if that is among the groups."""
    from uniques.transforms.count_distinct import Grouping

    if options.time and not options.every:
        raise UsageError("--time needs --every hour, day, week or month.")
    with named_time(options.time, run.reading.format, "--every") if options.every else nullcontext() as time:
        ids, period, by = counted_fields(options, time)
        required = (names(ids), *((group.name,) for group in by if fold(group.column) == required_group))
        records = run.read(Wanted(ids + by + period, required, options.where, time))
    return Visits(records, Grouping(names(ids), names(period), names(by), options.totals), options)


def counted_fields(options: CountOptions, time: str | None) -> tuple[tuple[Field, ...], ...]:
    """The fields of the id, of the period and of the groups."""
    period = (Field(PERIOD, time, options.every),) if options.every and time else ()
    return numbered("id", options.id), period, numbered("by", options.by)
