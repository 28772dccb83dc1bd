"""The values and types that a table's metadata spells as text."""

import re
from contextlib import suppress
from decimal import Decimal

import pyarrow as pa


def decimal_type(name: str) -> pa.DataType | None:
    match = re.fullmatch(r"decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)", name)
    return pa.decimal128(int(match[1]), int(match[2])) if match else None


def from_text(text: str, kind: pa.DataType) -> pa.Scalar:
    if pa.types.is_decimal(kind):
        return pa.scalar(Decimal(text), kind)
    if getattr(kind, "tz", None):
        # An instant that names no offset is in UTC.
        with suppress(pa.ArrowInvalid):
            return pa.scalar(text).cast(pa.timestamp(kind.unit)).cast(kind)
    return pa.scalar(text).cast(kind)
