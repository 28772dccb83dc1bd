"""`--did` and `--never`: reading only the records of a segment's ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from uniques.options import did_option, never_option
from uniques.plan.wanted import Condition, Wanted

if TYPE_CHECKING:
    from uniques.read.records import Records

PICKED = "picked"


@dataclass(frozen=True)
class SegmentOptions:
    did: tuple[str, ...] = did_option()
    never: tuple[str, ...] = never_option()

    @property
    def has_segment(self) -> bool:
        return bool(self.did or self.never)

    def widened(self, wanted: Wanted) -> Wanted:
        """A segment looks at every record. So `--where` must not drop any, nor leave a folder unopened."""
        if not self.has_segment:
            return wanted
        did, never = self._conditions("did"), self._conditions("never")
        return with_late_where(replace(wanted, conditions=(*wanted.conditions, *did, *never)))

    def narrowed(self, records: "Records", ids: Sequence[str]) -> "Records":
        """Of records that were read as `widened` says, those of the segment's ids that `--where` picks."""
        from uniques.transforms.segments import among, segment_ids

        if not self.has_segment:
            return records
        did, never = ([each.name for each in self._conditions(option)] for option in ("did", "never"))
        # A record that is read only for a metric has no id, and so is in no segment.
        rows = records.frame.dropna("all", subset=list(ids))
        picked = rows.where(PICKED) if PICKED in rows.columns else rows
        return records.only(among(picked.drop(PICKED, *did, *never), segment_ids(rows, ids, did, never)), "filtered")

    def _conditions(self, option: str) -> list[Condition]:
        return [Condition(f"{option}{index}", sql, f"--{option}") for index, sql in enumerate(getattr(self, option))]


def with_late_where(wanted: Wanted) -> Wanted:
    """`--where` drops no record, and only marks those that meet it as PICKED."""
    where = () if wanted.where is None else (Condition(PICKED, wanted.where, "--where"),)
    return replace(wanted, where=None, conditions=(*wanted.conditions, *where))
