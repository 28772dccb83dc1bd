"""Which visits a question is about: a range of days, and a condition on the groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UsageError
from uniques.formats.reading import Reading
from uniques.read.compute import computed
from uniques.read.convert import with_fields
from uniques.read.plan import WHERE, Plan
from uniques.read.rules import Rules
from uniques.read.wanted import Condition, Wanted
from uniques.store.options import RangeOptions
from uniques.store.table.days import day_number, day_text
from uniques.store.table.manifest import DAY, VISITS
from uniques.store.table.snapshot import Snapshot


@dataclass(frozen=True)
class Selection:
    # Day numbers, both included. None leaves that end to the store.
    first: int | None = None
    last: int | None = None
    where: str | None = None

    @classmethod
    def of(cls, options: RangeOptions) -> "Selection":
        first, last = (day_number(day) if day else None for day in (options.from_, options.to))
        return cls(first, last, options.where)


EVERYTHING = Selection()


@dataclass(frozen=True)
class DayRange:
    first: int
    last: int
    notes: list[str] = field(default_factory=list)


def day_range(snapshot: Snapshot, selection: Selection, reach: int = 0) -> DayRange:
    """Both ends of the range. The answer for a day also takes the `reach` days before it."""
    first, last, horizon = selection.first, selection.last, snapshot.manifest.horizon
    if first is not None and last is not None and first > last:
        raise UsageError(f"--from {day_text(first)} is after --to {day_text(last)}.")
    loaded, notes = snapshot.loaded_days or [horizon or 0], []
    if horizon is not None:
        dropped = f"`compact --before` has dropped the days before {day_text(horizon)}"
        if any(end - reach < horizon for end in (first, last) if end is not None) or (
            reach and first is None and horizon + reach > loaded[-1]
        ):
            cure = "a shorter --rolling, or " * bool(reach)
            raise DataError(f"{dropped}, and this range reaches them. Give {cure}a later --from and --to.")
        if first is None:
            first, notes = horizon + reach, [f"{dropped}, so this starts at {day_text(horizon + reach)}"]
    if first is None:
        first = loaded[0] if last is None else min(loaded[0], last)
    return DayRange(first, max(loaded[-1], first) if last is None else last, notes)


def visits_between(snapshot: Snapshot, first: int, last: int, where: str | None = None) -> DataFrame:
    """Only the files that hold some of these days are opened."""
    parts = [part for part in snapshot.manifest.table(VISITS) if part.reaches(DAY, first, last)]
    visits = snapshot.read(VISITS, parts).where(F.col(DAY).between(first, last))
    snapshot.engine.size_shuffles(sum(part.rows for part in parts) // 4)
    return visits if where is None else _filtered(snapshot, visits, where)


def _filtered(snapshot: Snapshot, visits: DataFrame, where: str) -> DataFrame:
    return with_conditions(snapshot, visits, [Condition(WHERE, where, "--where")]).where(F.col(WHERE)).drop(WHERE)


def with_conditions(snapshot: Snapshot, visits: DataFrame, conditions: Sequence[Condition]) -> DataFrame:
    """The visits, with a column for each condition on their groups. There is no ledger, so a bad value fails."""
    definitions = snapshot.manifest.definitions
    rules = Rules(tz=definitions["tz"], time_format=definitions["time_format"])
    wanted = Wanted((), time_column=definitions["time"], conditions=tuple(conditions))
    plan, keeping = Plan(snapshot.session, wanted, rules, Reading(), lambda _: None), visits.columns
    option = conditions[0].option
    fields = tuple(replace(f, column=snapshot.group(f.column, option).name) for f in plan.scanned.fields)
    plan.check()
    if all(field.kind == "text" for field in fields):
        visits = visits.withColumns({field.name: F.col(field.column) for field in fields})
    else:
        visits = with_fields(visits, Wanted(fields), rules, keeping)
    return computed(visits, plan, None).select(*keeping, *(condition.name for condition in conditions))
