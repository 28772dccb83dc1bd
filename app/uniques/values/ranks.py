"""Values that say which record is the latest: instants or numbers."""

import pyarrow as pa

from uniques.values.arrays import Flags, flags, matches, without
from uniques.values.epochs import may_be_compact
from uniques.values.marks import DecimalMark
from uniques.values.numbers import decimals
from uniques.values.times import parse_times

RANK_TYPE = pa.struct([("time", pa.int64()), ("number", pa.string())])


def ranks(text: pa.Array, zone: str | None, pattern: str | None, mark: DecimalMark) -> tuple[pa.Array, Flags]:
    """Each value both ways, as `20141003` is either until the whole column is seen; and which values are neither."""
    # These sort the same whichever time they are, and as times nanoseconds would lose their last digits.
    as_time = text if pattern else without(text, may_be_compact(text) | matches(text, r"^\d{17,}$"))
    times, numbers = parse_times(as_time, zone, pattern), decimals(text, mark)
    both = pa.StructArray.from_arrays([pa.array(times.instant, mask=~times.valid), numbers], fields=list(RANK_TYPE))
    return both, flags(text.is_valid()) & ~times.valid & flags(numbers.is_null())
