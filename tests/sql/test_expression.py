"""What is read from SQL before any engine starts."""

import pytest

from uniques.errors import UsageError
from uniques.sql.expression import conjuncts, read_expression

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
        ("a >= '2025/3/1' AND b > '20250301' AND c = e", "a:time b:text c:text e:text"),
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
    assert " ".join(f"{use.column}:{use.kind}" for use in found) == uses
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
    ).is_portable


@pytest.mark.parametrize(
    "sql", ["quote(a)", "lower(soundex(a))", "a LIKE b", "a RLIKE '(?i)x'", "a RLIKE '(x)+'", "split(a, 'x*')[0]"]
)
def test_one_untested_part_makes_sql_not_portable(sql):
    assert not read(sql).is_portable


def test_neither_names_nor_variables_reach_the_parser():
    sql = read("`it's; odd` = '${user}' AND struct(`${a}`) IS NULL").sql
    assert "odd" not in sql
    assert "${" not in sql


def test_nesting_does_not_multiply_the_sql():
    short, long = (len(read(" * ".join("a" * count)).sql) for count in (5, 10))
    assert long < 3 * short


def test_conjuncts_mean_what_they_did_in_the_whole():
    parts = ["day BETWEEN '2025-03-01' AND '2025-03-02'", "(a = 'it''s AND' OR `b c`.d > 1.5)", "year(t) = 1"]
    found = conjuncts(f"{parts[0]} AND ({parts[1]} AND {parts[2]}) AND 'x' = 'x' AND bot", "--it")
    assert [read(part, True) for part in found] == [read(part, True) for part in [*parts, "bot = true"]]
    assert len(conjuncts("a = 1 AND b = 2 OR c = 3", "--it")) == 1
