"""What is read from SQL before any engine starts."""

import subprocess
import sys
from datetime import datetime, timezone

import pytest

from uniques.errors import UsageError
from uniques.sql.expression import read_expression

TYPED = {"i": "int", "d": "double", "flag": "boolean", "ts": "timestamp", "tags": "array<string>", "s": "string"}


def read(sql, condition=False):
    how = {"time_column": "When", "type_of": TYPED.get, "has_session": False}
    return read_expression(sql, option="--it", prefix="f", condition=condition, **how)


@pytest.mark.parametrize(
    ("sql", "uses"),
    [
        ("a", "a:text"),
        ("`a b`.c = 'x' -- why", "a b.c:text"),
        ("quarter(a) = 2 AND date_format(b, 'yyyy') = '2025' AND floor(c) = 1", "a:time b:time c:number"),
        ("substr(a, b, c) || lower(d2)", "a:text b:number c:number d2:text"),
        ("datediff(a, b) + pow(c, 2)", "a:time b:time c:number"),
        ("timestampadd(HOUR, a, b) > c - INTERVAL 1 DAY", "a:number b:time c:time"),
        ("extract(dow FROM a) = 1 AND to_date(b, 'dd/MM/yyyy') < c", "a:time b:text c:time"),
        ("year(coalesce(a, IF(b = 'x', c, '2025-1-1')))", "a:time b:text c:time"),
        ("CASE a WHEN 1 THEN b ELSE trim(c) END * 2", "a:number b:number c:number"),
        ("greatest(a, b) > 5", "a:number b:number"),
        ("coalesce(a, 0)", "a:text"),
        ("coalesce(a, 0) > b", "a:number b:number"),
        ("format_string('%s %d%% %.1f', a, b, c) || to_char(e, 'yyyy')", "a:text b:number c:number e:time"),
        ("a = '2024.1.5' OR b IN ('2025/03/01') OR c <> '20250301'", "a:text b:text c:text"),
        ("a = '2025-03-01' OR b IN ('2025-03-01T10:00Z', '2025-03-02')", "a:time b:time"),
        ("a IN ('2025-03-01', 'soon') OR b = '2025-13-45'", "a:text b:text"),
        ("`when` = '2025/3/1' OR `when` = '20250301' OR `when` < a", "when:time a:time"),
        ("`when` = 'never'", "when:text"),
        ("a >= '2025/3/1' AND b > '20250301' AND c = e", "a:time b:number c:text e:text"),
        ("get_json_object(a, '$[0]') || input_file_name()", "a:json input_file_name():text"),
        ("a > 1 AND a LIKE '0%'", "a:number a:text"),
        ("NOT a OR b IS TRUE OR flag", "a:boolean b:boolean flag:boolean"),
        (
            "i > d AND a > i AND b < ts AND year(i) = 1 AND s > 1",
            "i:text d:text a:number b:time ts:time i:time s:number",
        ),
        ("exists(tags, X -> x = a) AND array_contains(b, 'x')", "tags:json a:text b:json"),
        ("CAST(a AS INT) > 1 AND CAST(b AS STRING) > c", "a:text b:text c:text"),
    ],
)
def test_a_column_is_read_as_what_is_wanted_of_it(sql, uses):
    found = read(sql).uses
    assert " ".join(f"{use.column}:{use.kind}" for use in found if use.kind != "utc") == uses
    assert [use.name for use in found] == [f"f{place}" for place in range(len(found))]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        *((sql, "not a SQL condition") for sql in ("", "a >", "a = 'x", "a = 1; DROP x", "a = 1 LIMIT 1", "a = ${x}")),
        *(
            (sql, "one record at a time")
            for sql in (
                "a IN (SELECT 1)",
                "count(*) > 1",
                "max(a) > 1",
                "lag(a) OVER () = a",
                "rand() < a",
                "uuid() = a",
                "explode(a) = 1",
                "`Reflect`('a', 'b') = a",
            )
        ),
        ("timestamp(a) - b > 5", "an interval with a number"),
        ("get_json_object(tags, '$[0]') = 'x'", "`tags` is a list"),
        ("a + 1", "not a condition"),
        ("'city' = 'East'", "names no column"),
        ("a > b", "text, numbers or times"),
        ("greatest(a, b) = c", "text, numbers or times"),
        ("a > '03/10/2014'", "year first"),
        ("ts > 'soon'", "a time is wanted"),
        ("a IN (1, 'many')", "a number is wanted"),
        ("lowre(a) = 'x'", "no function 'lowre'. Is it lower?"),
        ("lower(a, b) = 'x'", "wrong number of arguments"),
        ("isnull()", "wrong number of arguments"),
        ("sqrt(ts) > 1", "cannot be worked out from timestamp"),
        ("a" + " + a" * 2000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_wrong_sql_is_refused_with_the_cause(sql, message):
    with pytest.raises(UsageError, match=f"^--it.*{message}"):
        read(sql, condition=True)


@pytest.mark.parametrize("now", ["current_date", "now()", "unix_timestamp()", "input_file_name()", "current_user"])
def test_what_changes_from_run_to_run_is_not_steady(now):
    assert not read(f"concat(a, {now})").is_steady
    assert read("concat(a, unix_timestamp(a), '{now}')").is_steady


def test_common_sql_is_portable():
    assert read(
        "parse_url(a, 'HOST') = split_part(b, '?', 1) AND c NOT LIKE '/blog/%' AND e IS NOT NULL AND NOT bot "
        "AND quarter(t) = 2 AND date_format(t, 'yyyy') = '2025' AND floor(n / 10) * 2 IN (1, 2) AND t < '2025-03-02'"
    ).runs_on("sail")


@pytest.mark.parametrize(
    "sql", ["quote(a)", "lower(soundex(a))", "a LIKE b", "a RLIKE '(?i)x'", "a RLIKE '(x)+'", "split(a, 'x*')[0]"]
)
def test_one_untested_part_makes_sql_not_portable(sql):
    assert not read(sql).runs_on("sail")


def test_neither_names_nor_variables_reach_the_parser():
    sql = read("`it's; odd` = '${user}' AND struct(`${a}`) IS NULL").sql_for("spark")
    assert "odd" not in sql
    assert "${" not in sql


def test_nesting_does_not_multiply_the_sql():
    short, long = (len(read(" * ".join("a" * count)).sql_for("spark")) for count in (5, 10))
    assert long < 3 * short


def test_spark_is_given_the_users_own_text():
    sql = read("NOT i&1|i & 2>0 /* why */ AND SubString(s FROM 2) RLIKE 'x' or IF(flag, d * 2e0, d) < d").sql_for(
        "spark"
    )
    i, d = "TRY_CAST(f0 AS int)", "TRY_CAST(f3 AS double)"
    assert sql == f"(NOT {i}&1|{i} & 2>0 AND SubString(f1 FROM 2) RLIKE 'x' or IF(f2, {d} * 2E0, {d}) < {d})"


def test_a_function_of_the_session_is_allowed_only_where_there_is_one():
    found = read_expression("parse_ua(a) = 'x'", option="--it", prefix="f", condition=True, has_session=True)
    assert (found.runs_on("spark"), found.runs_on("sail"), found.is_deterministic) == (True, False, False)
    assert read("lower(a) = 'x' AND b < now()").is_deterministic
    with pytest.raises(UsageError, match="no function 'parse_ua'"):
        read("parse_ua(a) = 'x'")


def test_conjuncts_keep_their_fields():
    whole = read("a = 'x AND y' AND (b > 1 AND (a = 'z' OR c))", condition=True)
    assert [[use.name for use in part.uses] for part in whole.conjuncts] == [["f0"], ["f1"], ["f0", "f2"]]
    assert len(read("a = 1 AND b = 2 OR c = 3", condition=True).conjuncts) == 1


@pytest.mark.parametrize(
    ("sql", "bounds"),
    [
        ("a > 100 AND 5 >= i", [("a", 100, None), ("i", None, 5)]),
        ("a BETWEEN '1' AND '2.5' OR a IN (7, 4)", [("a", 1, 7)]),
        ("a IN ('x', 'y') AND flag AND NOT b", [("a", {"x", "y"}), ("flag", {True}), ("b", {False})]),
        ("a > 1 OR a < 0", [("a", None, None)]),
        ("ts >= '2026-03-10'", [("ts", datetime(2026, 3, 10), None)]),
        ("date(a) <= DATE '2026-03-10'", [("a", None, datetime(2026, 3, 11))]),
        ("a < '2026-03-10T00:00:00-08:00'", [("a", None, datetime(2026, 3, 11, 8))]),
        ("a > now() - INTERVAL 2 DAYS", [("a", datetime(2026, 3, 7), None)]),
        *(
            (sql, [])
            for sql in (
                "a > 1 OR b > 1",
                "NOT a > 1",
                "a <> 1",
                "a + 1 > 2",
                "a > 'm'",
                "CAST(a AS INT) = 1",
                "CAST(d AS BIGINT) = 1",
                "coalesce(a > 1, TRUE)",
                "a > 1 OR a IS NULL",
            )
        ),
    ],
)
def test_bounds_take_in_every_record_that_meets_the_condition(sql, bounds):
    def outline(bound):
        if bound.kind == "number":
            return bound.column, *(end and round(float(end), 9) for end in (bound.low, bound.high))
        return (bound.column, bound.values) if bound.values else (bound.column, bound.low, bound.high)

    now = datetime(2026, 3, 10, tzinfo=timezone.utc)
    found = read_expression(sql, option="--it", prefix="f", condition=True, type_of=TYPED.get, now=now).bounds
    assert list(map(outline, found)) == bounds


def test_everyday_sql_is_read_without_heavy_libraries():
    program = (
        "import sys; from uniques.sql.expression import read_expression as read;"
        "read(\"a > 100 AND t >= '2026-03-01' AND c < 'm'\", option='', prefix='f', condition=True).sql_for('sail');"
        "print({'pyspark', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
