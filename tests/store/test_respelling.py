"""A store of format 2 holds values that are spelt differently today. No visitor may become two."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from store.make_fixture import UUIDS, hits, uuids, write_ids
from store.model import manifest_of, stored


@pytest.fixture
def store(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "format-2-spellings", tmp_path / "store"))


def clients(store):
    return Counter(client for _, _, client in stored(store)[0].elements())


def test_each_spelling_changes_with_the_first_load_that_brings_it(run, store, write, tmp_path):
    loaded = run("load", store, write("a.log", hits(4, "::ffff:192.0.2.2", "192.0.2.3")))
    assert loaded.ledger["skipped"] == {"filtered": 1}, "a forgotten id stays forgotten"
    assert UUIDS[0].hex in clients(store)
    run("load", store, write_ids(tmp_path / "b.parquet", 5, uuids()))
    assert clients(store) == {"192.0.2.1": 2, "192.0.2.2": 2, "001": 1, "oA": 1, **{str(each): 2 for each in UUIDS}}
    assert run("query", store, by="status").rows == [("200", 6, 10)]


def test_hashes_that_look_like_an_old_spelling_stay(run, store, tmp_path):
    run("forget", store, id="192.0.2.1")
    run("load", store, write_ids(tmp_path / "b.parquet", 5, [UUIDS[0].hex]))
    assert clients(store) == {"::ffff:192.0.2.2": 1, "001": 1, "oA": 1, UUIDS[0].hex: 2, UUIDS[1].hex: 1}
    assert "ipv4" not in manifest_of(store).respelt
