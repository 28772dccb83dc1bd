"""On awkward values, Sail gives what Spark does for all the SQL that it is said to run."""

import json
import random

import pytest

from sql import generate
from sql.engines import Query, on_both, query
from uniques.sql.dialects.sail.portable import CONSTANTS, KINDS, TYPES, kinds_in
from uniques.sql.expression import read_expression
from uniques.sql.measures import read_measures

pytest.importorskip("pysail")

PLAIN = [*generate.plain_calls()]
GENERATED = [*PLAIN, *generate.nested_calls(40, seed=1)]
ROWS = generate.rows(200, seed=1)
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
URL_SQL = [f"parse_url(url, {part})" for part in (*generate.SPELLINGS["url_part"], "'QUERY', 'q'")]


def read_all(sqls, **options):
    return [
        read_expression(sql, option="--column", prefix=f"f{place}_", condition=False, **options)
        for place, sql in enumerate(sqls)
    ]


EXPRESSIONS = read_all(GENERATED, type_of=generate.type_of)


@pytest.fixture(scope="module")
def values(session):
    for_spark = {"generated": query(EXPRESSIONS, ROWS, "spark"), "urls": Query(URLS, ["url"], URL_SQL)}
    for_sail = {"generated": query(EXPRESSIONS, ROWS, "sail"), "urls": query(read_all(URL_SQL), URLS, "sail")}
    return on_both(session, for_spark, for_sail)


def test_the_generated_sql_has_every_kind():
    # Only a measure has the exact division and a rest, which test_measures.py tries on both engines.
    (measure,) = read_measures([("m", "avg(a)")], columns={}).measures
    portable = [each for each in (*EXPRESSIONS, measure.value) if each.runs_on("sail")]
    assert set(KINDS) - {kind for each in portable for kind in kinds_in(each.tree)} == set()
    assert set(generate.SPELLINGS) == set(CONSTANTS)
    assert set(generate.COLUMNS) == set(TYPES)


def test_sail_gives_the_values_and_the_type_that_spark_does(values):
    def comparable(value):
        return "NaN" if value != value else value

    differences = []
    found = zip(GENERATED, EXPRESSIONS, values["spark"]["generated"], values["sail"]["generated"], strict=True)
    for sql, expression, (spark_type, on_spark), (sail_type, on_sail) in found:
        assert spark_type != "failed", (sql, on_spark)
        if not expression.runs_on("sail"):
            continue
        if not spark_type == sail_type == expression.ddl:
            differences.append((sql, spark_type, sail_type, expression.ddl, on_sail[0]))
            continue
        pairs = zip(ROWS, on_spark, on_sail, strict=True)
        used = {use.column for use in expression.uses}
        wrong = [(json.dumps({k: row[k] for k in used}), a, b) for row, a, b in pairs if comparable(a) != comparable(b)]
        differences += [(sql, *each) for each in wrong[:1]]
    assert not differences, "\n".join(map(str, differences))


def test_urls_are_taken_apart_as_plain_spark_does(values):
    for sql, (_, expected), (_, found) in zip(URL_SQL, values["spark"]["urls"], values["sail"]["urls"], strict=True):
        assert any(expected)
        assert [(sql, *each) for each in zip(URLS, expected, found, strict=True) if each[1] != each[2]] == []
