"""The types that we tell apart in SQL. Spark has more; what we need not know about is `UNKNOWN`."""

import re
from collections.abc import Iterable

TEXT, BOOLEAN, DATE, TIMESTAMP, INTERVAL = "text", "boolean", "date", "timestamp", "interval"
INTEGER, FLOAT, DOUBLE = "integer", "float", "double"
# The interval between two dates.
ELAPSED = "elapsed"
# One of Spark's decimals, under Spark's rules. Its size follows where that is known, as in `decimal(10,2)`.
DECIMAL = "decimal"
# A number that was text. It keeps 12 places through any arithmetic, where Spark would drop some from one so wide.
EXACT, EXACT_DDL = "exact", "DECIMAL(38,12)"
# Text that holds a number in plain digits, on its way to being one.
DIGITS = "digits"
# A text column, which becomes whatever is wanted of it.
OPEN = "open"
NULL, UNKNOWN = "null", "unknown"

# Each of these can stand for those before it.
NUMBERS = (INTEGER, DECIMAL, EXACT, FLOAT, DOUBLE)
TIMES = (DATE, TIMESTAMP)
# The decimal digits that Spark allows for each type of integer.
INTEGER_DIGITS = {
    "tinyint": 3,
    "byte": 3,
    "smallint": 5,
    "short": 5,
    "int": 10,
    "integer": 10,
    "bigint": 20,
    "long": 20,
}

_BY_DDL_WORD = {
    word: type_
    for type_, words in {
        TEXT: "string varchar char",
        BOOLEAN: "boolean",
        DATE: "date",
        TIMESTAMP: "timestamp timestamp_ntz timestamp_ltz",
        INTERVAL: "interval",
        INTEGER: " ".join(INTEGER_DIGITS),
        FLOAT: "float real",
        DOUBLE: "double",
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
    if type_ == DECIMAL:
        digits, places = [*map(int, re.findall(r"\d+", ddl) or ["10"]), 0][:2]
        # So a column that was computed from text stays exact.
        return EXACT if (digits, places) == (38, 12) else decimal(digits, places)
    return type_


def decimal(digits: int, places: int) -> str:
    return f"{DECIMAL}({digits},{places})"


def size(type_: str) -> tuple[int, int] | None:
    """A decimal's digits in all, and those after the point."""
    found = re.fullmatch(r"decimal\((\d+),(\d+)\)", type_)
    return (int(found[1]), int(found[2])) if found else None


def family(type_: str) -> str:
    """`list`, `map` or `decimal` for those; any other type is itself."""
    return re.split(r"[ (]", type_)[0]


def element(type_: str) -> str:
    """What a list or map holds. A text column that is read as one holds text."""
    return TEXT if type_ == OPEN else type_.partition(" of ")[2] or UNKNOWN


def widest(types: Iterable[str]) -> str:
    """The family in which to do arithmetic on these. A value of unknown type is left as it is, as a decimal is."""
    given = [{OPEN: EXACT, TEXT: EXACT, UNKNOWN: DECIMAL}.get(each, each) for each in types if each != NULL]
    families = {family(each) if family(each) in NUMBERS else INTEGER for each in given}
    if (FLOAT in families and len(families) > 1) or (EXACT in families and not all(map(_fits_exact, given))):
        return DOUBLE
    return max(families, key=NUMBERS.index, default=INTEGER)


def _fits_exact(type_: str) -> bool:
    digits, places = size(type_) or (0, 0)
    return digits - places <= 26 and places <= 12


def common_type(types: set[str]) -> str:
    """The type in which to compare these. Text gives way to any other."""
    if types & set(TIMES) and len(types) > 1:
        return TIMESTAMP
    if set(map(family, types)) & set(NUMBERS):
        return widest(types)
    if len(types) <= 1:
        return next(iter(types), TEXT)
    others = {INTERVAL if each == ELAPSED else each for each in types - {OPEN, TEXT}}
    return others.pop() if len(others) == 1 else UNKNOWN
