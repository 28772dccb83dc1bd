"""What a server's column holds, by its declared type. Only the types in which a value may change unseen are known."""

import re

import pyarrow as pa

_WHOLE = re.compile(r"(?:tiny|small|medium|big)?int(?:eger)?")
_MAX_DIGITS = 76


def held_as(declared: str, has_zone: bool, places_of_seconds: int) -> pa.DataType | None:
    """For a type of times: whether it holds instants, and its precision if that is not declared."""
    name, sizes = re.split(r"\W", declared)[0], [int(size) for size in re.findall(r"-?\d+", declared)]
    if declared.endswith("]"):
        return None
    if _WHOLE.fullmatch(name):
        return pa.decimal128(20) if "unsigned" in declared else pa.int64()
    if name in ("numeric", "decimal", "float", "double", "real") and sizes[1:]:
        return pa.decimal256(min(sizes[0], _MAX_DIGITS), sizes[1])
    if name in ("float", "double", "real"):
        return pa.float64() if name == "double" else pa.float32()
    if name in ("timestamp", "datetime"):
        unit = ("s", "ms", "us")[(sizes[0] if sizes else places_of_seconds) // 3]
        return pa.timestamp(unit, "UTC" if has_zone else None)
    return pa.date32() if name == "date" else None
