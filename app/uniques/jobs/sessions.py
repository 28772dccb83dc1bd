"""`sessions`: each id's records, cut into visits wherever it was away for long."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from uniques.engines.choice import Needs
from uniques.errors import UsageError
from uniques.jobs.counting import GroupOptions, counted_fields
from uniques.jobs.job import Call, Request, job
from uniques.jobs.people import PeopleOptions
from uniques.options import as_duration, flag, option
from uniques.plan.finish import Finish, FinishOptions
from uniques.plan.wanted import INSTANT, Field, Wanted, named_time
from uniques.transforms.grouping import Grouping
from uniques.values.columns import distinct_names
from uniques.values.rules import BOUNCES, END, RECORDS, SECONDS, SESSIONS, START, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.run import Run

CLOCK = "clock"
_COUNTS = (UNIQUES, SESSIONS, RECORDS, BOUNCES, SECONDS)
_ABOUT_COUNTS = ("every", "totals", "top", "measure", "having", "sort")


@dataclass(frozen=True)
class SessionOptions(FinishOptions, PeopleOptions, GroupOptions):
    gap: timedelta = option(  # noqa: RUF009
        "a longer pause starts a new session (default: 30m)", "TIME", timedelta(minutes=30), convert=as_duration
    )
    list: bool = option("print a row for each session, not counts")

    def __post_init__(self) -> None:
        if self.list and (given := next((name for name in _ABOUT_COUNTS if getattr(self, name)), None)):
            raise UsageError(f"{flag(given)} is for counts, and --list prints single sessions. Leave one of them out.")

    @property
    def listed(self) -> tuple[str, ...]:
        """The names of the columns of `--list`."""
        return tuple(distinct_names([*self.id, *self.by], [START, END, RECORDS]))

    def finish_for(self, grouping: Grouping) -> Finish:
        shown = distinct_names([*grouping.period, *self.by], _COUNTS)
        finish = self.finish(grouping.period, grouping.by, _COUNTS, shown, self.top)
        return replace(finish, decimals=((SECONDS, "decimal(25,6)"),))


@job(SessionOptions, "uniques sessions examples/events.csv --id user --time time --every day", required=("id",))
def sessions(call: Call, options: SessionOptions) -> Request:
    """Visitors, sessions, bounces and time spent; or each session."""
    time, needer = named_time(options.time, call.format_name, "sessions")
    wanted, grouping = wanted_events(options, time)
    given = call.input(options.widened(replace(wanted, time_needed_by=needer)))
    finish = call.planned(options.finish_for(grouping))

    def answer(run: "Run") -> Answer:
        from uniques.transforms.finish import finished
        from uniques.transforms.gaps import Gaps
        from uniques.transforms.sessions import count_sessions, list_sessions

        events, engine = options.narrowed(run.read(given), grouping.ids), run.engine
        gaps = Gaps(grouping.ids, INSTANT, options.gap, events.ledger.kept)
        if options.list:
            return events.answer(list_sessions(events.frame, gaps, grouping.by, CLOCK).toDF(*options.listed))
        rows = finished(*count_sessions(events.frame, gaps, grouping, engine.hold), finish, engine.dialect, engine.hold)
        chart = Chart(UNIQUES, options.every, metrics=(SESSIONS,), lacks_rows=finish.asked.lacks_rows)
        return events.answer(rows, chart=chart)

    return Request(answer, [given], Needs().with_sql(finish.expressions))


def wanted_events(options: SessionOptions, time: str) -> tuple[Wanted, Grouping]:
    fields, grouping = counted_fields(options, time)
    fields += (Field(INSTANT, time, "instant"), *([Field(CLOCK, time, "time")] if options.list else []))
    return Wanted(fields, (tuple(grouping.ids),), options.where, time, may_repeat=False), grouping
