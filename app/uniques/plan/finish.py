"""What is done to a table of counts before it is shown: measures, `--having`, `--sort` and `--top`.

Nothing here loads Spark.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from uniques.errors import UsageError
from uniques.options import as_columns, as_definitions, defined, guess, option
from uniques.values.columns import find_column, fold

if TYPE_CHECKING:
    from uniques.sql.expression import Expression
    from uniques.sql.measures import Aggregate

_TEXT, _COUNT = "string", "bigint"
_DIRECTION = re.compile(r"(.+?)\s*(?:[:：]\s*(asc|desc))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Finish:
    """What the user has asked for, on a frame with the columns `period` (one or none), `by` and `counts`."""

    period: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    # The names that the user knows those columns by.
    shown: tuple[str, ...] = ()
    # Each is a name and its SQL.
    measures: tuple[tuple[str, str], ...] = ()
    having: str | None = None
    # Each is a shown name, and whether the greatest comes first.
    sort: tuple[tuple[str, bool], ...] = ()
    top: int | None = None
    # The counts that are no whole numbers, each with its type.
    decimals: tuple[tuple[str, str], ...] = ()

    @property
    def lacks_rows(self) -> bool:
        return bool(self.top or self.having)


@dataclass(frozen=True)
class FinishOptions:
    measure: tuple[str, ...] = option(
        "add a column, such as 'gmv=sum(amount)' or 'each=records / uniques'",
        "NAME=SQL",
        (),
        repeats=True,
        convert=as_definitions("gmv=sum(amount)"),
    )
    having: str | None = option("keep the rows of the answer that meet this condition", "SQL")
    sort: tuple[str, ...] = option(
        "order each period's rows by these columns; COL:desc puts the greatest first", "COLS", (), convert=as_columns
    )

    def finish(
        self, period: Sequence[str], by: Sequence[str], counts: Sequence[str], shown: Sequence[str], top: int | None
    ) -> Finish:
        """For a frame with these columns, which the user knows as `shown`."""
        if self.sort and not by:
            raise UsageError("--sort orders the groups within each period, so it needs --by COLS.")
        if self.having is not None and not self.having.strip():
            raise UsageError("--having is empty. Give a condition, such as 'uniques >= 10'.")
        measures, sort = tuple(map(defined, self.measure)), tuple(map(_direction, self.sort))
        return Finish(tuple(period), tuple(by), tuple(counts), tuple(shown), measures, self.having, sort, top)


def _direction(text: str) -> tuple[str, bool]:
    found: Any = _DIRECTION.fullmatch(text)
    return found[1].strip("`"), (found[2] or "").lower() == "desc"


class SortKey(NamedTuple):
    column: str
    is_descending: bool
    # For a column of text: its value as a double, which has the range, and as a decimal, which has the digits.
    as_numbers: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class FinishPlan:
    """Its SQL reads the frame's own columns, so that a user's name for one never meets the engine's parser."""

    asked: Finish = field(default_factory=Finish)
    # The frame must have a column for each, under its name.
    aggregates: tuple["Aggregate", ...] = ()
    # Each is the column to add, and its value.
    measures: tuple[tuple[str, "Expression"], ...] = ()
    having: "Expression | None" = None
    sort: tuple[SortKey, ...] = ()

    @property
    def columns(self) -> dict[str, str]:
        """From each column of the answer to its shown name."""
        asked = self.asked
        own = (*asked.period, *asked.by, *asked.counts, *(column for column, _ in self.measures))
        return dict(zip(own, (*asked.shown, *(name for name, _ in asked.measures)), strict=True))

    @property
    def expressions(self) -> list[tuple[str, "Expression"]]:
        """Those on the counted rows, each with its option."""
        found = [(f"--measure {self.columns[column]}", value) for column, value in self.measures]
        found += [("--having", self.having)] if self.having else []
        return found + [("--sort", value) for key in self.sort for value in key.as_numbers]


def plan_finish(asked: Finish, on_records: dict[str, Any] | None = None, **setting: Any) -> FinishPlan:
    """`setting` has the run's `tz`, `now` and `has_session`.

    Measures may hold aggregates only with `on_records`, which has the records' `time_column`, `type_of` and `sql_of`.
    """
    if not (asked.measures or asked.having or asked.sort):
        return FinishPlan(asked)
    # The SQL parser is slow to import.
    from uniques.sql.expression import read_on_frame  # noqa: PLC0415
    from uniques.sql.measures import read_measures  # noqa: PLC0415

    keys = len(asked.period) + len(asked.by)
    types = {name: _TEXT if place < keys else _COUNT for place, name in enumerate(asked.shown)} | dict(asked.decimals)
    read = read_measures(asked.measures, columns=types, has_records=bool(on_records), **(on_records or {}), **setting)
    for measure in read.measures:
        if not measure.value.ddl:
            raise UsageError(f"--measure {measure.name}: its type is not known. Cast it to a number, a time or text.")
        types[measure.name] = measure.value.ddl
    added = [f"measure{place}" for place in range(len(read.measures))]
    own = dict(zip(types, (*asked.period, *asked.by, *asked.counts, *added), strict=True))

    def on_own_columns(expression: "Expression") -> "Expression":
        uses = (replace(use, name=f"`{own.get(use.column, use.column)}`") for use in expression.uses)
        return replace(expression, uses=tuple(uses))

    def on_rows(sql: str, option: str, condition: bool) -> "Expression":
        return on_own_columns(read_on_frame(sql, option=option, condition=condition, columns=types, **setting))

    def sort_key(name: str, is_descending: bool) -> SortKey:
        name = _sorted_column(name, list(types), asked.shown[: len(asked.period)])
        quoted = "`" + name.replace("`", "``") + "`"
        readings = [f"CAST({quoted} AS {ddl})" for ddl in ("DOUBLE", "DECIMAL(38,12)")] if types[name] == _TEXT else []
        return SortKey(own[name], is_descending, tuple(on_rows(sql, "--sort", False) for sql in readings))

    return FinishPlan(
        asked,
        read.aggregates,
        tuple((own[measure.name], on_own_columns(measure.value)) for measure in read.measures),
        None if asked.having is None else on_rows(asked.having, "--having", True),
        tuple(sort_key(*each) for each in asked.sort),
    )


def _sorted_column(name: str, names: Sequence[str], period: Sequence[str]) -> str:
    if fold(name) not in map(fold, names):
        raise UsageError(f"--sort: no column {name!r}.{guess(name, names)} The answer has: {', '.join(names)}.")
    if (found := names[find_column(name, names)]) in period:
        raise UsageError("--sort orders the rows within each period, and periods are in order of time. Name another.")
    return found
