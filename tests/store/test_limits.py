"""Both sides of the limits that the fixture `small_limits` does not reach."""

import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import pytest

from store.model import manifest_of
from uniques import DataError
from uniques.fs.local import LocalFiles
from uniques.store.questions.history import first_few
from uniques.store.table import draft, versions
from uniques.store.table.folder import StoreFolder
from uniques.store.table.manifest import Part


def test_a_year_of_files_is_read_and_compacted_with_256_descriptors(shop):
    manifest = manifest_of(shop)
    january = manifest.table("visits")[-1]
    copies = [replace(january, name=january.name.replace("visits-", f"visits-{n}00")) for n in range(1, 366)]
    for copy in copies:
        shutil.copy(shop / "data" / january.name, shop / "data" / copy.name)
    grown = replace(manifest, version=manifest.version + 1, parts=manifest.parts + copies)
    StoreFolder(LocalFiles(), str(shop)).commit(grown, "0" * 12)
    code = """if True:
        import resource, sys, uniques
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        store = uniques.Store(sys.argv[1], engine="sail")
        for step in (store.status, store.compact):
            step()
            print(*store.query(from_="2025-01-01").frame.first())
    """
    printed = subprocess.check_output([sys.executable, "-c", code, shop], text=True, timeout=300)
    assert (printed, len(manifest_of(shop).table("visits"))) == (f"2 {3 * 366}\n" * 2, 1)


@pytest.mark.parametrize(("is_sorted", "sizes"), [(True, [2, 2, 1]), (False, [3, 2])])
def test_files_are_rewritten_in_batches_that_part_no_unsorted_days(is_sorted, sizes):
    days = [[8, 9], [1, 5], [2, 5], [3, 6], [6, 7]]
    parts = [Part(str(ends), "visits", 0, 0, 10, {"day": ends}, is_sorted) for ends in days]
    assert [len(batch) for batch in draft.batches(parts, "day", 20)] == sizes


@pytest.mark.parametrize(("age", "stays"), [(3500, True), (3700, False)])
def test_a_replaced_file_waits_an_hour_for_running_queries(shop, monkeypatch, age, stays):
    monkeypatch.setattr(draft.time, "time", lambda: age)
    change = draft.Draft(Mock(), StoreFolder(LocalFiles(), str(shop)), replace(manifest_of(shop), retired={"old": 0}))
    change.retire_gently()
    assert ("old" in change.manifest.retired) is stays


def test_work_that_is_spoilt_again_and_again_gives_up(shop, monkeypatch):
    monkeypatch.setattr(versions, "_ATTEMPTS", 3)
    table, spoilt = versions.Table(Mock(), StoreFolder(LocalFiles(), str(shop))), [versions.StartOver] * 2
    assert table.read(Mock(side_effect=[*spoilt, "answer"])) == "answer"
    with pytest.raises(DataError, match="changed 3 times"):
        table.read(Mock(side_effect=[*spoilt, versions.StartOver, "answer"]))


def test_notes_name_only_the_first_files():
    assert (first_few(["note"] * 21), first_few(["note"] * 22)) == (["note"] * 21, ["note"] * 20 + ["and 2 more"])
