"""`frequency`: how many ids came once, twice, and so on."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from uniques.engines.choice import Needs
from uniques.errors import UsageError
from uniques.jobs.counting import GroupOptions, counted_fields
from uniques.jobs.job import Call, Request, job
from uniques.jobs.people import PeopleOptions
from uniques.options import as_columns, option
from uniques.plan.wanted import Wanted, named_time, names, numbered
from uniques.transforms.grouping import Grouping
from uniques.values.columns import distinct_names
from uniques.values.rules import PERIOD, TIMES, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.run import Run


@dataclass(frozen=True)
class FrequencyOptions(PeopleOptions, GroupOptions):
    of: tuple[str, ...] = option(
        "count each id's different values of these columns, not its records", "COLS", (), convert=as_columns
    )
    # No option here: a group has many rows, so none of them is its size.
    top: None = None

    @property
    def shown(self) -> list[str]:
        return distinct_names([*([PERIOD] if self.every else []), *self.by], [TIMES, UNIQUES])


@job(FrequencyOptions, "uniques frequency examples/orders.csv --id customer", required=("id",))
def frequency(call: Call, options: FrequencyOptions) -> Request:
    """How many ids have one record, how many two, and so on."""
    if options.time and not options.every:
        raise UsageError("--time needs --every hour, day, week or month.")
    time, needer = named_time(options.time, call.format_name, "--every") if options.every else (None, None)
    wanted, grouping, of = wanted_occurrences(options, time)
    own = call.input(options.widened(replace(wanted, time_needed_by=needer)))

    def answer(run: "Run") -> Answer:
        from uniques.transforms.repeats import frequencies

        records = options.narrowed(run.read(own), grouping.ids)
        rows = frequencies(records.frame, grouping, of).toDF(*options.shown)
        return records.answer(rows, chart=Chart(UNIQUES, options.every, is_frequency=True))

    return Request(answer, [own], Needs(only_aggregates=not options.has_joins))


def wanted_occurrences(options: FrequencyOptions, time: str | None) -> tuple[Wanted, Grouping, tuple[str, ...]]:
    """What to read, how to group it, and the fields of `--of`."""
    fields, grouping = counted_fields(options, time)
    of = tuple(replace(field, is_id=True) for field in numbered("of", options.of))
    return Wanted(fields + of, (tuple(grouping.ids),), options.where, time), grouping, names(of)
