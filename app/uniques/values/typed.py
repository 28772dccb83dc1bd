"""How a typed value is spelt as an id or a group. One value has one spelling, whatever type or unit holds it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import Flags, flags, matches, replaced, without
from uniques.values.binary import UUID_BYTES, is_binary, spelt_bytes
from uniques.values.json_text import json_texts
from uniques.values.ranks import RANK_TYPE
from uniques.values.rules import LIST_CURE


def is_time(values: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(values.type) or pa.types.is_date(values.type))


def is_number(values: pa.Array) -> bool:
    kind = values.type
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind) or kind == pa.bool_()
    )


def arrow_type(ddl: str) -> pa.DataType:
    """For a Spark type of numbers or dates."""
    if ddl.startswith("decimal"):
        return pa.decimal128(*map(int, re.findall(r"\d+", ddl)))
    return {"date": pa.date32(), "float": pa.float32(), "double": pa.float64()}.get(ddl, pa.int64())


def as_stored(values: pa.Array, ddl: str) -> pa.Array:
    """Numbers or dates that stay such. NaN is missing, as it is in `spelt`."""
    values = values.cast(arrow_type(ddl), safe=False)
    return without(values, flags(pc.is_nan(values))) if pa.types.is_floating(values.type) else values


def spelt(values: pa.Array, column: str, lists_as_json: bool = False) -> pa.Array:
    """As bytes, like the values of a text file: a file may hold a string that is not UTF-8."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if values.type == pa.uuid():
        values = uuid_texts(values)
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    kind = values.type
    if pa.types.is_nested(kind):
        if not lists_as_json:
            raise DataError(f"column {column!r} holds {kind}, not single values. {LIST_CURE}")
        return json_texts(values).view(pa.binary())
    if is_binary(kind):
        return spelt_bytes(values).view(pa.binary())
    if pa.types.is_floating(kind):
        values = _floats(values)
    elif pa.types.is_decimal(kind):
        values = _decimals(values)
    elif pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        in_utc = values.cast(pa.timestamp(kind.unit, "UTC")) if getattr(kind, "tz", None) else values
        values = _without_last_zeros(in_utc.cast(pa.string()))
    elif kind == pa.duration("ns"):
        # In microseconds, as the other units are.
        values = _decimals(values.cast(pa.int64()).cast(pa.decimal128(19)).view(pa.decimal128(19, 3)))
    elif pa.types.is_duration(kind):
        values = values.cast(pa.duration("us"), safe=False)
    return values.cast(pa.string()).view(pa.binary())


def uuid_texts(values: pa.Array) -> pa.Array:
    """A UUID is spelt in lower case with dashes, 123e4567-e89b-12d3-a456-426614174000, as text files and Spark have it.

    Only a column that is declared a UUID is one. Other values of 16 bytes are spelt as 32 digits with no dashes, and so
    are the UUIDs of Parquet files, and Avro's fixed-size ones, in stores of formats 1 and 2.
    """
    values = getattr(values, "storage", values)
    if not len(values):
        return pa.array([], pa.string())
    data = values.buffers()[1].slice(values.offset * UUID_BYTES, len(values) * UUID_BYTES)
    digits = np.frombuffer(data.hex().lower(), np.uint8).reshape(-1, 2 * UUID_BYTES)
    dashed = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    texts = pa.Array.from_buffers(pa.binary(dashed.shape[1]), len(values), [None, pa.py_buffer(dashed)])
    return without(texts.cast(pa.binary()).view(pa.string()), flags(values.is_null()))


def typed_ranks(values: pa.Array) -> tuple[pa.Array, Flags]:
    """As `values.ranks`, for times or numbers that are known to be such. None is bad."""
    time, number = pa.nulls(len(values), pa.int64()), pa.nulls(len(values), pa.string())
    if is_time(values):
        time = values.cast(pa.timestamp("us", getattr(values.type, "tz", None)), safe=False).cast(pa.int64())
    else:
        number = spelt(values.cast(pa.int8()) if values.type == pa.bool_() else values, "").view(pa.string())
    return pa.StructArray.from_arrays([time, number], fields=list(RANK_TYPE)), np.zeros(len(values), bool)


def _floats(values: pa.Array) -> pa.Array:
    """pandas saves whole numbers with gaps as floats, which Arrow would print as 1e+10."""
    values = values.cast(pa.float32()) if values.type == pa.float16() else values
    values = without(values, flags(pc.is_nan(values)))
    wide = values.cast(pa.float64())
    whole = flags(pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63)))
    return pc.coalesce(without(wide, ~whole).cast(pa.int64(), safe=False).cast(pa.string()), values.cast(pa.string()))


def _decimals(values: pa.Array) -> pa.Array:
    """Arrow prints those near zero with an exponent, such as 0E-18."""
    text = values.cast(pa.string())
    small = matches(text, "E")
    return _without_last_zeros(replaced(text, small, [f"{n:f}" for n in values.filter(pa.array(small)).to_pylist()]))


def _without_last_zeros(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2")
