"""What the first load fixes."""

import pytest

from store.model import manifest_of, stored
from uniques import UsageError
from uniques.options import given_in, parse
from uniques.plan.request import INPUT_OPTIONS
from uniques.store.ingest.definitions import as_defined, define
from uniques.store.options import LoadOptions
from uniques.store.table.manifest import Manifest


def given(**options):
    return given_in(*(parse(group, options) for group in (LoadOptions, *INPUT_OPTIONS)))


def later(first, **options):
    return as_defined(given(**options), Manifest(definitions=define(given(id="user", **first), "at")))


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("column", "a=lower(b)", "a=upper(b)"),
        ("normalize", "case", "case,width"),
        ("trust_proxy", "private", "10.0.0.0/8"),
        ("log_format", "$remote_addr [$time_local]", "[$time_local] $remote_addr"),
        ("ip", "a", "b"),
        ("lang", "de", "zh-CN"),
    ],
)
def test_an_option_that_changes_what_is_counted_is_fixed(name, one, other):
    assert later({name: one})[name] == later({name: one}, **{name: one})[name] == given(**{name: one})[name]
    for first in ({name: one}, {}):
        with pytest.raises(UsageError, match="differs from the store's first load"):
            later(first, **{name: other})


def test_how_a_file_is_written_is_only_a_default():
    assert [later({"quote": "none"}, **more)["quote"] for more in ({}, {"quote": "double"})] == ["none", "double"]
    assert later({"max_rejects": "5"})["max_rejects"] is None


def test_a_database_of_places_may_be_newer_but_not_new(write, monkeypatch):
    database = write("old.mmdb", "")
    monkeypatch.chdir(database.parent)
    assert later({"geoip": "old.mmdb"})["geoip"] == str(database)
    assert later({"geoip": "old.mmdb"}, geoip="new.mmdb")["geoip"] == "new.mmdb"
    with pytest.raises(UsageError, match="no --geoip"):
        later({}, geoip="new.mmdb")


def test_computed_and_normalised_ids_are_loaded_and_forgotten(run, write, tmp_path):
    store, log = tmp_path / "store", write("a.csv", "at,mail\n2025-03-01,Ａnn@x\n2025-03-01,BOB@x\n2025-03-01,cy@x\n")
    options = {"id": "user", "column": "user=split_part(mail, '@', 1)", "normalize": "case,width"}
    with pytest.raises(UsageError, match="needs --time"):
        run("load", store, log, **options)
    with pytest.raises(UsageError, match="from run to run"):
        run("load", store, log, time="at", where="at < current_date()", **options)
    run("load", store, log, time="at", **options)
    with pytest.raises(UsageError, match="Repeat --id"):
        run("forget", store, id="bob, nobody")
    assert "erased 2 of 3 ids" in run("forget", store, id="ANN", id_file=write("ids", "\ufeffＢob\r\n\r\ndi\r\n")).notes
    run("load", store, write("b.csv", "at,mail\n2025-03-02,Di@y\n2025-03-02,CY@y\n"))
    assert sorted(stored(store)[0]) == [("2025-03-01", None, "cy"), ("2025-03-02", None, "cy")]


def test_a_web_log_needs_neither_format_nor_time(run, write, tmp_path):
    line = '192.0.2.1 - - [01/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "Firefox"\n'
    assert run("load", tmp_path / "store", write("access.log", line), id="client").rows == [("2025-03-01", 0, 1)]


def test_a_blank_computed_id_is_missing_in_each_files_counts(run, write, tmp_path):
    logs = write("a.csv", "t,u\n2025-03-01,x-1\n2025-03-01,x-\n"), write("b.csv", "t,u\n2025-03-02,x-2\n")
    done = run("load", tmp_path / "store", *logs, column="n=substr(u, 3)", id="n", time="t")
    assert done.ledger.skipped == {"header": 2, "missing_id": 1}
    assert [source.counts for source in manifest_of(tmp_path / "store").sources] == [
        {"kept": 1, "header": 1, "missing_id": 1},
        {"kept": 1, "header": 1},
    ]
