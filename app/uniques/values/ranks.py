"""Values that say which record is the latest: instants or numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import (
    Flags,
    Ints,
    bytes_from_end,
    flags,
    from_numbers,
    lengths,
    matches,
    to_numbers,
    without,
)
from uniques.values.epochs import may_be_compact
from uniques.values.marks import DecimalMark
from uniques.values.numbers import decimals
from uniques.values.time_forms import REST_PLACES
from uniques.values.times import parse_times

RANK_TYPE = pa.struct([("time", pa.int64()), ("number", pa.string())])
# With what tells apart the times of one microsecond. It is missing where it is 0.
EXACT_RANK_TYPE = pa.struct([*RANK_TYPE, ("rest", pa.int64())])
_DIGITS_OF_MICROSECONDS = 16
_MICROSECOND, _NANOSECOND = 10 ** (REST_PLACES - 6), 10 ** (REST_PLACES - 9)


def ranks(text: pa.Array, zone: str | None, pattern: str | None, mark: DecimalMark) -> tuple[pa.Array, Flags]:
    """Each value both ways, as `20141003` is either until the whole column is seen; and which values are neither."""
    # These sort the same whichever time they are, and as times nanoseconds would lose their last digits.
    is_long = flags(pc.ascii_is_decimal(text)) & (lengths(text) > _DIGITS_OF_MICROSECONDS)
    times = parse_times(text if pattern else without(text, may_be_compact(text) | is_long), zone, pattern)
    # Most times end in a colon and two digits, and so need no pattern to tell that they are no numbers.
    is_clock = times.valid & (bytes_from_end(text, 3) == ord(":"))
    is_no_number = is_clock if (is_clock == times.valid).all() else times.valid & ~matches(text, r"^[\d.]+$")
    numbers = decimals(without(text, is_no_number), mark)
    both = _exact(times.instant, times.rest, times.valid, numbers)
    return both, flags(text.is_valid()) & ~times.valid & flags(numbers.is_null())


def with_rest(typed: pa.Array, values: pa.Array) -> pa.Array:
    """The ranks of typed values, with the nanoseconds that those have."""
    time, rest = to_numbers(typed.field("time")), None
    if getattr(values.type, "unit", None) == "ns":
        time, nanoseconds = np.divmod(to_numbers(values.view(pa.int64())), 1000)
        rest = nanoseconds * _NANOSECOND
    return _exact(time, rest, flags(typed.field("time").is_valid()), typed.field("number"))


def _exact(time: Ints, rest: Ints | None, is_time: Flags, numbers: pa.Array) -> pa.Array:
    rests = pa.nulls(len(time), pa.int64())
    if rest is not None:
        time, rest = time + rest // _MICROSECOND, rest % _MICROSECOND
        rests = without(from_numbers(rest), ~is_time | (rest == 0))
    times = without(from_numbers(time), ~is_time)
    return pa.StructArray.from_arrays([times, numbers, rests], fields=list(EXACT_RANK_TYPE))
