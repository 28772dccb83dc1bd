"""Loads of piped input, workbooks, web logs behind a proxy, `key=value` folders and computed times."""

import gzip
import io
import sys
from collections import Counter
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from formats.logs.test_places import CHANGCHUN, database
from formats.test_workbook import xlsx
from store.model import DEFINITIONS, Model, csv, manifest_of, stored
from uniques import DataError


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def test_standard_input_is_known_by_its_content(run, store, monkeypatch):
    def piped(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return run("load", store, "-", quote="backslash", **DEFINITIONS).rows

    text = csv([("2025-03-02", "East", r'"a \"b\""')]).encode()
    assert [piped(text), piped(gzip.compress(text))] == [[("2025-03-02", 0, 1)], []]
    # Unlike a path, it ties no load to the one before.
    assert piped(csv([("2025-03-01", "East", "cy")]).encode()) == [("2025-03-01", 0, 1)]
    assert sorted(stored(store)[0]) == [("2025-03-01", "East", "cy"), ("2025-03-02", "East", 'a "b"')]


def test_each_sheet_of_a_workbook_is_a_file_of_its_own(run, store, write, monkeypatch):
    monkeypatch.setattr("uniques.store.ingest.contents._AT_REST_NS", -1)
    visits = {"Feb": ("2025-02-01", "East", "ann"), "Jan": ("2025-01-01", "East", "bob")}
    book = write("book.xlsx", xlsx(**{name: [["at", "city", "user"], visit] for name, visit in visits.items()}))
    for name, visit in visits.items():
        assert run("load", store, book, sheet=name, **DEFINITIONS).rows == [(visit[0], 0, 1)]
    assert run("load", store, book, sheet="jan").ledger["read"] == 0
    run("unload", store, f"{book}!Feb")
    assert stored(store)[0] == Counter([visits["Jan"]])


def test_a_log_behind_a_proxy_with_places_from_a_newer_database(run, store, write, tmp_path):
    def log(day):
        return write(f"{day}.log", f'10.0.0.1 [0{day}/Mar/2025:10:00:00 +0000] "1.2.3.4"\n')

    options = {"id": "client", "log_format": '$remote_addr [$time_local] "$http_x_forwarded_for"'}
    assert "--trust-proxy" in run("load", store, log(1), dry_run=True, **options).notes
    old = database(write("old/a", "").parent, {"1.2.3.0/24": CHANGCHUN})
    new = database(write("new/a", "").parent, {"1.2.3.0/24": {"country": {"iso_code": "JP"}}})
    run("load", store, log(1), by="country", trust_proxy="private", geoip=old, **options)
    run("load", store, log(2), geoip=new)
    assert sorted(stored(store)[0]) == [("2025-03-01", "CN", "1.2.3.4"), ("2025-03-02", "JP", "1.2.3.4")]
    assert manifest_of(store).definitions["geoip"] == new


def test_the_same_bytes_in_other_folders_are_other_records(run, store, write):
    for folders in ("1/shop=a/kind=real", "2/shop=a/kind=real", "2/shop=b/kind=real", "2/shop=b/kind=test"):
        write(f"logs/at=2025-03-0{folders}/part.csv", "user\nann\n")
    write("logs/at=2025-03-02/shop=b/kind=test/cut.csv.gz", b"\x1f\x8b\x08")
    logs, options = store.parent / "logs", {"column": "city=upper(shop)", "where": "kind = 'real'"}
    assert run("load", store, logs, **options, **DEFINITIONS).ledger["pruned"] == 1
    assert stored(store)[0] == Counter((f"2025-03-0{day}", city, "ann") for day, city in ("1A", "2A", "2B"))
    assert run("load", store, logs).ledger["read"] == 0


def test_a_computed_time_tells_a_rotation_from_a_repeat(run, store, write):
    def log(name, *clocks):
        return write(name, "date,clock,user\n" + "".join(f"2025-03-01,{clock},u{clock}\n" for clock in clocks))

    definitions = {"id": "user", "time": "at", "column": "at=concat(date, ' ', clock)"}
    run("load", store, log("a.csv", "09:00", "10:00"), **definitions)
    with pytest.raises(DataError, match="does not follow it in time"):
        run("load", store, log("a.csv", "08:00", "09:30"))
    assert run("load", store, log("b.csv", "10:00", "09:00")).ledger["skipped"]["duplicate"] == 2
    assert "rotated" in run("load", store, log("a.csv", "10:05", "11:00")).notes
    assert manifest_of(store).loaded_hours[20148] == (9, 11)


@pytest.mark.jvm
def test_both_engines_write_the_same_store(run, cli, store, write, tmp_path):
    visits = [
        (f"2025-03-0{1 + n % 3} {n % 24:02}:30", ("East", "上海", None)[n % 7 % 3], f"张{n % 150}") for n in range(400)
    ]
    log, other = write("a.csv", csv(visits)), tmp_path / "other"
    engine = {"spark": "sail", "sail": "spark"}[run("load", store, log, **DEFINITIONS).ledger["engine"]]
    done = cli("load", other, log, "--id=user", "--by=city", "--time=at", "--engine", engine)
    assert done.returncode == 0, done.stderr

    def content(path):
        manifest = manifest_of(path)
        tables = {part.table: pq.read_table(path / "data" / part.name) for part in manifest.parts}
        rows = {name: Counter(map(str, table.to_pylist())) for name, table in tables.items()}
        return rows, replace(manifest, parts=[], history=[], salt="", seen={}), [part.ranges for part in manifest.parts]

    assert content(other) == content(store)
    assert run("query", other, by="city", every="day").rows == Model([(at[:10], *rest) for at, *rest in visits]).query(
        "city", "day"
    )
