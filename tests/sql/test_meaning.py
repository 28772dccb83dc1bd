"""SQL means what it means in Spark. The right answer is plain Spark's, for the same text on typed columns."""

import itertools
import random
import re
from datetime import date, datetime, timezone
from decimal import Decimal
from fractions import Fraction

import pytest

from sql import generate
from sql.engines import Query, on_both, query
from uniques.sql.expression import read_expression
from uniques.sql.functions import REFUSED, signatures
from uniques.sql.shorthands import SYNONYMS, call
from uniques.sql.tree import Call, Column

pytest.importorskip("pysail")

DIALECTS = ("spark", "sail")
TIMES = ["2025-03-01 09:00:00", "2024-02-29 23:59:59.500", "2025-03-01 05:00:00", "1999-12-31 00:00:00"]
WITH_OFFSETS = ["2025-03-01T09:00:00+08:00", "2025-03-01T01:00:00+00:00", "2025-02-28T23:30:00-05:00"]
# For each letter: the Spark type of its two columns, and their values.
COLUMNS = {
    "i": ("bigint", "0 1 2 3 -1 -7 9 12 100".split()),
    "m": ("decimal(7,2)", "0 1 3 0.1 0.3 -2.5 19.99 100 1234.56".split()),
    "x": ("double", "0 1 -0.5 0.25 3 0.000000000000001 0.0000000000000002 1000000".split()),
    # Their products need more than 12 places, and some of those are large again.
    "p": ("double", "0 0.0000001 -0.0000003 0.0000015 0.000000000000002 0.1234567890123456 2000000 3000000000".split()),
    "b": ("boolean", ["true", "false"]),
    "s": ("string", ["a", "Ab c", "a,b", "北京", "it's", "d1", "a_b", "a\\b"]),
    "d": ("date", ["2025-03-01", "2025-03-02", "2024-02-29", "2024-12-31"]),
    "t": ("timestamp", TIMES),
    "z": ("timestamp", WITH_OFFSETS),
}
TYPES = {f"{letter}{place}": ddl for letter, (ddl, _) in COLUMNS.items() for place in (0, 1)}
_chance = random.Random(1)
ROWS = [{name: _chance.choice([*COLUMNS[name[0]][1], None]) for name in TYPES} for _ in range(100)]


def chain(operands, signs):
    """With few brackets, so that precedence decides what it means."""
    sql = _chance.choice(operands)
    for _ in range(_chance.randint(2, 4)):
        sql = f"({sql})" if _chance.random() < 0.15 else sql
        sql += f" {_chance.choice(signs.split())} {_chance.choice(operands)}"
    return sql


WHOLE, MONEY = ["i0", "i1", "i0", "i1", "-i0", "~i1", "2", "3", "-5"], ["m0", "m1", "-m0", "i0", "0.5", "3"]
TESTS = ["b0", "NOT b1", "i0 > 1", "NOT i1 + 1 = 2", "i0 BETWEEN 1 AND 3", "s0 IS NOT NULL", "i1 NOT IN (1, 2)"]
TESTS += ["i0 & 1 | i0 & 2 > 0", "s0 || 'x' LIKE 'a%'", "m0 < 1 IS TRUE", "! b0", "i0 > 0 = b1"]
CHAINS = [
    *(chain(WHOLE, "+ - * % div & | ^") for _ in range(20)),
    *(chain(MONEY, "+ - * %") for _ in range(8)),
    *(chain(TESTS, "AND OR") for _ in range(12)),
]
ON_ANY_COLUMNS = r"""
    p0 * p0 < 1e-13; p0 * p0 * p1 * p1 < 0.5; p0 * p0 * 1000000000000 > 2.2; p0 * p0 = 0; p0 * p0 < p1 * p1
    abs(p0 * p0) * p1 BETWEEN 0.00001 AND 0.001; ceil(p0 * p0 / 1e30); sign(p0 * p1); ceil(p0 * p1) > 0
    coalesce(p0 * p0, 1) * p1 > 0.001; p0 * p0 * p0 > 1e27; CAST(p0 * p0 AS BOOLEAN); 1 / (p0 * p0) > 2e12
    i0 / i1; i0 / i1 >= 1/3; 10 + i0 % 3; floor(i0 / 2); round(i0 / 7, 2); i0 / 2 * 4 - 1; x0 > 0; x0 = 0; x0 * 1e15
    x0 * 2 > 0; abs(x0) < 1e-14; x0 * 1000000000000000 < 2; x0 + 0 > x1
    x0 BETWEEN 0 AND 10000; 1 / x0 > 5; i0 > '9'
    m0 BETWEEN '0.2' AND '100'; m0 IN (0.1, 3, 100); m0 = 19.99
    round(m0 * 1.17, 1); abs(m0) + ceil(m1); greatest(m0, i0, 1.5) + 0; CAST(m0 * 1 AS INT); sqrt(abs(m0)); pmod(i0, 3)
    CAST(b0 OR b1 AS BOOLEAN) AND i0 > 1; CAST(x0 + 1e0 AS DOUBLE) * 2; i0-'-1'; NOT`b0`; i0 /* why */ + 1 -- so
    CASE WHEN b0 THEN m0 WHEN b1 THEN 1 END * 2
    CASE i0 WHEN 1 THEN 'one' WHEN 2 THEN s0 ELSE 'many' END; IF(b0, s0, s1)
    nullif(i0, 1) + 1; nvl2(s0, 1, 2)
    decode(i0, 1, 'a', 2, 'b', 'c'); ifnull(s0, 'none'); i0 IS DISTINCT FROM 1; i0 <=> 1
    i0 == 1; i0 != 1; i0 !< 2; b0 IS NOT FALSE; b0 IS UNKNOWN; i0 + 5L + 2Y + 1.5BD; m0 + .5 + 2.; i0 * 2D
    s0 RLIKE '\d'; s0 RLIKE '\\d'; s0 RLIKE r'\d'; s0 LIKE 'a\_b'; s0 = 'a\\b'; s0 = "it's"; s0 = 'it\'s'; s0 = 'a' ',b'
    s0 = '\u5317\U00004eac'; s0 = '\141'; s0 LIKE 'a/_b' ESCAPE '/'
    s0 NOT LIKE ANY ('a%', '%c'); s0 ILIKE ALL ('a%', '%C')
    substring(s0 FROM 2 FOR 1); position('b' IN s0)
    trim(LEADING 'a' FROM s0); trim(BOTH FROM s0 || ' '); btrim(s0, 'a')
    overlay(s0 PLACING '-' FROM 2 FOR 1); initcap(s0); split(s0, '[,#]')[0]; soundex(s0); s0 || '-' || (i0 + 1)
    exists(split(s0, ','), s -> s = 'b'); aggregate(array(1, 2), 0, (sum, n) -> sum + n); named_struct('a', s0).a
    CAST(to_date(d0) - to_date(d1) AS INT)
    to_date(d0) - to_date(d1) > INTERVAL 1 DAY; CAST(d0 - DATE '2025-01-01' AS INT)
    CAST(timestamp(t0) - t1 AS BIGINT); datediff(t0, d0)
    date(d0) + 1; date(d0) - INTERVAL '1' MONTH; d0 >= '2025-03-01'
    t0 + INTERVAL 1 DAY 2 HOURS > t1
    t0 - INTERVAL '90 minutes' < t1; t0 + INTERVAL '1 02' DAY TO HOUR; t0 > DATE '2025-03-01'
    extract(YEAR FROM t0) / 4; extract(SECOND FROM t0); date_part('dow', t0); timestampdiff(HOUR, t0, t1); hour(t0)
    unix_timestamp(t0); from_unixtime(i0 + 86400); date_format(t0, 'yyyy-MM-dd HH'); CAST(timestamp(t0) AS DOUBLE)
    z0 > '2025-03-01T02:00:00Z'; z0 = '2025-03-01T01:00:00Z'
    timestamp(z0) <= z1; timestamp(z0) <=> z1; unix_timestamp(z0)
    z0 BETWEEN '2025-03-01T00:00:00Z' AND '2025-03-01T10:00:00+08:00'
    z0 IN (TIMESTAMP '2025-03-01T10:00:00+09:00', DATE '2020-01-01')
    CAST(timestamp(z0) - z1 AS BIGINT); timestampdiff(MINUTE, z0, z1); z0 + INTERVAL 1 HOUR > z1; unix_millis(z0)
    unix_seconds(greatest(timestamp(z0), z1)); unix_seconds(coalesce(z0, z1)); unix_seconds(IF(b0, z0, z1))
    unix_seconds(date_trunc('hour', z0)); hour(from_utc_timestamp(z0, '+08:00'))
    unix_seconds(timestamp('2025-03-01 09:00:00+08:00' || left(s0, 0)))
"""
# Text has neither a size nor a type, so these would mean something else on it.
ON_TYPED_COLUMNS = """
    m0 / m1; m0 / 3; i0 / 0.3; 1.0 / 3; m0 / m1 > 0.333333
    CAST(m0 * m1 AS STRING); concat(s0, 1.50); coalesce(m0, 0) / 7
    round(m0, 1) / 3; floor(m0) / 7; m0 * 0.0000001 * 0.0000001; m0 / length(s0); d0 - d1; t0 - t1; m0 > x0; i0 > m0
    x0 / x1; x0 % 2; CAST(x0 AS FLOAT) * CAST(x1 AS FLOAT); CAST(m0 AS DECIMAL(5,1)); shiftleft(i0, 2); i0 div 2
"""
ON_SPARK_4 = "i0 << 2 + 1; i0 & 12 >> 2; i0 >>> 1 | 1; i0::string || 'x'; -i0::int + 1"


def pieces(text):
    return [sql.strip() for line in text.splitlines() for sql in line.split(";") if sql.strip()]


def read_all(sqls, **options):
    return [
        read_expression(sql, option="--column", prefix=f"f{place}_", condition=False, **options)
        for place, sql in enumerate(sqls)
    ]


TYPED = {"i": "int", "big": "bigint", "d": "double", "wide": "decimal(38,18)", "day": "date", "flag": "boolean"}
TYPED |= {"tags": "array<string>", "sizes": "map<int,int>", "items": "array<struct<price:double>>"}
RECORD = {
    "price": "1.5", "zero": "0", "huge": "9" * 25, "word": "it's", "url": "http://a b/", "var": "${env:HOME}",
    "at": "2025-03-09 03:30:00", "json": '{"n": "1,300.25", "at": "2025-03-09T07:30:00Z"}', "none": None,
    "i": "2", "big": str(2**63 - 1), "d": "1e300", "wide": "0.000000000000000001", "day": "2025-01-31 00:00:00",
    "flag": "true", "tags": '["x", "5.5"]', "sizes": '{"7": 1}', "items": '[{"price": 2.5}]', "tenths": "0.3",
    "list": '["x"]', "tiny": "0.000000000000001", "small": "0.0000001", "first": "2025-11-02T01:30:00-04:00",
    "second": "2025-11-02T01:10:00-05:00", "input_file_name()": "logs/a.csv",
}  # fmt: skip
NEW_YORK, NOW = "America/New_York", datetime(2025, 3, 10, 2, 0, tzinfo=timezone.utc)
# Our own rules. In New York, summer time began an hour and a half before `at`, and ended between `first` and `second`.
ANSWERS = {
    "price * 3 - 0.5": 4,
    "floor(tenths / 0.1) + price % 1": Decimal("3.5"),
    "price || '/' || (price * 2)": "1.5/3",
    "CAST(price AS INT) = 1": True,
    "tiny > 0 AND tiny < 0.00000000000001 AND tiny + 0 > 0 AND -tiny < 0 AND small * small > 0": True,
    "word = 'it''s'": True,
    "var = '${env:HOME}' AND length('${x}') = 4": True,
    "'a' || 1 + 1": None,
    "get_json_object(json, '$.n') > 1300.1 AND get_json_object(list, '$[0]') = 'x'": True,
    "lower(price) < '1.50' OR substr(price, 3) > '10' OR lower(word) < '10'": False,
    "CAST(huge AS STRING) > '100' AND CAST(price AS STRING) < '1.50'": True,
    "quarter(at) * 100 + weekday(at)": 106,
    "date_trunc('week', at)": datetime(2025, 3, 3),
    "at = '2025-03-09T07:30:00Z' AND timestamp(get_json_object(json, '$.at')) = at": True,
    "unix_timestamp(at)": 1741505400,
    "timestamp(first) < second AND unix_timestamp(second) - unix_timestamp(first) = 2400": True,
    "from_unixtime(1741505400 - 3600)": "2025-03-09 01:30:00",
    "CAST(CAST(timestamp(at) AS BIGINT) + 1 AS TIMESTAMP)": datetime(2025, 3, 9, 3, 30, 1),
    "from_utc_timestamp(at, '+05:30')": datetime(2025, 3, 9, 9),
    "to_date('09/03/2025', 'dd/MM/yyyy') = date(at)": True,
    "now()": datetime(2025, 3, 9, 22),
    "current_date": date(2025, 3, 9),
    "unix_timestamp()": int(NOW.timestamp()),
    "input_file_name()": "logs/a.csv",
    "day + INTERVAL 1 HOUR": datetime(2025, 1, 31, 1),
    "day + i": date(2025, 2, 2),
    "substr(word, -5, 3) || substr(word, i, i)": "itt'",
    "d > big AND big - 1 < big AND wide > 0 AND flag": True,
    "array_contains(tags, 'x') AND tags[1] > 5 AND sizes[7] = 1": True,
    "exists(items, item -> item.price > 2) AND forall(tags, tag -> tag <> word)": True,
    "price * price * price * price / price": 3.375,
    **dict.fromkeys(
        pieces("""price / zero; price % zero; price div zero; i / 0; i % 0; d / 0; pmod(i, 0); huge * huge; big + 1
        big * i; sqrt(-i); ln(zero); floor(d); CAST(word AS INT); CAST(big AS INT); CAST(word AS DOUBLE); boolean(word)
        date(lower(word)); year(string(big)); to_date(word, 'yyyy'); date_add(day, 9999999); wide / 0; factorial(big)
        timestamp_millis(big); url_decode('%' || word); tags[5]; tags[-1]; sizes['b']; huge div 0.5
        element_at(tags, zero); split_part(word, ',', zero); size(split(none, ',')); unbase64(word)""")
    ),
}
# In ANSI mode, Spark fails on these.
LENIENT_ANSWERS = ANSWERS | {"make_date(2025, 2, i * 15)": None, "parse_url(url, 'HOST')": None}
PRODUCTS = ["p0 * p0 * p1 * p1", *(chain(["p0", "p1", "p0", "-p1", "m0", "1000000"], "* * * +") for _ in range(8))]
NUMBERS = [
    {"a": a, "b": b}
    for a, b in itertools.product([*generate.DECIMALS[:-2], "0.7", "-123456.789012345678", "86400"], repeat=2)
]


@pytest.fixture(scope="module")
def tasks(spark):
    """Each has SQL, its expressions, the rows and how they are scanned."""
    on_text = [*CHAINS[::3], *pieces(ON_ANY_COLUMNS)]
    on_typed = [*CHAINS, *pieces(ON_ANY_COLUMNS + ON_TYPED_COLUMNS), *pieces(ON_SPARK_4 * (spark.version >= "4"))]
    some = [sql for sql in on_text if re.search("[imx][01]", sql)][::4]
    answers = read_all(LENIENT_ANSWERS, type_of=TYPED.get, tz=NEW_YORK, now=NOW)
    return {
        "typed": (on_typed, read_all(on_typed, type_of=TYPES.get), ROWS, {"handed": TYPES}),
        "text": (on_text, read_all(on_text), ROWS, {}),
        "typed in place of text": (some, read_all(some), ROWS, {"handed": TYPES}),
        "answers": (LENIENT_ANSWERS, answers, [RECORD], {"tz": NEW_YORK}),
        "arithmetic": (None, read_all(["a + b", "a * b"]), NUMBERS, {}),
        "products": (PRODUCTS, read_all(PRODUCTS), ROWS, {}),
    }


@pytest.fixture(scope="module")
def values(session, tasks):
    for_spark, for_sail = (
        {name: query(expressions, rows, dialect, **how) for name, (_, expressions, rows, how) in tasks.items()}
        for dialect in DIALECTS
    )
    for_spark["plain"] = Query(
        ROWS, [f"CAST({name} AS {ddl}) AS {name}" for name, ddl in TYPES.items()], tasks["typed"][0]
    )
    return on_both(session, for_spark, for_sail)


def results(tasks, values, name, dialect):
    """For the SQL that the engine is said to run."""
    sqls, expressions, *_ = tasks[name]
    found = zip(sqls, expressions, values[dialect][name], strict=True)
    return [(sql, expression, *result) for sql, expression, result in found if expression.runs_on(dialect)]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("columns", ["typed", "text", "typed in place of text"])
def test_sql_has_the_values_of_plain_spark(tasks, values, columns, dialect):
    def comparable(value):
        # Plain Spark gives a time in this machine's zone.
        return value.astimezone(timezone.utc).replace(tzinfo=None) if isinstance(value, datetime) else value

    plain = dict(zip(tasks["typed"][0], values["spark"]["plain"], strict=True))
    found, differences = results(tasks, values, columns, dialect), []
    for sql, expression, ddl, ours in found:
        assert plain[sql][0] != "failed", (sql, plain[sql])
        if ddl == "failed" or expression.ddl not in (ddl, None):
            differences.append((sql, expression.ddl, ddl, ours[0]))
            continue
        pairs = zip(ROWS, plain[sql][1], ours, strict=True)
        wrong = [
            ({use.column: row[use.column] for use in expression.uses}, a, b)
            for row, a, b in pairs
            if comparable(a) != b
        ]
        differences += [(sql, *each) for each in wrong[:1]]
    assert not differences, "\n".join(map(str, differences))
    assert len(found) > 0.7 * len(tasks[columns][0])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_our_own_rules(tasks, values, dialect):
    found = {sql: value for sql, _, _, (value,) in results(tasks, values, "answers", dialect)}
    assert found == {sql: LENIENT_ANSWERS[sql] for sql in found}
    assert len(found) > len(ANSWERS) / 2


def test_the_answers_hold_whatever_the_session_says(session, tasks):
    strict = session.newSession()
    strict.conf.set("spark.sql.session.timeZone", "UTC")
    for setting in ("ansi.enabled", "caseSensitive", "variable.substitute"):
        strict.conf.set(f"spark.sql.{setting}", "true")
    found = query(tasks["answers"][1][: len(ANSWERS)], [RECORD], "spark", tz=NEW_YORK).values(strict)
    assert {sql: value for sql, (_, (value,)) in zip(ANSWERS, found, strict=True)} == ANSWERS


@pytest.mark.parametrize("dialect", DIALECTS)
def test_arithmetic_on_text_is_right_to_twelve_places(values, dialect):
    for row, *found in zip(NUMBERS, *(column for _, column in values[dialect]["arithmetic"]), strict=True):
        a, b = Fraction(row["a"]), Fraction(row["b"])
        for value, exact in zip(found, (a + b, a * b), strict=True):
            if abs(exact) >= 10**25:
                assert value is None, row
            else:
                of_doubles = abs(exact) / 10**15 if "0.000000000000001" in row.values() else 0
                assert abs(Fraction(value) - exact) <= Fraction(1, 2 * 10**12) + of_doubles, row


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_product_magnifies_what_was_rounded_off(tasks, values, dialect):
    for sql, _, _, found in results(tasks, values, "products", dialect):
        for row, value in zip(ROWS, found, strict=True):
            if all(row[name] for name in re.findall(r"[pm]\d", sql)):
                numbers = {name: Fraction(row[name] or 0) for name in ("p0", "p1", "m0")}
                exact = eval(sql, numbers)
                # No term is greater than this.
                most = eval(sql.replace("-", ""), {name: abs(numbers[name]) for name in ("p0", "p1", "m0")})
                if value is None:
                    assert most >= 10**18, (sql, row)
                else:
                    assert abs(Fraction(value) - exact) <= Fraction(2, 10**12) + most / 10**15, (sql, row)


def test_every_function_of_spark_is_known_or_refused(spark):
    if tuple(map(int, spark.version.split(".")[:2])) > (4, 2):
        pytest.skip("the table of functions is that of Spark 4.2")

    def is_known(name):
        calls = (call(name, *[Column("a")] * count) for count in range(4))
        return any(not isinstance(found, Call) or found.name == "cast" or signatures(found.name) for found in calls)

    names = {row[0] for row in spark.sql("SHOW SYSTEM FUNCTIONS").collect() if row[0].isidentifier()}
    names -= {"extract", "when"}  # The parser takes these as syntax.
    assert {name for name in names if not is_known(name) and not REFUSED.fullmatch(name)} == set()
    assert not any(map(REFUSED.fullmatch, SYNONYMS))
