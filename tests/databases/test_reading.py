"""A database's table as the input."""

import sys
import traceback

import pytest

import uniques
from support import rows, totals
from uniques.databases.registry import KINDS

servers = pytest.mark.parametrize("database", ["postgresql", "mysql"], indirect=True)
# Each column's declaration, a value in SQL, and its spelling as an id.
TYPES = {
    "sqlite": [("", "7.0", "7"), ("int", "'n/a'", "n/a"), ("numeric", "9007199254740993", "9007199254740993")],
    "postgresql": [
        ("numeric", "1.500", "1.5"),
        ("numeric(9, 2)", "'NaN'", None),
        ("real", "16777216", "16777216"),
        ("char(5)", "'北'", "北"),
        ("boolean", "true", "true"),
        ("timestamptz", "'2025-03-02 01:00+08'", "2025-03-01 17:00:00Z"),
        ("uuid", "'123E4567E89B12D3A456426614174000'", "123e4567-e89b-12d3-a456-426614174000"),
        ("int[]", "'{1,2}'", "[1,2]"),
    ],
    "mysql": [
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("decimal(60, 3)", "1.5", "1.5"),
        ("float", "16777216", "16777216"),
        ("bit(3)", "5", "5"),
        ("varchar(5) CHARACTER SET gbk", "'北'", "北"),
        ("date", "'0000-00-00'", None),
        ("timestamp", "'2025-03-02 01:00'", "2025-03-01 17:00:00Z"),
        ("binary(2)", "'ab'", "6162"),
    ],
}


@pytest.fixture
def visits(database):
    database.sql("CREATE TABLE visits (u int, t date, paid int, due int)")
    values = ", ".join(f"({n % 70 or 'NULL'}, '2025-03-0{1 + n % 2}', {n}, 20)" for n in range(200))
    database.sql(f"INSERT INTO visits VALUES {values}")
    return database.url("visits")


def test_counts_and_the_ledger(database, visits, spark):
    result = uniques.run("count", visits, spark=spark, id="u", time="t", every="day", where="paid > due")
    sql = "SELECT t, count(DISTINCT u), count(u) FROM visits WHERE paid > due GROUP BY t ORDER BY t"
    assert rows(result) == [(str(day), *counts) for day, *counts in database.sql(sql)]
    assert sum(totals(result.ledger).values()) == 200
    with pytest.raises(uniques.UsageError, match="The columns are: u, t, paid, due"):
        uniques.run("count", visits, spark=spark, id="user")
    with pytest.raises(uniques.DataError, match="no such table"):
        uniques.run("count", database.url("absent"), spark=spark, id="u")


def test_each_type_has_the_spelling_of_any_typed_source(database, spark):
    kinds, values, spellings = zip(*TYPES[database.kind], strict=True)
    names = [f"c{n}" for n in range(len(kinds))]
    database.sql(f"CREATE TABLE t (u int, {', '.join(map(' '.join, zip(names, kinds, strict=True)))})")
    database.sql(f"INSERT INTO t VALUES (1, {', '.join(values)})")
    if database.kind == "sqlite":
        database.sql("INSERT INTO t VALUES (NULL, 'x', 1, 0.5)")
    assert rows(uniques.run("count", database.url("t"), spark=spark, id="u", by=names)) == [(*spellings, 1, 1)]


def test_a_store_loads_it_as_a_table_and_no_password_is_kept(database, visits, spark, tmp_path):
    store, options = uniques.Store(tmp_path / "kept" / "s", spark), {"id": "u", "time": "t"}
    with pytest.raises(uniques.UsageError, match="--replace-days"):
        store.load(visits, **options)
    loaded = store.load(visits, replace_days=True, ledger=tmp_path / "kept" / "l.json", **options)
    assert rows(loaded) == [("2025-03-01", 0, 34), ("2025-03-02", 0, 35)]
    plan = uniques.run("count", visits, id="u", output=database.url("uv"), explain=True)
    kept = [path.read_bytes() for path in (tmp_path / "kept").rglob("*") if path.is_file()]
    assert any(b"table=visits" in content for content in kept)
    assert not any(b"s3cr" in content for content in [plan.encode(), *kept])


@servers
def test_no_failure_shows_the_password(database, visits):
    wrong = visits.replace(database.password, "s3cr-wrong")
    for url in (wrong, visits.partition("?")[0], visits + "&colour=red", visits.replace("@127.0.0.1:", "@127.0.0.1:x")):
        with pytest.raises(uniques.UniquesError) as caught:
            uniques.run("count", url, id="u")
        assert "s3cr" not in "".join(traceback.format_exception(caught.value))


@servers
def test_a_connection_that_is_lost_half_way_fails_the_run(database, spark, monkeypatch):
    numbers = "generate_series(1, 300000) AS seq" if database.kind == "postgresql" else "seq_1_to_300000"
    database.sql(f"CREATE VIEW wide AS SELECT concat(seq, repeat('x', 200)) AS u FROM {numbers}")
    batches = KINDS[database.kind].batches

    def cut(*given):
        found = batches(*given)
        yield next(found)
        database.cut_other_connections()
        yield from found

    monkeypatch.setattr(KINDS[database.kind], "batches", cut)
    with pytest.raises(uniques.DataError, match=r"(?i)table=wide: .*connection"):
        uniques.run("count", database.url("wide"), spark=spark, id="u")


@servers
def test_a_missing_extra_is_named(database, monkeypatch):
    monkeypatch.setitem(sys.modules, KINDS[database.kind].driver, None)
    with pytest.raises(uniques.UsageError, match=rf"pip install '\.\[{database.kind}\]'"):
        uniques.run("count", database.url("t"), id="u")
