"""The options of the store's verbs. Nothing here loads Spark."""

import re
from dataclasses import dataclass
from typing import Any

from uniques.errors import UsageError
from uniques.options import (
    as_day,
    as_path,
    as_texts,
    by_option,
    did_option,
    id_option,
    matching,
    never_option,
    option,
    time_option,
    top_option,
    totals_option,
    where_option,
)
from uniques.plan.derived.lookups import LookupOptions
from uniques.plan.finish import FinishOptions

_PERIODS = ("day", "week", "month")
_ABOUT_COUNTS = {
    "rolling": "counts windows. Give one window's days with --from and --to",
    "new": "adds a count. For the ids that are new since a day, give --never \"day < '2025-03-01'\"",
    "totals": "adds a count. For the ids of all groups, leave out --by",
    "top": "ranks counts. Find the largest groups first, and then name them in --where",
    "measure": "adds a column to counts",
    "having": "picks counts. To pick ids, give --did or --where",
    "sort": "orders counts. Ids are always sorted",
}


def _windows(value: Any) -> tuple[int, ...]:
    as_length = matching(r"0*[1-9][0-9]{0,4}", "numbers of days from 1 to 99999, such as 7 or 1,7,30")
    given = re.split("[,，]", ",".join(as_texts(value)))
    return tuple(dict.fromkeys(int(as_length(each.strip())) for each in given))


def _check_ends(first: str | None, last: str | None, needer: str) -> None:
    if bool(first) != bool(last):
        raise UsageError(f"{needer} needs both --from and --to. For one day, give it twice.")
    if first and last and first > last:
        raise UsageError(f"--from {first} is after --to {last}.")


def _period(value: Any) -> str:
    return matching("|".join(_PERIODS), "day, week or month: the store keeps days")(value).lower()


@dataclass(frozen=True)
class LoadOptions:
    id: tuple[str, ...] = id_option()
    by: tuple[str, ...] = by_option()
    time: str | None = time_option()
    where: str | None = where_option()
    replace: bool = option("let a file take the place of the loaded ones that it corrects, where it covers them")
    add: bool = option("count all of a file's records, although others have them too; or bring back its days")
    replace_days: bool = option("make these records the only ones on the days that they cover")
    from_: str | None = option("with --replace-days, the first day to replace", "DAY", convert=as_day)
    to: str | None = option("with --replace-days, the last day to replace", "DAY", convert=as_day)
    dry_run: bool = option("print what would change, and change nothing")

    def __post_init__(self) -> None:
        if self.add and self.replace:
            raise UsageError("--add and --replace are two answers to one question. Give one.")
        if (self.from_ or self.to) and not self.replace_days:
            raise UsageError("on load, --from and --to choose the days of --replace-days. Give that too, or neither.")
        _check_ends(self.from_, self.to, "--replace-days")


@dataclass(frozen=True)
class RangeOptions(LookupOptions):
    from_: str | None = option("the first day", "DAY", convert=as_day)
    to: str | None = option("the last day", "DAY", convert=as_day)
    where: str | None = option("keep the visits whose groups and day meet this Spark SQL condition", "SQL")


@dataclass(frozen=True)
class QueryOptions(FinishOptions, RangeOptions):
    by: tuple[str, ...] = by_option()
    every: str | None = option("count by day, week or month", "PERIOD", convert=_period)
    rolling: tuple[int, ...] | None = option(
        "for each day, count the N days that end on it; 1,7,30 gives a column for each", "N", convert=_windows
    )
    new: bool = option("add a column of the ids that are seen for the first time")
    totals: bool = totals_option()
    top: int | None = top_option()
    did: tuple[str, ...] = did_option()
    never: tuple[str, ...] = never_option()
    ids: bool = option("print the ids, sorted, in place of their count")
    complete: bool = option("fail if the range lacks days")

    def __post_init__(self) -> None:
        if self.ids and (other := next((name for name in _ABOUT_COUNTS if getattr(self, name)), None)):
            raise UsageError(f"--ids prints ids in place of counts, and --{other} {_ABOUT_COUNTS[other]}.")
        if self.top and not self.by:
            raise UsageError("--top keeps the largest groups, so it needs --by COLS.")
        if self.rolling and self.every not in (None, "day"):
            raise UsageError(f"--rolling gives a row for each day, so it does not go with --every {self.every}.")


@dataclass(frozen=True)
class RetentionOptions(RangeOptions):
    every: str = option("make cohorts by day, week (default) or month", "PERIOD", "week", convert=_period)
    by: tuple[str, ...] = by_option()


@dataclass(frozen=True)
class OverlapOptions(RangeOptions):
    by: tuple[str, ...] = by_option()

    def __post_init__(self) -> None:
        if len(self.by) != 1:
            raise UsageError("overlap needs one column in --by.")


@dataclass(frozen=True)
class UnloadOptions:
    member: str | None = option("take out only the members of an archive that match", "PATTERN")
    from_: str | None = option("in place of files, the first day to take out", "DAY", convert=as_day)
    to: str | None = option("the last day to take out", "DAY", convert=as_day)

    def __post_init__(self) -> None:
        _check_ends(self.from_, self.to, "unload")


@dataclass(frozen=True)
class ForgetOptions:
    id: tuple[str, ...] = option(
        "an id to erase; one of several columns as a CSV row",
        "VALUE",
        (),
        repeats=True,
        convert=as_texts,
        is_private=True,
    )
    id_file: str | None = option("a UTF-8 file of ids to erase, one a line", "FILE", convert=as_path)

    def __post_init__(self) -> None:
        if not (self.id or self.id_file):
            raise UsageError("forget needs --id or --id-file, as in: uniques forget shop --id c1")


@dataclass(frozen=True)
class CompactOptions:
    before: str | None = option("drop the days before this one, but for each id's first", "DAY", convert=as_day)
