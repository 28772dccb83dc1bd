"""The values that SQL has, on the JVM and on Sail."""

import itertools
import json
import random
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from sql import generate
from sql.engines import evaluate, on_both
from uniques.sql.expression import Expression, Use, read_expression
from uniques.sql.functions import REFUSED, signatures
from uniques.sql.parse import parse
from uniques.sql.portable import CONSTANTS, KINDS, TYPES, kinds_in
from uniques.sql.resolve import Resolver
from uniques.sql.shorthands import SYNONYMS, call
from uniques.sql.tree import Call, Column

pytest.importorskip("pysail")

GENERATED = [*generate.plain_calls(), *generate.nested_calls(40, seed=1)]
AWKWARD_ROWS = generate.rows(300, seed=1)

TYPED = {"i": "int", "big": "bigint", "d": "double", "wide": "decimal(38,18)", "day": "date", "flag": "boolean"}
TYPED |= {"tags": "array<string>", "sizes": "map<int,int>", "items": "array<struct<price:double>>"}
RECORD = {
    "price": "1.5", "zero": "0", "huge": "9" * 25, "word": "it's", "url": "http://a b/", "var": "${env:HOME}",
    "at": "2025-03-09 03:30:00.000000", "json": '{"n": "1,300.25", "at": "2025-03-09T07:30:00Z"}', "none": None,
    "i": "2", "big": str(2**63 - 1), "d": "1e300", "wide": "0.000000000000000001", "day": "2025-01-31 00:00:00.000000",
    "flag": "true", "tags": '["x", "5.5"]', "sizes": '{"7": 1}', "items": '[{"price": 2.5}]',
}  # fmt: skip
# In New York, where summer time began an hour and a half before `at`, by the clock.
ANSWERS = {
    "price * 3 - 0.5": 4,
    "floor(0.3 / 0.1) + price % 1": Decimal("3.5"),
    "price || '/' || (price * 2)": "1.5/3",
    "CAST(price AS INT) = 1": True,
    "word = 'it''s' AND word = \"it's\" AND word = 'it\\'s'": True,
    "var = '${env:HOME}' AND length('${x}') = 4": True,
    "'a' || 1 + 1": None,
    "get_json_object(json, '$.n') > 1300.1": True,
    "quarter(at) * 100 + weekday(at)": 106,
    "date_trunc('week', at)": datetime(2025, 3, 3),
    "at = '2025-03-09T07:30:00Z' AND timestamp(get_json_object(json, '$.at')) = at": True,
    "unix_timestamp(at)": 1741505400,
    "from_unixtime(1741505400 - 3600)": "2025-03-09 01:30:00",
    "CAST(CAST(timestamp(at) AS BIGINT) + 1 AS TIMESTAMP)": datetime(2025, 3, 9, 3, 30, 1),
    "from_utc_timestamp(at, '+05:30')": datetime(2025, 3, 9, 9),
    "to_date('09/03/2025', 'dd/MM/yyyy') = date(at)": True,
    "day + INTERVAL 1 MONTH": date(2025, 2, 28),
    "day + INTERVAL 1 HOUR": datetime(2025, 1, 31, 1),
    "day + i": date(2025, 2, 2),
    "substr(word, -5, 3) || substr(word, i, i)": "itt'",
    "d > big AND big - 1 < big AND wide > 0 AND flag": True,
    "array_contains(tags, 'x') AND tags[1] > 5 AND sizes[7] = 1": True,
    "exists(items, item -> item.price > 2) AND forall(tags, tag -> tag <> word)": True,
    "decode(i, 1, 'one', 2, 'two') || nvl2(none, 'x', 'y') || nullif(word, 'x')": "twoyit's",
    "price * price * price * price * price / price": Decimal("5.0625"),
    **dict.fromkeys(
        """price / zero; price % zero; price div zero; i / 0; i % 0; d / 0; pmod(i, 0); huge * huge; big + 1; big * i;
        d * d; sqrt(-i); ln(zero); floor(d); CAST(word AS INT); CAST(big AS INT); CAST(word AS DOUBLE); boolean(word);
        date(lower(word)); year(string(big)); to_date(word, 'yyyy'); make_date(2025, 2, 30); date_add(day, 9999999);
        timestamp_millis(big); parse_url(url, 'HOST'); url_decode('%' || word); tags[5]; tags[-1]; sizes['b'];
        element_at(tags, zero); split_part(word, ',', zero); size(split(none, ',')); unbase64(word)""".split(";")
    ),
}

NUMBERS = [
    {"a": a, "b": b}
    for a, b in itertools.product([*generate.DECIMALS[:-2], "0.7", "-123456.789012345678", "86400"], repeat=2)
]
PIECES = (
    "http:// HTTPS:// // mailto: / / ? # @ : :80 . .. a.com A_b 1.2.3.4 1.2.3.400 [::1] - 7 q=1 &r= %41 %4 北 |".split()
)
_chance = random.Random(1)
URLS = [
    {
        "url": _chance.choice(["", "/", "http://", "http://a-1.com/"])
        + "".join(_chance.choices(PIECES, k=_chance.randrange(6)))
    }
    for _ in range(3000)
]
URL_PARTS = [*generate.SPELLINGS["url_part"], "'QUERY', 'q'"]


def read_all(sqls, **options):
    return [
        read_expression(sql, option="--column", prefix=f"f{place}_", condition=False, **options)
        for place, sql in enumerate(sqls)
    ]


TASKS = {
    "generated": (read_all(GENERATED, type_of=generate.type_of), AWKWARD_ROWS),
    "answers": (read_all(ANSWERS, type_of=TYPED.get, tz="America/New_York"), [RECORD]),
    "arithmetic": (read_all(["a + b", "a * b", "a / b"]), NUMBERS),
    "urls": (read_all(f"parse_url(url, {part})" for part in URL_PARTS), URLS),
}


@pytest.fixture(scope="module")
def session(spark):
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "UTC")
    session.conf.set("spark.sql.ansi.enabled", "false")
    return session


@pytest.fixture(scope="module")
def values(session):
    return dict(zip(TASKS, on_both(session, list(TASKS.values())), strict=True))


def test_the_generated_sql_is_portable_and_has_every_kind():
    resolvers = (Resolver(None, None, generate.type_of).resolve(parse(sql)) for sql in GENERATED)
    assert {kind for typed in resolvers for kind in kinds_in(typed)} == set(KINDS)
    assert set(generate.SPELLINGS) == set(CONSTANTS)
    assert set(generate.COLUMNS) == set(TYPES)


def test_portable_sql_has_the_same_values_on_both_engines(values):
    def comparable(value):
        return "NaN" if value != value else value

    for sql, on_jvm, on_sail in zip(GENERATED, *values["generated"], strict=True):
        assert len(on_jvm) == len(on_sail) == len(AWKWARD_ROWS), (sql, on_jvm[0], on_sail[0])
        for row, ours, theirs in zip(AWKWARD_ROWS, on_jvm, on_sail, strict=True):
            assert comparable(ours) == comparable(theirs), (sql, json.dumps(row))


@pytest.mark.parametrize("engine", [0, 1], ids=["jvm", "sail"])
def test_known_answers(values, engine):
    assert {sql: found[0] for sql, found in zip(ANSWERS, values["answers"][engine], strict=True)} == ANSWERS


def test_the_answers_hold_whatever_the_session_says(session):
    strict = session.newSession()
    strict.conf.set("spark.sql.session.timeZone", "UTC")
    for setting in ("ansi.enabled", "caseSensitive", "variable.substitute"):
        strict.conf.set(f"spark.sql.{setting}", "true")
    assert {sql: found[0] for sql, found in zip(ANSWERS, evaluate(strict, *TASKS["answers"]), strict=True)} == ANSWERS


@pytest.mark.parametrize("engine", [0, 1], ids=["jvm", "sail"])
def test_arithmetic_is_right_to_twelve_places(values, engine):
    for row, *found in zip(NUMBERS, *values["arithmetic"][engine], strict=True):
        a, b = Fraction(row["a"]), Fraction(row["b"])
        for value, exact in zip(found, (a + b, a * b, a / b if b else None), strict=True):
            if exact is None or abs(exact) >= 10**25:
                assert value is None, row
            else:
                assert abs(Fraction(value) - exact) < Fraction(501, 10**15), row


def test_urls_are_taken_apart_as_spark_does(session, values):
    own = [
        Expression((Use(f"f{place}", "url", "text"),), f"parse_url(f{place}, {part})", True, False, "text")
        for place, part in enumerate(URL_PARTS)
    ]
    for part, expected, *found in zip(URL_PARTS, evaluate(session, own, URLS), *values["urls"], strict=True):
        assert any(expected)
        assert [
            (part, url, *each) for url, *each in zip(URLS, expected, *found, strict=True) if len(set(each)) > 1
        ] == []


def test_every_function_of_spark_is_known_or_refused(spark):
    if tuple(map(int, spark.version.split(".")[:2])) > (4, 2):
        pytest.skip("the table of functions is that of Spark 4.2")

    def is_known(name):
        calls = (call(name, *[Column("a")] * count) for count in range(4))
        return any(not isinstance(found, Call) or found.name == "cast" or signatures(found.name) for found in calls)

    names = {row[0] for row in spark.sql("SHOW SYSTEM FUNCTIONS").collect() if row[0].isidentifier()}
    names -= {"extract", "position", "when"}  # The parser takes these as syntax.
    assert {name for name in names if not is_known(name) and not REFUSED.fullmatch(name)} == set()
    assert not any(map(REFUSED.fullmatch, [*SYNONYMS, *(name for name, _ in KINDS)]))
