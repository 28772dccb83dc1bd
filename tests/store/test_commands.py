import io
import json
import shutil
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from store.make_fixture import CORRECTION, FORGOTTEN, HORIZON, LOGS, TIMED, VISITS, WINDOW
from store.model import DEFINITIONS, Model, csv, label, manifest_of, shifted, stored, strays
from support import totals
from uniques import DataError, UniquesError, UsageError
from uniques.read.run import Run
from uniques.store.table import snapshot
from uniques.store.table.folder import StoreFolder
from uniques.store.table.snapshot import Snapshot

SHOP = Model(VISITS, HORIZON)
MORE = [("2025-01-07", "East", "dan"), ("2025-01-07", "West", "ann")]
OTHERS = [("2025-01-08", "East", "eve"), ("2025-01-08", "East", "dan")]


def once(monkeypatch, owner, name, act):
    """Let something happen before the next call of a method."""
    method = getattr(owner, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(owner, name, method)
        act()
        return method(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)


def everything_in(store):
    """Every value and statistic of every Parquet file, and every other file's text."""
    found = []
    for path in filter(lambda path: path.is_file(), store.rglob("*")):
        if path.suffix == ".parquet":
            found += [pq.read_table(path).to_pylist(), pq.read_metadata(path).to_dict()]
        else:
            found += [json.loads(line) for line in path.read_text().splitlines()]
    return repr(found)


@pytest.mark.jvm
def test_a_store_of_format_1_opens_and_goes_on(run, shop, write):
    untouched = everything_in(shop)
    found = run("query", shop, by="CITY", every="week", totals=True, new=True)
    assert [row[1:] for row in found.rows[:2]] == [("(all)", 3, 6, 2), (None, 1, 1, 1)]
    assert found.rows == SHOP.query("city", "week", totals=True, new=True)
    assert "2025-W01: nothing is loaded for 2025-01-01" in found.notes and "starts at 2024-12-30" in found.notes
    assert run("retention", shop).rows == SHOP.retention("week")

    history = [row[2:] for row in run("history", shop).rows]
    assert [row[0] for row in history if row[1] in ("added", "")] == ["load"] * 3 + ["compact", "forget", "load"]
    assert ("load", "day", "2024-12-30", None, 0, 2) in history
    assert ("load", "ledger", "rejected.bad_time", 1, None, None) in history
    assert ("load", "reject", "/logs/january.csv:5: bad_time", None, None, None) in history
    assert everything_in(shop) == untouched
    assert manifest_of(shop).sources[3].counts == {"kept": 3, "header": 1, "bad_time": 1}

    grown = write("grown.csv", csv([*LOGS["tuesday.csv"], *MORE, ("2025-01-07", "East", FORGOTTEN)]))
    loaded = run("load", shop, write("copy.csv", csv(LOGS["monday.csv"])), grown)
    assert (loaded.rows, totals(loaded.ledger)) == ([("2025-01-07", 0, 2)], {"kept": 4, "header": 1, "filtered": 2})
    assert "a copy of /logs/monday.csv" in loaded.notes
    assert stored(shop)[0] == Counter(SHOP.visits + MORE)


def test_a_store_of_format_2_opens_and_goes_on(run, tmp_path, write):
    store = Path(shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "shop"))
    model = Model([*VISITS, ("2025-01-08", "East", "ann")], HORIZON)
    assert run("query", store, by="city", every="week", new=True).rows == model.query("city", "week", new=True)
    assert manifest_of(store).partial_days == {20096}
    assert "records of 2025-01-09 were" in run("load", store, write("timed.csv", csv(TIMED))).notes
    repeat = run("load", store, write("utc.csv", csv([("2025-01-08T01:30:00Z", "East", "ann")])))
    assert totals(repeat.ledger) == {"kept": 0, "header": 1, "duplicate": 1}
    assert run("load", store, write("grown.csv", csv([*TIMED, ("2025-01-10", "East", "bob")]))).rows == [
        ("2025-01-10", 0, 1)
    ]


def test_a_store_of_format_3_opens_and_goes_on(run, tmp_path):
    store = Path(shutil.copytree(Path(__file__).parent / "format-3", tmp_path / "shop"))
    visits = [visit for visit in SHOP.visits if visit[0] != "2025-01-02"] + CORRECTION
    visits += [(at[:10], city, user) for at, city, user in WINDOW]
    assert stored(store)[0] == Counter(visits)
    # The window has its record too.
    assert run("unload", store, "/logs/timed.csv").rows == [("2025-01-08", 1, 1)]
    assert stored(store)[0] == Counter(visits)


def test_a_load_in_which_nothing_is_new_parses_nothing_and_changes_nothing(run, shop, write, monkeypatch):
    monkeypatch.setattr(Run, "read", None)
    monkeypatch.setattr("uniques.store.ingest.fingerprints.open_member", None)
    before = manifest_of(shop)
    loaded = run("load", shop, write("logs/monday.csv", csv(LOGS["monday.csv"])).parent)
    assert (loaded.rows, loaded.ledger["read"]) == ([], 0)
    assert manifest_of(shop).history == before.history


def test_forget_leaves_the_id_in_no_file(run, shop, write):
    secret = "zz, secret"
    visits = [("2024-12-01", "East", f'"{secret}"'), ("2025-01-07", "Oslo", f'"{secret}"'), *MORE]
    log = write("a.csv", csv([*visits, ("no day", "East", f'"{secret}"')]))
    run("load", shop, log)
    # A file that a load has replaced stays on disk for a while.
    log.write_text(log.read_text() + "2025-01-08,East,dan\n")
    run("load", shop, log)
    assert secret in everything_in(shop) and manifest_of(shop).retired
    run("forget", shop, id=f" {secret}")
    assert "secret" not in everything_in(shop) and "Oslo" not in everything_in(shop)
    assert not any(b"secret" in path.read_bytes() for path in shop.glob("*/*"))
    visits, firsts = stored(shop)
    assert visits == Counter([*SHOP.visits, *MORE, ("2025-01-08", "East", "dan")])
    assert [user for user, _ in firsts] == ["ann", "zoe"]


@pytest.mark.jvm
def test_ids_of_several_columns_in_an_archive_and_a_store_at_an_odd_path(
    run, write, tmp_path, monkeypatch, small_limits
):
    # As with a write of hundreds of megabytes, tasks take the checksums.
    monkeypatch.setattr(snapshot, "_CHECKED_HERE", 1000)
    store, archive = tmp_path / "_店 [1]:{a}%20*" / "s", io.BytesIO()
    many = "".join(f"2025-01-0{1 + n % 3}T23:00Z,{n % 2},{n},ok\n" for n in range(200))
    first = "t,a,b,state\n2025-01-01,x,,ok\n2025-01-01,,x,ok\n2025-01-01,x,,bot\n" + many
    with zipfile.ZipFile(archive, "w") as packer:
        packer.writestr("1.csv", first)
        packer.writestr("2.csv", "t,a,b,state\n2025-01-09,x,-,ok\n2025-01-09,,x,ok\n2025-01-09,,y,ok\n")
    run("load", store, write("1.csv", first), id="a,b", time="t", tz="Asia/Shanghai", where="state = 'ok'", null="-")
    run("forget", store, id="x,")
    loaded = run("load", store, write("both.zip", archive.getvalue()))
    assert totals(loaded.ledger) == {"kept": 2, "header": 1, "filtered": 1}
    days = [("2025-01-01", 1, 1, 1), ("2025-01-02", 67, 67, 67), ("2025-01-03", 67, 67, 67), ("2025-01-04", 66, 66, 66)]
    assert run("query", store, every="day", new=True).rows == [*days, ("2025-01-09", 2, 2, 1)]


def test_where_reads_groups_as_count_does_and_periods_cross_years(run, write, tmp_path):
    days = [shifted(f"{year}-12-27", n) for year in (1969, 2020, 2024) for n in range(9)]
    visits = [(day, size, f"u{size}") for day in days for size in ("9", "10.5", None)]
    store = tmp_path / "store"
    run("load", store, write("a.csv", csv([*visits, ("2030-01-01", "n/a", "u")])), **DEFINITIONS)
    weeks = Counter(label(day, "week") for day in days)
    found = run("query", store, every="week", where="city > 10", to="2029-12-31")
    assert found.rows == [(week, 1, records) for week, records in sorted(weeks.items())]
    with pytest.raises(UniquesError, match=r"n/a.* is no number"):
        run("query", store, where="city > 10")
    with pytest.raises(UsageError, match="--from and --to"):
        run("query", store, where="at > '2020-01-01 10:00'")


def test_retention_of_a_range_and_a_group(run, shop):
    found = run("retention", shop, every="day", from_="2024-12-30", to="2025-01-02", where="city != 'East'")
    assert found.rows == [("2024-12-30", offset, 1, returned) for offset, returned in enumerate([1, 0, 0, 1])]


def test_unload_after_days_are_dropped_is_exact_or_refused(run, shop):
    run("compact", shop, before="2025-01-01")
    with pytest.raises(DataError, match=r"old\.csv cannot be taken out"):
        run("unload", shop, "/logs/old.csv")
    with pytest.raises(DataError, match="no such file is loaded"):
        run("unload", shop, "/logs/never.csv")
    run("unload", shop, manifest_of(shop).sources[2].digest[:12])
    assert [user for user, _ in stored(shop)[1]] == ["ann", "bob", "zoe"]


def test_a_log_that_is_rotated_between_fingerprint_and_parse(run, shop, write, monkeypatch):
    log = write("logs/log.csv", csv(MORE))

    def rotate():
        log.rename(log.with_name("log.1.csv"))
        log.write_text(csv(OTHERS))

    once(monkeypatch, Run, "read", rotate)
    run("load", shop, log.parent)
    assert stored(shop)[0] == Counter(SHOP.visits + MORE + OTHERS)


def test_a_log_that_grows_between_fingerprint_and_parse(run, shop, write, monkeypatch):
    log = write("log.csv", csv(MORE))
    once(monkeypatch, Run, "read", lambda: log.write_text(csv(MORE + OTHERS)))
    assert run("load", shop, log).rows == [("2025-01-07", 0, 2)]
    assert run("load", shop, log).rows == [("2025-01-08", 0, 2)]


def test_a_load_that_is_overtaken_at_its_commit_lands_too(run, shop, write, monkeypatch):
    first, second = write("a.csv", csv(MORE)), write("b.csv", csv(OTHERS))
    once(monkeypatch, StoreFolder, "commit", lambda: run("load", shop, second))
    assert run("load", shop, first).rows == [("2025-01-07", 0, 2)]
    assert (stored(shop)[0], strays(shop)) == (Counter(SHOP.visits + MORE + OTHERS), [])


def test_two_first_loads_at_once_in_two_processes(cli, write, tmp_path):
    logs = write("a.csv", csv(MORE)), write("b.csv", csv(OTHERS))
    flags = [word for name, value in {**DEFINITIONS, "engine": "sail"}.items() for word in (f"--{name}", value)]
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda log: cli("load", "store", log, *flags), logs))
    assert [(each.returncode, each.stdout) for each in done] == [(0, "2025-01-07\t0\t2\n"), (0, "2025-01-08\t0\t2\n")]
    assert stored(tmp_path / "store")[0] == Counter(MORE + OTHERS)


def test_a_query_beside_a_load_finishes_on_its_own_version(run, shop, write, monkeypatch):
    grown = write("a.csv", csv(LOGS["january.csv"]) + "no day,East,rejected\n2025-01-07,East,dan\n")
    once(monkeypatch, Snapshot, "computed", lambda: run("load", shop, grown))
    assert run("query", shop).rows == SHOP.query()
    assert manifest_of(shop).retired


@pytest.mark.jvm
def test_a_query_whose_files_compact_removes_starts_again(run, shop, monkeypatch):
    once(monkeypatch, Snapshot, "computed", lambda: run("compact", shop))
    assert run("query", shop, rolling=3, new=True).rows == SHOP.query(rolling=3, new=True)
    assert len(manifest_of(shop).table("visits")) == 1
