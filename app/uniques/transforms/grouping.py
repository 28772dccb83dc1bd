"""Which columns a count is made of. Nothing here loads Spark, so a job can say it before an engine starts."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """The distinct values of `ids`, in the records for which the boolean column `condition` holds, if one is named."""

    name: str
    ids: tuple[str, ...]
    condition: str | None = None

    @property
    def is_served(self) -> str:
        """SQL that says whether a record counts."""
        has_id = " OR ".join(f"{name} IS NOT NULL" for name in self.ids)
        return f"({has_id}) AND {self.condition}" if self.condition else f"({has_id})"


@dataclass(frozen=True)
class Grouping:
    """The columns that make an id, a period (one or none) and a group."""

    ids: Sequence[str]
    period: Sequence[str] = ()
    by: Sequence[str] = ()
    # Start each period with a row for all groups together.
    totals: bool = False
    # Keep only so many groups of each period, the largest first.
    top: int | None = None
    # More counts for the same groups. With these, a record may lack the id.
    metrics: Sequence[Metric] = ()
    # With `--each`, the aggregates that take a value from each element of a record's list, and not one from the record.
    of_elements: frozenset[str] = frozenset()
