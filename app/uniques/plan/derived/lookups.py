"""`--lookup 'NAME=INPUT ON COL=THEIRS'`: the columns of each record's one match in another input."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING, Any, NamedTuple

from uniques.errors import DataError, UsageError
from uniques.options import flat_inputs, option
from uniques.plan.derived.kind import Derived, Joined, Step, part_after, rejecting
from uniques.plan.wanted import PLACE, TEXT_KINDS, TIME_KINDS, Field, Wanted, bad_flag, names
from uniques.values.columns import fold
from uniques.values.rules import PERIODS, WEIGHT

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine

_FORM = "give NAME=INPUT ON COL=THEIRS, such as 'c=cities.csv ON cityId=id'"
# Of a table with up to so many rows, each task gets its own copy.
_BROADCAST_ROWS = 200_000
# For these kinds of field, a missing value is a bad one.
_NEED_A_VALUE = ("integer", "instant", *PERIODS)


class AskedLookup(NamedTuple):
    name: str
    # Paths and frames.
    paths: Sequence[Any]
    # Each column of the key: that of the records, and that of the lookup's input.
    on: Sequence[tuple[str, str]]


def _as_lookups(value: Any) -> tuple[AskedLookup, ...]:
    """From a text, a list of such, or a dict from each name to the rest, or to a pair of an input and `COL=THEIRS`."""
    if isinstance(value, Mapping):
        return tuple(_as_lookup(str(name), rest) for name, rest in value.items())
    texts = value if isinstance(value, list | tuple) else [value]
    return tuple(
        each if isinstance(each, AskedLookup) else _as_lookup(*str(each).partition("=")[::2]) for each in texts
    )


def _as_lookup(name: str, rest: Any) -> AskedLookup:
    if isinstance(rest, str):
        # A path or a column may hold the word in small letters.
        found = re.fullmatch(r"(.+)\sON\s(.+)", rest, re.DOTALL) or re.fullmatch(r"(?is)(.+)\sON\s(.+)", rest)
        rest = (found[1].strip(), found[2]) if found else ()
    if len(rest) != 2:
        raise ValueError(_FORM)
    paths, pairs = flat_inputs([rest[0]]), [pair.split("=") for pair in re.split("[,，]", rest[1])]
    on = [(_bare(pair[0]), _bare(pair[-1])) for pair in pairs]
    texts = [_bare(name), *(path for path in paths if isinstance(path, str)), *(each for pair in on for each in pair)]
    if not paths or "" in texts or any(pair[2:] for pair in pairs):
        raise ValueError(_FORM)
    return AskedLookup(_bare(name), paths, on)


def _bare(name: str) -> str:
    return name.strip().strip("`")


@dataclass(frozen=True)
class LookupOptions:
    lookup: tuple[AskedLookup, ...] = option(
        "add the columns of each record's match in INPUT, as NAME.column: 'c=cities.csv ON cityId=id'",
        "'NAME=INPUT ON COL=THEIRS'",
        (),
        repeats=True,
        convert=_as_lookups,
    )


class Lookup(Joined):
    Options = LookupOptions

    def __init__(self, asked: AskedLookup) -> None:
        self.name, self.paths, self.option = asked.name, asked.paths, f"--lookup {asked.name}"
        self.reads, self.theirs = zip(*asked.on, strict=True)

    @classmethod
    def declared(cls, options: Any) -> Sequence[Derived]:
        taken = [fold(asked.name) for asked in options.lookup]
        for asked in (asked for asked in options.lookup if taken.count(fold(asked.name)) > 1):
            raise UsageError(f"--lookup {asked.name}: two lookups have that name. Give each its own.")
        return [cls(asked) for asked in options.lookup]

    def own_name(self, column: str) -> str | None:
        return part_after(self.name, column)

    def wanted(self, step: Step) -> Wanted:
        """Values are converted as the table is read, once for each row and not once for each record.

        A bad one is only flagged there, so that it counts against the records that match its row.
        """
        columns = {name: column for column, name in step.names.items()}
        keys = self._keys(step)
        values = [replace(each, column=columns[each.column], is_lenient=True, is_typed=False) for each in step.outputs]
        # To show a value that rejects a record.
        texts = [Field(name, columns[name]) for name in dict.fromkeys(each.column for each in _may_reject(step))]
        # Rows with a place are not folded, which would be in vain where each has its own key.
        return Wanted((*keys, *values, *texts), (names(keys),), with_place=True, is_compared=True)

    def table_of(self, rows: "DataFrame", count: int, step: Step, engine: "Engine") -> "DataFrame":
        from pyspark.sql import functions as F

        keys = names(self._keys(step))
        table = engine.hold(rows.drop(WEIGHT, PLACE).distinct())
        repeated = table.groupBy(*keys).count().where(F.col("count") > 1)
        for key in repeated.orderBy(*keys).limit(1).collect() if step.outputs else ():
            said = ", ".join(f"{column} {value or ''!r}" for column, value in zip(self.theirs, key, strict=False))
            path = self.paths[0] if isinstance(self.paths[0], str) else "its input"
            raise DataError(
                f"{self.option}: {path} has rows with {said} that differ in {' or '.join(step.names)}, so a record "
                "would have two matches. Add a column to ON, or keep one row for each key with `uniques dedup --key`."
            )
        return F.broadcast(table) if count <= _BROADCAST_ROWS else table

    def add(self, rows: "DataFrame", step: Step, engine: "Engine") -> "DataFrame":
        from pyspark.sql import functions as F

        assert step.table
        keys = names(self._keys(step))
        # As in an id, a missing part equals a missing part. No value is empty, and no row lacks all its key.
        ours, theirs = (
            [F.coalesce(name, F.lit("")) if keys[1:] else F.col(name) for name in side]
            for side in (names(step.inputs), keys)
        )
        # An engine may keep the left side of a join in memory.
        rows = step.table.rows.join(rows, reduce(and_, map(lambda a, b: a == b, theirs, ours)), "right")
        added = {step.unmatched: F.coalesce(*keys).isNull()}
        for each in (each for each in step.outputs if each.kind not in TEXT_KINDS):
            added[bad_flag(each.name)] = F.coalesce(bad_flag(each.name), F.lit(each.kind in _NEED_A_VALUE))
        rows = rows.withColumns(added).drop(*keys)
        for each in _may_reject(step):
            rows = rejecting(rows, F.col(bad_flag(each.name)), each.column, is_time=each.kind in TIME_KINDS)
        return rows

    def _keys(self, step: Step) -> list[Field]:
        return [
            Field(f"{step.prefix}key{number}", column, is_id=True, normalize=ours.normalize)
            for number, (column, ours) in enumerate(zip(self.theirs, step.inputs, strict=True))
        ]


def _may_reject(step: Step) -> list[Field]:
    return [each for each in step.outputs if not (each.is_lenient or each.kind in TEXT_KINDS)]
