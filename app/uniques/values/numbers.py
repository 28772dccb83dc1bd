"""Text as numbers. Whatever is not one becomes null."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import content, flags, from_flags, lengths, matches, replaced, without

# Spark compares numbers as DECIMAL(38,12), which leaves 26 digits before the point.
_NUMBER = r"^[+-]?(?:(?:\d{1,26}(?:\.\d*)?|\.\d+)|\d(?:\.\d*)?[eE](?:-\d{1,3}|\+?0?(?:1?\d|2[0-5])))$"
_SAFE_DIGITS = 18
_INT64 = np.iinfo(np.int64)


def all_digits(text: pa.Array) -> pa.Array:
    """Whether each value matches `[0-9]*`, as a missing one does."""
    if _only_digits(text):
        return from_flags(np.ones(len(text), bool))
    return pc.ascii_is_decimal(text).fill_null(True)


def integers(text: pa.Array) -> pa.Array:
    """64-bit integers; `007` and `+7` are 7."""
    sizes = lengths(text)
    plain = (sizes > 0) & (sizes <= _SAFE_DIGITS)
    if not _only_digits(text):
        plain &= flags(pc.ascii_is_decimal(text))
    values = without(text, ~plain).cast(pa.int64())
    if values.null_count == text.null_count:
        return values
    signed_or_long = ~plain & matches(text, r"^[+-]?\d{1,100}$")
    numbers = map(int, text.filter(pa.array(signed_or_long)).to_pylist())
    return replaced(values, signed_or_long, [n if _INT64.min <= n <= _INT64.max else None for n in numbers])


def decimals(text: pa.Array) -> pa.Array:
    """The values that are decimal numbers, still as text so that no digit is lost."""
    return without(text, ~matches(text, _NUMBER))


def _only_digits(text: pa.Array) -> bool:
    """A look at all the bytes at once is far quicker than one at each value."""
    data = content(text)
    return bool(data.min(initial=0xFF) >= ord("0") and data.max(initial=0) <= ord("9"))
