"""Drops early the records that `--where` is sure to leave out. The engine still judges all the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.records import Reason
from uniques.formats.typed import Extremes, TypedBlock
from uniques.plan.columns import Columns
from uniques.plan.rules import Rules
from uniques.plan.wanted import TEXT_KINDS, Field, Wanted
from uniques.read.label import label
from uniques.values.arrays import Flags, flags
from uniques.values.clock import DAY, EPOCH, MICROSECOND
from uniques.values.text import may_be_missing_between
from uniques.values.typed import is_number, is_time

if TYPE_CHECKING:
    from uniques.sql.bounds import Bound


@dataclass(frozen=True)
class Limit:
    """A `sql.bounds.Bound` on a scanned field. Numbers are doubles here, and times are microseconds."""

    field: Field
    low: Any
    high: Any
    values: tuple[Any, ...] | None

    def holds(self, found: pa.Array) -> Flags:
        if self.values is not None:
            return flags(pc.is_in(found, pa.array(self.values, found.type)))
        found, inside = _comparable(found), flags(found.is_valid())
        for end, compare in ((self.low, pc.greater_equal), (self.high, pc.less_equal)):
            inside = inside if end is None else inside & flags(compare(found, end))
        return inside

    def misses(self, ends: pa.Array, slack: int) -> bool:
        """Whether it holds for no value between the least and the greatest."""
        least, greatest = _comparable(ends).to_pylist()
        if self.values is not None or least is None or greatest is None:
            return False
        is_below = self.low is not None and greatest + slack < self.low
        return is_below or (self.high is not None and least - slack > self.high)


@dataclass(frozen=True)
class Sieve:
    wanted: Wanted
    rules: Rules
    limits: tuple[Limit, ...]

    @classmethod
    def of(cls, columns: Columns) -> "Sieve | None":
        wanted, where = columns.wanted, columns.where
        # A record that is dropped early could have had another reason later. A load needs every record's time.
        has_later_reasons = columns.late_required or columns.may_reject_late or wanted.required_sql
        if where is None or wanted.where is None or has_later_reasons or wanted.steady_only:
            return None
        scanned = [field for field in where.inputs if field in columns.scanned.fields]
        limits = tuple(_limit(f, bound) for bound in where.expression.bounds for f in scanned if _is_on(f, bound))
        return cls(columns.scanned, columns.rules, limits) if limits else None

    def outside(self, fields: Mapping[str, pa.Array]) -> Flags:
        found: Flags = ~np.logical_and.reduce([limit.holds(fields[limit.field.name]) for limit in self.limits])
        return found

    def __call__(self, extremes: Mapping[str, Extremes | None]) -> list[str] | None:
        """For a row group that `--where` rules out, the columns that the ledger still needs. For any other, None.

        Those are the columns in which a record could lack its id, or have a bad value.
        """
        ends = {field.name: self._ends(field, extremes.get(field.column)) for field in self.wanted.fields}
        # Around a change of summer time, a later instant may show an earlier clock.
        slack = DAY if self.rules.tz else 0
        if not any(
            (found := ends[limit.field.name]) is not None and limit.misses(found, slack * is_time(found))
            for limit in self.limits
        ):
            return None
        required = {name for group in self.wanted.required for name in group}
        needed = []
        for field in self.wanted.fields:
            known = extremes.get(field.column)
            if field.name in required:
                is_sound = known is not None and not known.has_nulls and self._has_no_markers(known.ends)
            elif field.kind in TEXT_KINDS:
                is_sound = True
            else:
                allows_nulls = field.kind in ("time", "utc")
                is_sound = known is not None and ends[field.name] is not None and (allows_nulls or not known.has_nulls)
            needed += [] if is_sound else [field.column]
        return needed if extremes.keys() >= set(needed) else None

    def _ends(self, field: Field, known: Extremes | None) -> pa.Array | None:
        """The field of the least and the greatest value, if it is read in their order and both are good."""
        if known is None or not (field.ddl or (is_time(known.ends) and field.kind not in ("number", *TEXT_KINDS))):
            return None
        records = TypedBlock.of([known.ends], pa.record_batch([known.ends], names=["ends"]))
        fields, _ = label(records, Wanted((field,)), self.rules, "")
        return fields[field.name] if (records.reasons == Reason.KEPT).all() else None

    def _has_no_markers(self, ends: pa.Array) -> bool:
        if self.rules.null or pa.types.is_floating(ends.type):
            return False
        if ends.type in (pa.string(), pa.large_string()):
            return not may_be_missing_between(*ends.to_pylist())
        return is_number(ends) or is_time(ends)


def _is_on(field: Field, bound: "Bound") -> bool:
    kind = field.kind if field.ddl is None else "time" if field.ddl == "date" else "number"
    return (field.column, kind) == (bound.column, bound.kind)


def _limit(field: Field, bound: "Bound") -> Limit:
    if bound.kind in ("text", "boolean"):
        return Limit(field, None, None, tuple(bound.values or ()))
    low, high = (
        end if end is None else float(end) if bound.kind == "number" else (end - EPOCH) // MICROSECOND
        for end in (bound.low, bound.high)
    )
    return Limit(field, low, high, None)


def _comparable(values: pa.Array) -> pa.Array:
    if is_time(values):
        return values.cast(pa.timestamp("us"), safe=False).view(pa.int64())
    # Arrow rounds a decimal less exactly than its text.
    return (values.cast(pa.string()) if pa.types.is_decimal(values.type) else values).cast(pa.float64(), safe=False)
