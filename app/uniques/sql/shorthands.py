"""Gives a function with several names one, and writes out those that Spark defines by others.

Each rule about types and zones then needs to know one spelling.
"""

from uniques.sql.datatypes import INTEGER, NULL, TEXT
from uniques.sql.tree import Call, Column, Constant, Node

NOTHING = Constant("NULL", NULL)
_ZERO = Constant("0", INTEGER)
_DATE_AND_TIME = Constant("yyyy-MM-dd HH:mm:ss", TEXT)

# A `try_` function is the plain one here, since any function that has no value gives NULL.
SYNONYMS = {
    synonym: name
    for name, synonyms in {
        "+": "try_add",
        "-": "try_subtract",
        "*": "try_multiply",
        "/": "try_divide",
        "%": "mod try_mod",
        "=": "==",
        "<>": "!=",
        "<=": "!>",
        ">=": "!<",
        "<=>": "equal_null",
        "case": "if",
        "concat": "||",
        "locate": "position",
        "ceil": "ceiling",
        "char": "chr",
        "coalesce": "ifnull nvl",
        "current_date": "curdate",
        "current_timestamp": "now localtimestamp",
        "date_add": "dateadd",
        "date_part": "datepart",
        "datediff": "date_diff",
        "day": "dayofmonth",
        "element_at": "try_element_at",
        "length": "len char_length character_length",
        "lower": "lcase",
        "make_timestamp": "make_timestamp_ltz make_timestamp_ntz try_make_timestamp try_make_timestamp_ltz "
        "try_make_timestamp_ntz",
        "parse_url": "try_parse_url",
        "pow": "power",
        "rlike": "regexp regexp_like",
        "sha1": "sha",
        "sign": "signum",
        "size": "array_size cardinality",
        "substr": "substring",
        "to_date": "try_to_date",
        "to_timestamp": "to_timestamp_ltz to_timestamp_ntz try_to_timestamp",
        "unix_timestamp": "to_unix_timestamp",
        "upper": "ucase",
        "url_decode": "try_url_decode",
        "bit_get": "getbit",
        "format_string": "printf",
        "to_char": "to_varchar",
    }.items()
    for synonym in synonyms.split()
}
# Spark 3.5 has no such signs. The functions fail on bad input whatever the ANSI mode, so the `try_` form is run.
_REPLACED = {"<<": "shiftleft", ">>": "shiftright", ">>>": "shiftrightunsigned"} | {
    name: f"try_{name}" for name in "aes_decrypt parse_json to_binary to_number to_time variant_get".split()
}
CASTS = "bigint binary boolean date decimal double float int smallint string time timestamp tinyint".split()


def call(name: str, *args: Node) -> Node:
    return written_out(name, args) or Call(SYNONYMS.get(name, name), args)


def written_out(name: str, args: tuple[Node, ...]) -> Node | None:
    name = SYNONYMS.get(name, name)
    match name, args:
        case _ if name in _REPLACED:
            return Call(_REPLACED[name], args)
        case _, [value] if name in CASTS:
            return Call("cast", (value, Constant(name.upper())))
        case "to_date" | "to_timestamp", [value]:
            return call(name.removeprefix("to_"), value)
        case "trim" | "ltrim" | "rtrim" | "btrim", [Column() as column]:
            # The scan has trimmed it, and it can still be read as a number or a time.
            return column
        case "btrim", [value, *characters]:
            return Call("trim", (*characters, value))
        case "log", [value]:
            return call("ln", value)
        case "isnotnull", [value]:
            return call("not", call("isnull", value))
        case "nvl2", [value, present, absent]:
            return call("if", call("isnull", value), absent, present)
        case "nullif", [value, unwanted]:
            return call("if", call("=", value, unwanted), NOTHING, value)
        case "nullifzero", [value]:
            return call("nullif", call("positive", value), _ZERO)
        case "zeroifnull", [value]:
            return call("coalesce", call("positive", value), _ZERO)
        case "decode", [value, *rest] if len(rest) > 1:
            pairs = zip(rest[::2], rest[1::2], strict=False)
            branches = (arg for sought, result in pairs for arg in (call("<=>", value, sought), result))
            return Call("case", (*branches, rest[-1] if len(rest) % 2 else NOTHING))
        case "date_add" | "timestampadd" | "datediff" | "timestampdiff" | "timediff", [
            Column(unit) | Constant(unit),
            first,
            second,
        ]:
            name = "timestampadd" if name.endswith("add") else "timestampdiff"
            return Call(name, (Constant(unit.upper()) if unit.isalpha() else NOTHING, first, second))
        case "current_date", []:
            return call("date", call("current_timestamp"))
        case "to_date", [_, _]:
            return call("date", call("to_timestamp", *args))
        case "unix_timestamp", [] | [_] | [_, _]:
            return call("unix_seconds", call("to_timestamp", *args) if args else call("current_timestamp"))
        case "from_unixtime", [seconds, *pattern]:
            return call("date_format", call("timestamp_seconds", seconds), *(pattern or [_DATE_AND_TIME]))
        case "struct", _:
            return Call("named_struct", tuple(part for place, arg in enumerate(args) for part in _named(arg, place)))
    return None


def _named(node: Node, place: int) -> tuple[Node, Node]:
    """A struct's field takes its name from the user's column, not from the name that we give that column."""
    if isinstance(node, Call) and node.name == "as":
        return node.args[1], node.args[0]
    return Constant(node.name.rpartition(".")[2] if isinstance(node, Column) else f"col{place + 1}", TEXT), node
