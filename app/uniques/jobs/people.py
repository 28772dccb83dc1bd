"""`--anonymous`: reading the records of people, who may be known at first only by their device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from uniques.errors import UsageError
from uniques.jobs.segments import PICKED, SegmentOptions, with_late_where
from uniques.options import as_column, option
from uniques.plan.wanted import Field, Wanted
from uniques.values.columns import fold

if TYPE_CHECKING:
    from uniques.read.records import Records

DEVICE = "device"


@dataclass(frozen=True)
class PeopleOptions(SegmentOptions):
    """Devices are linked to ids first, so a segment is one of people."""

    anonymous: str | None = option(
        "a device or cookie; a record with no id takes the one that its device mostly has", "COL", convert=as_column
    )

    @property
    def has_joins(self) -> bool:
        return bool(self.has_segment or self.anonymous)

    def widened(self, wanted: Wanted) -> Wanted:
        """Every record tells whose its device is, also one that `--where` leaves out."""
        wanted = super().widened(wanted)
        if not self.anonymous:
            return wanted
        if any(fold(field.column) == fold(self.anonymous) for field in wanted.ids):
            raise UsageError(f"--anonymous {self.anonymous} is in --id too. Leave the device out of --id.")
        first = wanted.ids[0].name
        return replace(
            with_late_where(wanted),
            fields=(*wanted.fields, Field(DEVICE, self.anonymous, is_id=True)),
            required=tuple((*group, DEVICE) if first in group else group for group in wanted.required),
            required_sql=wanted.required_sql and f"{wanted.required_sql} OR {DEVICE} IS NOT NULL",
        )

    def narrowed(self, records: "Records", ids: Sequence[str]) -> "Records":
        """Of records that were read as `widened` says, those to count, each with the id of its person."""
        if not self.anonymous:
            return super().narrowed(records, ids)
        from pyspark.sql import functions as F

        from uniques.transforms.identities import LINKED, identified

        people = replace(records, frame=identified(records.frame, ids, DEVICE, records.engine.hold))
        rows = super().narrowed(people, ids).frame
        if PICKED in rows.columns:
            rows = rows.where(PICKED).drop(PICKED)
        (records.ledger["linked"],) = records.enter_only(rows, "filtered", F.col(LINKED))
        return replace(records, frame=rows.drop(LINKED))
