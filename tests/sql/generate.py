"""Seeded SQL of every portable kind, and awkward values to try it on."""

import random

from uniques.sql.dialects.sail.portable import KINDS
from uniques.sql.tree import quoted, spell_call

TEXTS = [
    "", "a", "aaa", "Ab c", "a,b,,c", ",", " a\t", "a\nb", "a\n", "x\r", "%_\\", "it's", "${x}", "ÀÉß", "İi", "ΟΔΟΣ",
    "北京市", "😀x😀", "e\u0301x", "\u2028", "\x00a", "٣", "1.50", "-7", "1.25E+01", "1,300.25", "１２", "1e30", "inf",
    "-1.5e20", "-0.00",
    "0.0000000000005", "true", "a+b%20%E5%8C%97", "%B1%B1", "%z", "http://A.example:80/a/../b?q=1&r=%41#top", "/p?q=",
    "https://u@北京.cn/a b",
]  # fmt: skip
DECIMALS = """0 1 -1 2 3 1.5 -2.5 0.1 0.3 100 12345678.9 -0.0000005 0.000000000001 1741501800 1700000000123.456
    0.000000000000001 -0.00 -2147483648 9223372036854775807
    9999999999999999999999999 -99999999999999999999999999.5""".split()
SIZED = "0 1 -1 2 3 0.005 -0.005 2.5 -2.5 0.1 0.333 1234.567 999999.999 -999999.999".split()
INTEGERS = "0 1 -1 2 -2 3 5 12 31 -100 2024 2147483647 -2147483648 9223372036854775807 -9223372036854775808".split()
DOUBLES = "0e0 -0e0 1.5e0 2.5e0 -2.5e0 1e-1 2.85e-1 1.23456789e5 1e19 1e300 -1e300 1e-300".split()
# New York skips the first of these and repeats the second. Julian calendars lack the third.
TIMES = [
    "2025-03-09 02:30:00.000000", "2025-11-02 01:30:00.000000", "1582-10-10 00:00:00.000000",
    "0001-01-03 00:00:00.000000", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.500000",
    "2024-02-29 12:00:00.000000", "2024-12-31 00:00:00.000000", "2021-01-03 10:01:02.030000",
    "2025-01-31 10:00:00.000000",
]  # fmt: skip

# For each type: the Spark type of its columns, how SQL names one, and their values.
COLUMNS = {
    # A scan trims a column, and a function may give any text.
    "text": (None, "concat({}, '')", TEXTS),
    "integer": ("bigint", "{}", INTEGERS),
    "exact": (None, "positive({})", DECIMALS),
    "decimal": ("decimal(9,3)", "{}", SIZED),
    "double": ("double", "{}", [*DOUBLES, "nan", "inf", "-inf"]),
    "boolean": ("boolean", "{}", ["true", "false"]),
    "date": ("date", "{}", TIMES),
    "timestamp": ("timestamp_ntz", "{}", TIMES),
}
CONSTANTS = {
    "text": [quoted(text) for text in TEXTS],
    "integer": INTEGERS,
    "exact": [f"CAST({number} AS DECIMAL(38,12))" for number in DECIMALS],
    "decimal": [number if "." in number else f"{number}.0" for number in SIZED],
    "double": DOUBLES,
    "boolean": ["TRUE", "FALSE"],
    "date": [f"DATE '{time[:10]}'" for time in TIMES],
    "timestamp": [f"TIMESTAMP '{time}'" for time in TIMES],
}
_REGEXES = [r"^a$", r"a.b|北", r"^.+$", r"\d", r"\w\s", r"[^\d,]{2,}?", r"(?:x|a)?\W", r"[a-c&-]\S*", r"\.\D|\\"]
_QUOTED = {
    "word": ["a", "q", "r", "北0"],
    "plain": ["", "-", "北'"],
    "like_pattern": ["a%", "_", "%a", "a_b", r"%\_%", "%\\\\", "àé%", "i%", "%", "", "%.%", "_x_"],
    "regex": [*_REGEXES, "", "a*"],
    "capture": [r"([a-z]+)", r"(x)?a", r"^(.*?),(.*)$", r"(\d*)"],
    "separator": [",", *_REGEXES],
    "time_pattern": ["yyyy-MM-dd HH:mm:ss", "yyyyMMdd", "yyyyMM", "yyyy年MM月dd日", "dd/MM", "HH.mm", "EEE"],
    "period": "year quarter month MM week".split(),
    "unit": "year quarter month week DAY hour minute".split(),
    "field": "year quarter month week day DOW hour minute".split(),
    "url_part": "PROTOCOL AUTHORITY USERINFO HOST PATH FILE QUERY REF".split(),
    "query": ["QUERY"],
}
SPELLINGS = {name: [quoted(text) for text in texts] for name, texts in _QUOTED.items()} | {
    "count": ["1", "3", "99"],
    "places": ["0", "2", "6"],
    "group": ["0", "1"],
    "bits": ["256"],
    "integer_type": ["INT", "BIGINT"],
    "decimal_type": ["DECIMAL", "DECIMAL(10, 2)", "DECIMAL(26, 0)"],
    "offset": ["'UTC'", "'+08:00'", "'-0330'"],
    "days": ["INTERVAL 1 DAY", "INTERVAL 13 MONTHS", "INTERVAL 999 YEARS"],
    "span": ["INTERVAL 1 SECOND", "INTERVAL 90 MINUTES", "INTERVAL 36 HOURS", "INTERVAL 9999 DAYS", "INTERVAL 1 MONTH"],
}
_DDL = {"text": "STRING", "integer": "BIGINT", "exact": "DECIMAL(38,12)"}
# These have no SQL of their own, and come with the kinds around them.
_IMPLIED = {"texts": "split(text2, ',')", "digits": "string(text0)", "elapsed": "(date0 - date1)"}


def type_of(column):
    return "int" if column == "integer2" else COLUMNS[column.rstrip("012")][0]


def rows(count, seed):
    chance = random.Random(seed)
    pools = {f"{type_}{place}": [*values, None] for type_, (_, _, values) in COLUMNS.items() for place in range(3)}
    return [{name: chance.choice(values) for name, values in pools.items()} for _ in range(count)]


def plain_calls():
    """Each kind on columns: with the fewest and the most arguments, and with each spelling of a constant."""
    yield from (
        "decimal0 * integer2",
        "coalesce(decimal0, 0)",
        "decimal0 / 7",
        "exact0 / exact1",
        "exact0 IN (0, 1, 2, 3)",
    )
    for name, signature in filter(_has_spelling, KINDS):
        counts = [count for count in range(6) if signature.wants(count) is not None]
        for wants in map(signature.wants, dict.fromkeys(counts[:1] + counts[-1:] * (not signature.repeated))):
            for turn in range(max(len(SPELLINGS.get(want, [0])) for want in wants)):
                sql = _call(name, [_plain(want, place, turn) for place, want in enumerate(wants)])
                yield f"size({sql})" if signature.result == "texts" else sql
                # An engine may rewrite a comparison with a constant.
                if signature.result in ("integer", "decimal", "exact") and (
                    name in ("cast", "div") or name.startswith("as ")
                ):
                    yield f"{sql} <= 1"


def nested_calls(count, seed):
    chance = random.Random(seed)

    def value(want, depth):
        if want in SPELLINGS:
            return chance.choice(SPELLINGS[want])
        if want in _IMPLIED:
            return _IMPLIED[want]
        if depth:
            name, signature = chance.choice([kind for kind in KINDS if kind[1].result == want and _has_spelling(kind)])
            wants = chance.choice([*filter(None, map(signature.wants, range(6)))])
            return _call(name, [value(each, chance.randrange(max(depth, 1))) for each in wants])
        return chance.choice(CONSTANTS[want]) if chance.random() < 0.3 else _plain(want, chance.randrange(3), 0)

    return [value(chance.choice(list(COLUMNS)), 3) for _ in range(count)]


def _has_spelling(kind):
    return kind[0] not in ("as digits", "as decimal", "quotient", "exact/", "with rest") and kind[1].result != "elapsed"


def _plain(want, place, turn):
    if want in SPELLINGS:
        return SPELLINGS[want][turn % len(SPELLINGS[want])]
    return _IMPLIED.get(want) or COLUMNS[want][1].format(f"{want}{place % 3}")


def _call(name, args):
    if name == "as text" and args[0].startswith(("integer", "decimal")):
        # The scan would give the column itself as text.
        args = [f"({args[0]} + 0)"]
    if name.startswith("as "):
        name, args = "cast", [*args, _DDL.get(name[3:], name[3:])]
    return spell_call(name, args)
