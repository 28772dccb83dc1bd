"""A measure's value as text: all its digits, and no trailing zeros."""

import pyarrow as pa
import pyarrow.compute as pc


def is_measure(column: pa.Array) -> bool:
    """In a table of counts, only measures have these types."""
    return bool(pa.types.is_decimal(column.type) or pa.types.is_timestamp(column.type))


def measure_text(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp("us")).cast(pa.string())
    else:
        text = column.cast(pa.string())
        # Arrow writes 0, and what is below a millionth, with an exponent.
        is_tiny = pc.fill_null(pc.match_substring(text, "E"), False)
        tiny = [f"{value:f}" for value in column.filter(is_tiny).to_pylist()]
        text = pc.replace_with_mask(text, is_tiny, pa.array(tiny, pa.string()))
    return pc.replace_substring_regex(text, r"(\.[0-9]*[1-9])0+$|\.0+$", r"\1")
