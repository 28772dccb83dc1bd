"""Values that say which record is the latest: instants or numbers."""

import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Flags, bytes_from_end, flags, from_numbers, lengths, matches, without
from uniques.values.epochs import may_be_compact
from uniques.values.marks import DecimalMark
from uniques.values.numbers import decimals
from uniques.values.times import parse_times

RANK_TYPE = pa.struct([("time", pa.int64()), ("number", pa.string())])
_DIGITS_OF_MICROSECONDS = 16


def ranks(text: pa.Array, zone: str | None, pattern: str | None, mark: DecimalMark) -> tuple[pa.Array, Flags]:
    """Each value both ways, as `20141003` is either until the whole column is seen; and which values are neither."""
    # These sort the same whichever time they are, and as times nanoseconds would lose their last digits.
    is_long = flags(pc.ascii_is_decimal(text)) & (lengths(text) > _DIGITS_OF_MICROSECONDS)
    times = parse_times(text if pattern else without(text, may_be_compact(text) | is_long), zone, pattern)
    # Most times end in a colon and two digits, and so need no pattern to tell that they are no numbers.
    is_clock = times.valid & (bytes_from_end(text, 3) == ord(":"))
    is_no_number = is_clock if (is_clock == times.valid).all() else times.valid & ~matches(text, r"^[\d.]+$")
    numbers, instants = decimals(without(text, is_no_number), mark), without(from_numbers(times.instant), ~times.valid)
    both = pa.StructArray.from_arrays([instants, numbers], fields=list(RANK_TYPE))
    return both, flags(text.is_valid()) & ~times.valid & flags(numbers.is_null())
