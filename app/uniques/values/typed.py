"""How a typed value is spelt as an id or a group. One value has one spelling, whatever type or unit holds it."""

import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import flags, without


def spelt(values: pa.Array, column: str) -> pa.Array:
    """As bytes, like the values of a text file: a file may hold a string that is not UTF-8."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    kind = values.type
    if pa.types.is_nested(kind):
        raise DataError(f"column {column!r} holds {kind}, not single values.")
    if pa.types.is_fixed_size_binary(kind):
        return pa.array([value and value.hex().encode() for value in values.to_pylist()], pa.binary())
    if pa.types.is_timestamp(kind) and kind.tz:
        values = values.cast(pa.timestamp(kind.unit, "UTC"))
    if pa.types.is_floating(kind):
        values = _floats(values)
    elif not (pa.types.is_binary(kind) or pa.types.is_large_binary(kind)):
        values = values.cast(pa.string())
    return values.cast(pa.binary())


def _floats(values: pa.Array) -> pa.Array:
    """pandas saves whole numbers with gaps as floats, which Arrow would print as 1e+10."""
    values = without(values, flags(pc.is_nan(values)))
    wide = values.cast(pa.float64())
    whole = flags(pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63)))
    return pc.coalesce(without(wide, ~whole).cast(pa.int64(), safe=False).cast(pa.string()), values.cast(pa.string()))
