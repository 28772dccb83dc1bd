"""Bytes as ids, keys and groups."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import (
    Flags,
    bytes_from_end,
    content,
    first_bytes,
    flags,
    lengths,
    matches,
    may_hold,
    replaced,
    without,
)
from uniques.values.rules import MISSING, WHITE_SPACE

# Text without any of these bytes has nothing to trim, and no marker for a missing value.
_TELLTALES = bytes({text.encode()[0] for text in (*WHITE_SPACE, *MISSING) if text})
# Which bytes may start white space or a marker; and by its length, which may start white space.
_MAY_START = np.isin(np.arange(256), list(_TELLTALES))
_STARTS_SPACE = {
    size: np.isin(np.arange(256), [space.encode()[0] for space in WHITE_SPACE if len(space.encode()) == size])
    for size in (1, 2, 3)
}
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
    if nulls or (may_hold(text, _TELLTALES) and _may_need_trimming(text)):
        trimmed = pc.utf8_trim(text, WHITE_SPACE)
        return without(trimmed, flags(pc.is_in(trimmed, pa.array(_markers(nulls), pa.string()))))
    return without(text, lengths(text) == 0)


def may_be_missing_between(least: str, greatest: str) -> bool:
    """Whether any text that sorts between these could be a missing value."""
    return not least or bool(_MAY_START[least.encode()[0] : greatest.encode()[0] + 1].any())


def _may_need_trimming(text: pa.Array) -> bool:
    """A look at the ends of the values is several times as quick as trimming them."""
    sizes = [size for size, starts in _STARTS_SPACE.items() if may_hold(text, bytes(np.flatnonzero(starts).tolist()))]
    ends = (_STARTS_SPACE[size].take(bytes_from_end(text, size)).any() for size in sizes)
    return bool(_MAY_START.take(first_bytes(text)).any() or any(ends))


def clean_sql(text: str, nulls: Sequence[str] = ()) -> str:
    """`clean` as Spark SQL, for an expression whose value is text."""
    trimmed = f"btrim({text}, {_quoted(WHITE_SPACE)})"
    return f"CASE WHEN {trimmed} NOT IN ({', '.join(map(_quoted, _markers(nulls)))}) THEN {trimmed} END"


def normalized(text: pa.Array, words: Sequence[str]) -> pa.Array:
    """As `--normalize` says. Python does what is not ASCII: Arrow's NFKC leaves accents apart from their letters."""
    if not words:
        return text
    wide = ~flags(pc.string_is_ascii(text)) & flags(text.is_valid())
    found = text.filter(pa.array(wide)).to_pylist()
    if "width" in words:
        found = [unicodedata.normalize("NFKC", value).strip(WHITE_SPACE) for value in found]
    if "case" in words:
        text, found = pc.ascii_lower(text), [value.lower() for value in found]
    return replaced(text, wide, found)


def booleans(text: pa.Array) -> pa.Array:
    """Null for what is neither true nor false."""
    place = pc.index_in(pc.ascii_lower(text), pa.array(["false", "true", "0", "1"]))
    return pc.equal(pc.bit_wise_and(place, 1), 1)


def storable(text: str) -> str:
    """A file's name that is not UTF-8 holds surrogates. They become escapes, which Arrow and Spark can carry."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _markers(nulls: Sequence[str]) -> list[str]:
    return [*MISSING, *(marker.strip(WHITE_SPACE) for marker in nulls)]


def _quoted(text: str) -> str:
    """In hexadecimal, so that no setting of Spark's parser and no character can change it."""
    return f"CAST(unhex('{text.encode().hex()}') AS STRING)"
