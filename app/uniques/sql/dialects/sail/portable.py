"""The SQL to which Sail gives the values that Spark does.

The differential test generates its SQL from this table, and fails if it leaves a row out.
"""

import re
from collections.abc import Callable, Iterator

from uniques.sql.datatypes import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DIGITS,
    DOUBLE,
    EXACT,
    INTEGER,
    INTERVAL,
    NULL,
    TEXT,
    TIMESTAMP,
    UNKNOWN,
    family,
    size,
)
from uniques.sql.dialects.sail.arithmetic import ON_TWO_DECIMALS, on_decimals
from uniques.sql.dialects.sail.patterns import WITH_REGEX, compiled, with_regex
from uniques.sql.dialects.sail.times import OFFSET
from uniques.sql.functions import Signature
from uniques.sql.tree import Constant, Step, Typed

# Columns and constants of these types are portable. In the table, `T` stands for each of them.
TYPES = (TEXT, INTEGER, DECIMAL, EXACT, DOUBLE, BOOLEAN, DATE, TIMESTAMP)


def _matching(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.DOTALL).fullmatch


# Arguments that are portable only as a constant of a certain type and spelling.
CONSTANTS: dict[str, tuple[str, Callable[[str], object]]] = {
    "count": (INTEGER, _matching(r"[1-9]\d?")),
    "places": (INTEGER, _matching(r"[0-9]")),
    "group": (INTEGER, _matching(r"[01]")),
    "bits": (INTEGER, _matching(r"256")),
    "integer_type": (UNKNOWN, _matching(r"(BIG)?INT")),
    "decimal_type": (UNKNOWN, _matching(r"DECIMAL(\(([12]\d|3[0-8]),\d\))?")),
    "offset": (TEXT, OFFSET.fullmatch),
    "days": (INTERVAL, _matching(r"INTERVAL '\d{1,3}' (DAY|MONTH|YEAR)")),
    "span": (INTERVAL, _matching(r"INTERVAL '\d{1,4}' (SECOND|MINUTE|HOUR|DAY|MONTH)")),
    "word": (TEXT, _matching(r"\w+")),
    "plain": (TEXT, _matching(r"[^$\\]*")),
    "like_pattern": (TEXT, _matching(r"([^\\]|\\[%_\\])*")),
    "regex": (TEXT, compiled),
    "capture": (TEXT, lambda pattern: (found := compiled(pattern)) and found.groups),
    # The engines step over an empty match differently.
    "separator": (TEXT, lambda pattern: (found := compiled(pattern)) and not found.search("")),
    "time_pattern": (
        TEXT,
        _matching(r"(?:(?:yyyy|MM|dd|HH|mm|ss)(?![yMdHms])|yyyyMM(dd(HH)?)?\Z|EEE\Z|[-/:. 年月日])+"),
    ),
    "period": (TEXT, _matching(r"(?i)year|quarter|month|mm|week")),
    "unit": (TEXT, _matching(r"(?i)year|quarter|month|week|day|hour|minute")),
    "field": (TEXT, _matching(r"(?i)year|quarter|month|week|day|dow|hour|minute")),
    "url_part": (TEXT, _matching(r"(?i)protocol|authority|userinfo|host|path|file|query|ref")),
    "query": (TEXT, _matching(r"(?i)query")),
}

_TABLE = {
    "boolean boolean [boolean] -> boolean": "and, or",
    "boolean -> boolean": "not",
    "T -> boolean": "isnull",
    "T T -> boolean": "=, <>, <=>, <, <=, >, >=",
    "T T T -> boolean": "between",
    "T T [T] -> boolean": "in",
    "T T [T] -> T": "coalesce, greatest, least",
    "boolean T [boolean T] T -> T": "case",
    "integer -> text": "as text",
    "exact -> text": "as text",
    "decimal -> text": "as text",
    "boolean -> text": "as text",
    "date -> text": "as text, dayname",
    "timestamp -> text": "as text",
    "text -> digits": "as digits",
    "digits -> exact": "as exact",
    "integer -> exact": "as exact",
    "decimal -> exact": "as exact",
    "double -> exact": "as exact",
    "boolean -> exact": "as exact",
    "integer -> decimal": "as decimal",
    "exact -> integer": "as integer",
    "decimal -> integer": "as integer",
    "boolean -> integer": "as integer",
    "elapsed -> integer": "as integer",
    "double -> integer": "as integer, floor, ceil",
    "digits -> double": "as double",
    "integer -> double": "as double",
    "exact -> double": "as double",
    "decimal -> double": "as double",
    "integer integer_type -> integer": "cast",
    "integer decimal_type -> decimal": "cast",
    "decimal decimal_type -> decimal": "cast",
    "double decimal_type -> decimal": "cast",
    "exact decimal_type -> decimal": "cast",
    "integer integer -> integer": "+, -, *, %, div, &, |, ^",
    "integer integer -> double": "/",
    "integer count -> integer": "pmod",
    "integer -> integer": "abs, negative",
    "exact exact -> exact": "+, -, *, exact/, %",
    "exact double -> exact": "with rest",
    "exact exact -> integer": "div",
    "exact -> exact": "abs, negative, positive, floor, ceil, round",
    "exact places -> exact": "round",
    "decimal decimal -> decimal": "+, -, *, /, %",
    "decimal -> decimal": "abs, negative, floor, ceil, round",
    "decimal places -> decimal": "round",
    "double double -> double": "+, -, *, /, %, quotient",
    "double -> double": "abs, negative, positive, round, sqrt",
    "double places -> double": "round",
    "timestamp -> date": "as date",
    "date -> timestamp": "as timestamp",
    "date -> integer": "year, quarter, month, day, dayofweek, dayofyear, weekday, weekofyear",
    "timestamp -> integer": "hour, minute, second, unix_seconds, unix_millis, unix_micros",
    "field timestamp -> integer": "date_part",
    "date -> date": "last_day",
    "date integer -> date": "date_add, date_sub, add_months, +, -",
    "date days -> date": "+, -",
    "timestamp span -> timestamp": "+, -",
    "date date -> integer": "datediff",
    "date date -> elapsed": "-",
    "timestamp offset -> timestamp": "from_utc_timestamp, to_utc_timestamp",
    "date period -> date": "trunc",
    "unit timestamp -> timestamp": "date_trunc",
    "timestamp time_pattern -> text": "date_format",
    "exact -> timestamp": "timestamp_seconds",
    "integer -> timestamp": "timestamp_millis, timestamp_micros",
    "integer integer integer -> date": "make_date",
    "text -> text": "lower, upper, reverse, trim, ltrim, rtrim, md5, sha1, url_decode",
    "text -> integer": "length, octet_length, crc32, hash, xxhash64",
    "text bits -> text": "sha2",
    "word text -> text": "trim, ltrim, rtrim",
    "text text [text] -> text": "concat",
    "plain text [text] -> text": "concat_ws",
    "text text -> boolean": "contains, startswith, endswith",
    "text text -> integer": "instr, locate",
    "text text text? -> text": "replace",
    "text integer -> text": "left, right",
    "text integer integer? -> text": "substr",
    "text text integer -> text": "split_part, substring_index",
    "text count word -> text": "lpad, rpad",
    "text like_pattern -> boolean": "like, ilike",
    "text regex -> boolean": "rlike",
    "text capture group? -> text": "regexp_extract",
    "text separator plain -> text": "regexp_replace",
    "text url_part -> text": "parse_url",
    "text query word -> text": "parse_url",
    "text separator -> texts": "split",
    "texts -> integer": "size",
    "texts integer -> text": "[], element_at",
    "texts text -> boolean": "array_contains",
}

Kind = tuple[str, Signature]
KINDS: list[Kind] = [
    (name, Signature.read(text.replace("T", type_)))
    for text, names in _TABLE.items()
    for type_ in (TYPES if "T" in text else [""])
    for name in names.split(", ")
]


def is_portable(node: Typed) -> bool:
    is_split = isinstance(node, Step) and node.name == "split"
    return (is_split or family(node.type) in TYPES) and all(kinds_in(node))


def kinds_in(node: Typed) -> Iterator[Kind | None]:
    """The row of the table for each step, and None for whatever the table does not cover."""
    if family(node.type) == DECIMAL and not size(node.type):
        yield None
    if not isinstance(node, Step):
        if family(node.type) not in (*TYPES, DIGITS):
            yield None
        return
    if node.name in ON_TWO_DECIMALS and DECIMAL in (family(arg.type) for arg in node.args) and not on_decimals(node):
        yield None
    if node.name in WITH_REGEX and not with_regex(node):
        yield None
    if [arg.type for arg in node.args] == [NULL] and node.name.startswith("as "):
        return
    kind = next((kind for kind in KINDS if kind[0] == node.name and _fits(node, kind[1])), None)
    yield kind
    for arg in node.args:
        if not (kind and isinstance(arg, Constant)):
            yield from kinds_in(arg)


def _fits(step: Step, signature: Signature) -> bool:
    wants = signature.wants(len(step.args))
    return wants is not None and all(map(_is_a, step.args, wants))


def _is_a(node: Typed, want: str) -> bool:
    if want not in CONSTANTS:
        if want == "texts":
            return node.type == f"list of {TEXT}"
        return family(node.type) == want or (node.type, want) == (NULL, DECIMAL)
    type_, is_allowed = CONSTANTS[want]
    return isinstance(node, Constant) and node.type == type_ and bool(is_allowed(node.value))
