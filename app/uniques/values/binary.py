"""How bytes are spelt as text."""

import pyarrow as pa

from uniques.values.arrays import matches, replaced
from uniques.values.rules import WHITE_SPACE
from uniques.values.text import decode

UUID_BYTES = 16
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
# Bytes that would not survive as text: control characters, and what is trimmed or means a missing value.
_NO_PLAIN_TEXT = rf"[\x00-\x1f\x7f]|\A[{WHITE_SPACE}\\]|[{WHITE_SPACE}]\z"


def is_binary(kind: pa.DataType) -> bool:
    return bool(kind in _BINARY or pa.types.is_fixed_size_binary(kind))


def spelt_bytes(values: pa.Array) -> pa.Array:
    """Impala and old Hive write text as binary, so plain text stays text. Other bytes are spelt in hexadecimal.

    From the size of a UUID up that is the spelling of fixed-size binary. Shorter ones start with a backslash and x,
    so that the byte ff and the text "ff" stay two ids.
    """
    if pa.types.is_fixed_size_binary(values.type):
        return pa.array([value and value.hex() for value in values.to_pylist()], pa.string())
    values = values.cast(pa.binary())
    text, undecodable = decode(values)
    odd = undecodable | matches(text, _NO_PLAIN_TEXT)
    found = values.filter(pa.array(odd)).to_pylist()
    return replaced(text, odd, ["\\x" * (len(value) < UUID_BYTES) + value.hex() for value in found])
