"""Replacing and unloading whole days, tables as input, and dry runs."""

from collections import Counter

import pytest

from store.make_fixture import HORIZON
from store.model import DEFINITIONS, csv, manifest_of, stored, strays
from support import totals
from uniques import DataError, UsageError

ONE, TWO, THREE = ([(f"2025-03-0{day}", "East", user) for user in ("ann", f"u{day}")] for day in (1, 2, 3))
FIXED = [("2025-03-02", "West", "cat")]


def files_of(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_replaced_and_unloaded_days_stay_so_when_a_file_grows(run, write, tmp_path):
    store, log = tmp_path / "store", write("a.csv", csv(ONE + TWO))
    run("load", store, log, **DEFINITIONS)
    assert run("load", store, write("b.csv", csv(FIXED)), replace_days=True).rows == [("2025-03-02", 2, 1)]
    assert run("unload", store, from_="2025-02-01", to="2025-03-01").rows == [("2025-03-01", 2, 0)]
    grown = run("load", store, write("a.csv", csv(ONE + TWO + THREE + TWO)))
    assert (grown.rows, totals(grown.ledger)) == ([("2025-03-03", 0, 2)], {"kept": 2, "header": 1, "filtered": 6})
    assert stored(store)[0] == Counter(FIXED + THREE)
    assert manifest_of(store).sources[-1].counts == {"kept": 2, "header": 1, "filtered": 6}

    # The file is known, and yet its records can be made the ones that stand.
    run("load", store, log, replace_days=True)
    assert stored(store)[0] == Counter(ONE + TWO + THREE + TWO)


def test_a_stray_record_wipes_no_day(run, write, tmp_path):
    store, stray, day = tmp_path / "store", [("2025-03-01", "West", "zoe")], "2025-03-02"
    run("load", store, write("a.csv", csv(ONE * 2 + TWO)), **DEFINITIONS)
    log = write("b.csv", csv(stray + FIXED))
    with pytest.raises(DataError, match=f"(?s)2025-03-01 with 1 records in place of 4.*--from {day} --to {day}"):
        run("load", store, log, replace_days=True)
    for _ in range(2):
        loaded = run("load", store, log, replace_days=True, from_=day, to=day)
        assert (stored(store)[0], loaded.ledger["skipped"]["filtered"]) == (Counter(ONE * 2 + FIXED), 1)
    run("load", store, log, add=True)
    assert stored(store)[0] == Counter(ONE * 2 + FIXED + stray)


@pytest.mark.jvm
def test_a_frame_loads_again_and_again_with_the_same_result(run, shop):
    spark, before = run.session(), stored(shop)[0]
    rows = [("2025-01-06", "West", "new"), ("2025-01-09", None, "ann")]
    frame = spark.createDataFrame(rows, "at string, city string, user string")
    with pytest.raises(UsageError, match="--replace-days"):
        run("load", shop, frame)
    for _ in range(2):
        run("load", shop, frame, replace_days=True)
    assert stored(shop)[0] == Counter({visit: n for visit, n in before.items() if visit[0] != "2025-01-06"}) + Counter(
        rows
    )
    assert [source.path for source in manifest_of(shop).sources if not source.digest] == ["DataFrame"]


def test_a_dry_run_prints_what_a_load_would_and_changes_nothing(run, shop, write, tmp_path):
    log, before = write("a.csv", csv([("2025-01-06", "East", "new"), *ONE])), files_of(shop)
    rehearsed = run("load", shop, log, replace_days=True, dry_run=True)
    assert (files_of(shop), strays(shop)) == (before, [])
    done = run("load", shop, log, replace_days=True)
    assert rehearsed.ledger["command"]["options"].pop("dry_run")
    assert (rehearsed.rows, rehearsed.ledger) == (done.rows, done.ledger)
    assert done.rows == [("2025-01-06", 1, 1), ("2025-03-01", 0, 2)]
    assert len(run("load", tmp_path / "new", log, dry_run=True, **DEFINITIONS).rows) == 2
    assert not (tmp_path / "new").exists()


def test_unload_takes_files_or_a_whole_range_that_is_not_dropped(run, shop):
    for files, options in (([], {}), ([], {"to": HORIZON}), (["a.csv"], {"from_": HORIZON, "to": HORIZON})):
        with pytest.raises(UsageError, match="--from"):
            run("unload", shop, *files, **options)
    with pytest.raises(DataError, match="compact --before"):
        run("unload", shop, from_="2024-12-01", to=HORIZON)


def test_an_end_of_the_store_that_lacks_hours_is_partial(run, write, tmp_path):
    store, times = tmp_path / "store", ["2025-03-01T02:00Z", "2025-03-02T04:00Z", "2025-03-03T15:30Z"]
    run("load", store, write("a.csv", csv((at, "East", "ann") for at in times)), tz="Asia/Shanghai", **DEFINITIONS)
    assert run("query", store, complete=True).notes == "partial day: 2025-03-01 has records only from 10:00 to 10:59"
    run(
        "load", store, write("b.csv", csv([("2025-02-28T16:10Z", "East", "bob"), ("2025-03-03T16:00Z", "East", "bob")]))
    )
    assert {("partial_day", "2025-03-04"), ("ids", "2"), ("tz", "Asia/Shanghai")} < set(run("status", store).rows)
    assert manifest_of(store).partial_days == {20151}
