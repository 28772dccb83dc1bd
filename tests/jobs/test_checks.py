"""`check`, `--require`, `frequency`, and what the ledger says of the command."""

import json
from collections import Counter, defaultdict

import pytest

import uniques
from jobs.answers import ALL, events, write_events
from support import rows, text_of

pytestmark = pytest.mark.slow

KEYS = "k,part,v\n1,a,x\n2,,x\n2,,y\n3,a,x\n3,a,x\n3,a,y\n3,b,x\n,,x\n"
VISITS = "u,t\nsecret,2025-03-01\nb,2025-03-01\n"


def test_check_gives_the_repeated_keys_and_the_missing_one(spark, write):
    expected = [("3", "a", 3), ("2", None, 2), (None, None, 1)]
    assert rows(uniques.run("check", write("a.csv", KEYS), key="k,part", spark=spark)) == expected
    frame = spark.createDataFrame([line.split(",") for line in KEYS.split()[1:]], "k string, part string, v string")
    assert uniques.repeated_keys(frame, "k,part").collect() == expected


def test_frequency(spark, tmp_path):
    visits = [each for each in events(5, users=40) if each.user]
    path = write_events(tmp_path / "a.csv", visits)
    times = Counter(Counter(each.user for each in visits).values())
    assert max(times) > 10
    assert rows(uniques.run("frequency", path, id="user", spark=spark)) == sorted(times.items())

    addresses = defaultdict(set)
    for each in visits:
        for city in (ALL, each.city):
            addresses[each.day, city, each.user] |= {each.ip} - {None}
    times = Counter((day, city, len(found)) for (day, city, _), found in addresses.items())
    expected = sorted(((*key, count) for key, count in times.items()), key=lambda r: (r[0], r[1] != ALL, r[1] or "", r))
    how = {"by": "city", "of": "ip", "time": "at", "every": "day", "totals": True}
    assert rows(uniques.run("frequency", path, id="user", spark=spark, **how)) == expected


def test_frequency_on_a_frame(spark):
    frame = spark.createDataFrame([("a", 1), ("a", 1), ("a", 2), ("b", None), (None, 1)], "u string, o int")
    assert uniques.frequency(frame, "u", of="o").collect() == [(0, 1), (2, 1)]


def test_require_sees_the_final_ledger_and_a_failure_publishes_nothing(spark, write, tmp_path):
    path, out = write("a.txt", "a\na\nb\n"), tmp_path / "out"
    places = {"output": out, "ledger": tmp_path / "l.json", "rejects": tmp_path / "rejects", "spark": spark}
    with pytest.raises(uniques.CheckError) as error:
        uniques.run("dedup", path, require=["duplicate = 0", "rows = 2", "kept / rejected > 0"], **places)
    assert str(error.value).splitlines()[:2] == [
        "--require 'duplicate = 0' is not met: duplicate is 1.",
        "--require 'kept / rejected > 0' is not met: kept is 2, rejected is 0.",
    ]
    assert (error.value.ledger.read, [each.name for each in tmp_path.iterdir()]) == (3, ["a.txt"])
    uniques.run("dedup", path, require="skipped / read < 0.34 AND bad_time = 0", **places)
    assert text_of(out) == "a\nb\n"
    with pytest.raises(uniques.UsageError, match="--require: no column 'missing'"):
        uniques.run("dedup", path, require="missing = 0", spark=spark)


def test_a_load_that_fails_its_requirement_changes_nothing_and_no_ledger_has_a_forgotten_id(spark, write, tmp_path):
    store, path = uniques.Store(tmp_path / "store", spark), write("a.csv", VISITS)
    with pytest.raises(uniques.CheckError, match="kept is 2"):
        store.load(path, id="u", time="t", require="kept > 2")
    with pytest.raises(uniques.DataError, match="no store is there"):
        store.status()
    assert rows(store.load(path, id="u", time="t", require="kept = 2 AND rows = 1")) == [("2025-03-01", 0, 2)]
    ledger = store.forget(id="secret").ledger
    assert ledger.command == {"job": "forget", "options": {"id": "***"}}
    assert not any(b"secret" in each.read_bytes() for each in (tmp_path / "store").rglob("*") if each.is_file())


def test_the_ledger_has_the_command_but_no_secret(spark, write):
    known = spark.createDataFrame([("secret",)], "u string")
    how = {"null": ["postgresql://me:secret@db/x"], "conf": {"spark.sql.shuffle.partitions": 2}, "against": known}
    ledger = uniques.run("distinct", write("a.csv", "u\na\n"), id="u", spark=spark, **how).ledger
    assert ledger.version == uniques.__version__
    assert json.loads(ledger.to_json())["command"] == {
        "job": "distinct",
        "options": {"id": "u", "null": ["postgresql://me@db/x"], "against": "a DataFrame"},
    }
