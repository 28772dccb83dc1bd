"""`--or-key` and `--within`: which records `dedup` takes for the same, where one key does not settle it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from uniques.errors import DataError, UsageError
from uniques.options import as_columns, as_duration, as_positive, option, time_option
from uniques.plan.wanted import PLACE, Field, names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.records import Records

_MAX_GROUP = 1000
_SHOWN_CHARACTERS = 100


def _as_keys(value: Any) -> tuple[tuple[str, ...], ...]:
    return tuple(map(as_columns, value if isinstance(value, list | tuple) else [value]))


@dataclass(frozen=True)
class RivalOptions:
    key: tuple[str, ...] = option("compare these columns, not whole lines", "COLS", (), convert=as_columns)
    or_key: tuple[tuple[str, ...], ...] = option(
        "records that share these columns are duplicates too", "COLS", (), repeats=True, convert=_as_keys
    )
    max_group: int | None = option(
        f"fail if --or-key links more records than this (default: {_MAX_GROUP})", "N", convert=as_positive
    )
    within: timedelta | None = option(  # noqa: RUF009
        "a record is a duplicate only if it follows the last by no more than this, such as 5s",
        "TIME",
        convert=as_duration,
    )
    time: str | None = time_option()

    def __post_init__(self) -> None:
        if self.max_group and not self.or_key:
            raise UsageError("--max-group limits what --or-key links, so it needs --or-key COLS.")
        if self.time and self.within is None:
            raise UsageError(
                "--time needs --within, such as --within 5s. For the newest record give --keep latest:COL."
            )
        if not all(self.or_key):
            raise UsageError("--or-key names no column.")

    @property
    def keys(self) -> list[tuple[Field, ...]]:
        """The fields of `--key`, and then those of each `--or-key`."""
        return [
            tuple(Field(f"_uniques_key{number}_{part}", column, is_id=True) for part, column in enumerate(key))
            for number, key in enumerate((self.key, *self.or_key))
        ]

    def rivals(
        self, records: "Records", known: "DataFrame | None", instant: str, ranks: Sequence[str]
    ) -> tuple["DataFrame", Sequence[str]]:
        """The PLACE and ranks of the records that may survive, with a key that only duplicates share; and that key."""
        from uniques.transforms.gaps import RUN, Gaps, numbered_runs
        from uniques.transforms.links import GROUP
        from uniques.transforms.segments import not_among, with_match

        rows, key = records.frame, names(self.keys[0])
        carried = [PLACE, *ranks, *([] if self.within is None else [instant])]
        rows = rows if known is None else not_among(rows, known)
        if self.or_key:
            rows, key = with_match(rows.select(*carried), self._groups(records), [PLACE], "right"), (GROUP,)
        if self.within is not None:
            gaps = Gaps(key, instant, self.within, records.ledger.kept)
            rows, key = numbered_runs(rows.select(*key, *carried), gaps, PLACE), (RUN,)
        return records.engine.hold(rows.select(*key, PLACE, *ranks)), key

    def _groups(self, records: "Records") -> "DataFrame":
        from uniques.transforms.links import GROUP, SIZE, group_sizes, linked_groups
        from uniques.transforms.segments import among

        groups = linked_groups(records.frame, list(map(names, self.keys)), PLACE, records.engine.settle)
        sizes, limit = group_sizes(groups), self.max_group or _MAX_GROUP
        largest = sizes.agg({SIZE: "max"}).collect()[0][0] or min(records.ledger.kept, 1)
        records.ledger["largest_group"] = largest
        if largest > limit:
            places = among(groups, sizes.where(f"{SIZE} > {limit}").select(GROUP)).select(PLACE)
            raise DataError(
                f"the keys link {largest:,} records into one group, and the limit is {limit:,}. "
                f"{self._most_shared(among(records.frame, places))} If that is a placeholder, name it with --null. "
                "If the group is right, raise --max-group."
            )
        return groups

    def _most_shared(self, rows: "DataFrame") -> str:
        from uniques.transforms.links import most_shared

        found = ((key, row) for key in self.keys for row in most_shared(rows, names(key)).collect())
        key, (*values, size) = max(found, key=lambda each: each[1][-1])
        parts = (f"{f.column} {(value or '')[:_SHOWN_CHARACTERS]!r}" for f, value in zip(key, values, strict=True))
        return f"The most shared value is {', '.join(parts)}, in {size:,} records."
