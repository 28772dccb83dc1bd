"""Bytes as ids, keys and groups."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Flags, content, flags, lengths, matches, may_hold, without
from uniques.values.rules import MISSING, WHITE_SPACE

# Text without any of these bytes has nothing to trim, and no marker for a missing value.
_TELLTALES = bytes({text.encode()[0] for text in (*WHITE_SPACE, *MISSING) if text})
_UTF8 = (
    r"\A(?:[\x00-\x7f]|[\xc2-\xdf][\x80-\xbf]|\xe0[\xa0-\xbf][\x80-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]{2}"
    r"|\xed[\x80-\x9f][\x80-\xbf]|\xf0[\x90-\xbf][\x80-\xbf]{2}|[\xf1-\xf3][\x80-\xbf]{3}"
    r"|\xf4[\x80-\x8f][\x80-\xbf]{2})*\z"
)


def decode(values: pa.Array) -> tuple[pa.Array, Flags]:
    """The values as text, and which of them are not UTF-8. Those become null."""
    if content(values).max(initial=0) < 0x80:
        return values.view(pa.string()), np.zeros(len(values), bool)
    try:
        return values.cast(pa.string()), np.zeros(len(values), bool)
    except pa.ArrowInvalid:
        # Arrow says only that some value is bad, not which.
        undecodable = ~matches(values, _UTF8) & flags(values.is_valid())
        return without(values, undecodable).cast(pa.string()), undecodable


def clean(text: pa.Array, nulls: Sequence[str] = ()) -> pa.Array:
    """Trimmed text, with null for each missing value."""
    if nulls or may_hold(text, _TELLTALES):
        trimmed = pc.utf8_trim(text, WHITE_SPACE)
        markers = [*MISSING, *(marker.strip(WHITE_SPACE) for marker in nulls)]
        return without(trimmed, flags(pc.is_in(trimmed, pa.array(markers, pa.string()))))
    return without(text, lengths(text) == 0)
