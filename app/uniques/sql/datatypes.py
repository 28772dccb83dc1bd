"""The types that we tell apart in SQL. Spark has more; what we need not know about is `UNKNOWN`."""

import re
from collections.abc import Iterable

TEXT, BOOLEAN, DATE, TIMESTAMP, INTERVAL = "text", "boolean", "date", "timestamp", "interval"
INTEGER, DECIMAL, DOUBLE = "integer", "decimal", "double"
# A number that `DECIMAL_DDL` might not hold. It keeps the type that Spark gives it.
WIDE = "wide"
# A text column, which becomes whatever is wanted of it.
OPEN = "open"
NULL, UNKNOWN = "null", "unknown"

DECIMAL_DDL = "DECIMAL(38,12)"
# Each of these can stand for those before it.
NUMBERS = (INTEGER, DECIMAL, WIDE, DOUBLE)
TIMES = (DATE, TIMESTAMP)

_BY_DDL_WORD = {
    word: type_
    for type_, words in {
        TEXT: "string varchar char",
        BOOLEAN: "boolean",
        DATE: "date",
        TIMESTAMP: "timestamp timestamp_ntz timestamp_ltz",
        INTERVAL: "interval",
        INTEGER: "tinyint byte smallint short int integer bigint long",
        DOUBLE: "float real double",
        DECIMAL: "decimal dec numeric",
        NULL: "void",
    }.items()
    for word in words.split()
}


def from_ddl(ddl: str) -> str:
    """Our type for one of Spark's. `array<string>` is `list of text`, and `map<string,int>` is `map of integer`."""
    ddl = ddl.strip().lower()
    if inner := re.fullmatch(r"array\s*<(.*)>", ddl, re.DOTALL):
        return f"list of {from_ddl(inner[1])}"
    if inner := re.fullmatch(r"map\s*<\s*\w+\s*,(.*)>", ddl, re.DOTALL):
        return f"map of {from_ddl(inner[1])}"
    type_ = _BY_DDL_WORD.get(re.split(r"\W", ddl)[0], UNKNOWN)
    if type_ == DECIMAL and (size := re.search(r"(\d+)\s*(?:,\s*(\d+))?", ddl)):
        places = int(size[2] or 0)
        return decimal_type(int(size[1]) - places, places)
    return type_


def decimal_type(digits_before_point: int, places: int) -> str:
    return DECIMAL if digits_before_point <= 26 and places <= 12 else WIDE


def container(type_: str) -> str:
    """`list` or `map` for those; any other type is itself."""
    return type_.partition(" of ")[0]


def element(type_: str) -> str:
    """What a list or map holds. A text column that is read as one holds text."""
    return TEXT if type_ == OPEN else type_.partition(" of ")[2] or UNKNOWN


def widest(types: Iterable[str]) -> str:
    """The type in which to do arithmetic on these. A value of unknown type is left as it is, as a wide number is."""
    as_number = {OPEN: DECIMAL, TEXT: DECIMAL, UNKNOWN: WIDE}
    return max((as_number.get(each, each if each in NUMBERS else INTEGER) for each in types), key=NUMBERS.index)


def common_type(types: set[str]) -> str:
    """The type in which to compare these. Text gives way to any other."""
    if len(types) <= 1:
        return next(iter(types), TEXT)
    if types & set(TIMES):
        return TIMESTAMP
    if types & set(NUMBERS):
        return widest(types)
    others = types - {OPEN, TEXT}
    return others.pop() if len(others) == 1 else UNKNOWN
