"""Manifests, commits, and what is refused before Spark starts."""

import io
import json
import os
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

import uniques
from store.model import DEFINITIONS, csv, manifest_of
from uniques import DataError, UsageError
from uniques.fs import local
from uniques.fs.hadoop import HadoopFiles
from uniques.fs.local import LocalFiles
from uniques.store.table.days import day_number, gap_notes, gaps
from uniques.store.table.folder import Overtaken, StoreFolder
from uniques.store.table.manifest import Manifest, decode, encode

ONE, OTHER = "a" * 12, "b" * 12


@pytest.fixture
def folder(tmp_path):
    folder = StoreFolder(LocalFiles(), str(tmp_path / "store"))
    folder.create(ONE)
    return folder


def advance(folder, version):
    folder.commit(Manifest(version), OTHER)
    folder.sweep(Manifest(version))


def test_a_manifest_survives_its_encoding(shop):
    manifest = manifest_of(shop)
    odd = replace(manifest, paths={"/logs/上海\udcff\n": 1})
    assert decode(encode(odd), "path") == odd


def test_of_two_writers_one_commits(folder):
    folder.commit(Manifest(1, salt="first"), ONE)
    with pytest.raises(Overtaken):
        folder.commit(Manifest(1, salt="second"), OTHER)
    assert folder.latest().salt == "first"


@pytest.mark.parametrize("version", [0, 1])
def test_a_slow_writer_cannot_take_the_name_of_a_swept_manifest(folder, version):
    advance(folder, 1)
    advance(folder, 2)
    with pytest.raises(Overtaken):
        folder.commit(Manifest(version), ONE)


def test_nor_if_it_is_overtaken_after_its_last_look(folder, monkeypatch):
    rename = LocalFiles.rename

    def overtaken(self, *paths, **options):
        monkeypatch.undo()
        advance(folder, 1)
        advance(folder, 2)
        rename(self, *paths, **options)

    monkeypatch.setattr(LocalFiles, "rename", overtaken)
    with pytest.raises(Overtaken):
        folder.commit(Manifest(1), ONE)


def test_nor_on_an_object_store_where_its_write_cannot_be_taken_back(folder, monkeypatch):
    def overtaken(self, source, target, raced):
        data = Path(source).read_bytes()
        monkeypatch.setattr(LocalFiles, "rename", rename)
        advance(folder, 1)
        advance(folder, 2)
        Path(target).write_bytes(data)

    rename = LocalFiles.rename
    monkeypatch.setattr(LocalFiles, "atomic_rename", False)
    monkeypatch.setattr(LocalFiles, "rename", overtaken)
    with pytest.raises(Overtaken):
        folder.commit(Manifest(1), ONE)
    assert folder.latest().version == 2


@pytest.mark.parametrize(("honours", "raised"), [(True, FileNotFoundError), (False, uniques.UsageError)])
def test_a_draft_that_a_rival_has_swept_is_not_blamed_on_the_service(honours, raised):
    written = set()

    def write_if_absent(path, _):
        is_absent = path not in written
        written.add(path)
        return is_absent or not honours

    service = Mock(open=lambda _: io.BytesIO(b"draft"), _write_if_absent=write_if_absent)
    with pytest.raises(raised):
        HadoopFiles._move_if_absent(service, "draft", "manifest")
    assert written == {"draft"}


def test_a_mount_without_hard_links_holds_a_store_only_if_a_rename_can_spare_a_file(folder, monkeypatch):
    monkeypatch.setattr(local, "_move_by_link", lambda *_: False)
    advance(folder, 1)
    monkeypatch.setattr(local, "_rename", lambda *_: False)
    with pytest.raises(uniques.UniquesError, match="two writers could overwrite each other"):
        advance(folder, 2)
    assert folder.latest().version == 1


def test_status_needs_no_engine(shop, cli):
    done = cli("status", shop, "--engine", "spark", "--output-format", "csv", env={"JAVA_HOME": "/nowhere"})
    assert done.stdout.startswith("key,value\nid,user\nby,city\ntime,at\nfirst_day,2024-12-30\n"), done.stderr
    code = "import json, sys, uniques; print(json.dumps(uniques.Store(sys.argv[1], engine='spark').status()))"
    env = {**os.environ, "JAVA_HOME": "/nowhere"}
    found = json.loads(subprocess.check_output([sys.executable, "-c", code, shop], env=env))
    assert found.pop("last_change").endswith("Z load")
    assert found == {
        **DEFINITIONS,
        **{"first_day": "2024-12-30", "last_day": "2025-01-06", "dropped_before": "2024-12-30", "partial_day": []},
        **{"missing_days": 4, "gap": ["2025-01-01", "2025-01-03 to 2025-01-05"]},
        **{"ids": 4, "forgotten": 1, "files": 4, "format": 1},
        "bytes": sum(path.stat().st_size for path in shop.glob("data/*")),
    }


def test_a_sweep_spares_a_writer_that_can_still_commit_and_files_that_are_not_ours(folder, write, tmp_path):
    names = [f"00000001-{ONE}-ids-1.parquet", f"00000002-{ONE}-ids-1.parquet", "notes.txt"]
    for name in names:
        write(f"store/data/{name}", "")
    advance(folder, 1)
    assert sorted(path.name for path in (tmp_path / "store/data").iterdir()) == names[1:]
    assert [path.name for path in (tmp_path / "store/manifests").iterdir()] == ["00000001.json"]


def test_a_new_store_is_its_owners_alone_until_it_is_shared(folder, tmp_path):
    def modes(pattern):
        return {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob(pattern)}

    assert (modes("store"), modes("store/*"), modes("store/*/*")) == ({0o700}, {0o700}, {0o600})
    (tmp_path / "store/manifests").chmod(0o750)
    advance(folder, 1)
    assert modes("store/*/*") == {0o640}


@pytest.mark.parametrize("name", ["notes.txt", "data/a.csv", "manifests/app.yaml"])
def test_a_folder_that_is_no_store_is_never_written_into(write, tmp_path, name):
    write(f"taken/{name}", "mine")
    log, before = write("a.csv", csv([("2025-01-01", "East", "u")])), sorted((tmp_path / "taken").rglob("*"))
    for store in (tmp_path / "taken", tmp_path / "taken" / name):
        with pytest.raises(UsageError, match="is not a store"):
            uniques.run("load", store, log, **DEFINITIONS)
    assert sorted((tmp_path / "taken").rglob("*")) == before


@pytest.mark.parametrize("command", ["query", "status", "history", "compact"])
def test_a_missing_store_is_named_and_not_made(tmp_path, command):
    with pytest.raises(DataError, match="absent: no store"):
        uniques.run(command, tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_a_newer_format_is_refused(shop):
    (path,) = (shop / "manifests").iterdir()
    path.write_bytes(path.read_bytes().replace(b'"uniques_store": 1', b'"uniques_store": 4'))
    with pytest.raises(DataError, match=rf"{path.name}: a newer version.*format 4"):
        uniques.run("query", shop)


@pytest.mark.parametrize("harm", [None, lambda data: data[:-9], lambda data: data[:-40] + b"\xff" + data[-39:]])
def test_any_missing_or_damaged_file_is_refused_by_name(shop, harm):
    for path in list(shop.glob("*/*.*")):
        whole = path.read_bytes()
        if harm:
            path.write_bytes(harm(whole))
        else:
            path.unlink()
        with pytest.raises(DataError, match=r"missing|damaged") as caught:
            uniques.run("compact", shop)
        assert (path.name if harm or path.suffix != ".json" else "manifest") in str(caught.value)
        path.write_bytes(whole)


def test_a_query_checks_the_files_that_it_reads(shop):
    path = next(shop.glob("data/*visits*"))
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(DataError, match=f"{path.name}.*checksum"):
        uniques.run("query", shop)


@pytest.mark.parametrize(
    "other",
    [{"id": "city"}, {"by": "user"}, {"time": "when"}, {"tz": "UTC"}, {"format": "jsonl"}, {"where": "city = 'a'"},
     {"null": "-"}, {"time_format": "%d/%m/%Y"}, {"header": True}],
)  # fmt: skip
def test_other_definitions_are_refused_by_option(shop, write, other):
    with pytest.raises(UsageError, match=f"^--{next(iter(other)).replace('_', '-')} differs"):
        uniques.run("load", shop, write("a.csv", "at,city,user\n"), **other)


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("query", {"by": "user"}, "no group 'user'. Its groups are: city"),
        ("query", {"every": "hour"}, "keeps days"),
        ("query", {"rolling": 7, "every": "week"}, "--rolling"),
        ("query", {"from": "2025-02-30"}, "--from"),
        ("query", {"from": "2025-01-02", "to": "2025-01-01"}, "is after"),
        ("query", {"from": "2024-12-29"}, "dropped"),
        ("query", {"to": "2024-12-29"}, "dropped"),
        ("query", {"from": "2024-12-31", "rolling": 3}, "dropped"),
        ("query", {"top": 3}, "needs --by"),
        *(
            ("query", {"ids": True, "by": "city", name: 1}, f"--ids .* --{name} ")
            for name in ("top", "new", "totals", "rolling")
        ),
        ("query", {"never": "user = 'ann'"}, "--never: the store has no group 'user'"),
        ("query", {"by": "day"}, "give --every"),
        ("query", {"complete": True}, "(?s)lacks days.*nothing is loaded for 2025-01-01"),
        ("query", {"complete": True, "from": "2025-01-06", "every": "week"}, "2025-01-07 to 2025-01-12"),
        ("retention", {"by": "user"}, "no group 'user'"),
        ("retention", {"from": "2024-12-01"}, "dropped"),
        ("overlap", {"by": "city,user"}, "one column"),
        ("compact", {"before": "2052-01-01"}, "past the last loaded day"),
        ("forget", {"id": " "}, "blank"),
    ],
)
def test_questions_that_the_store_cannot_answer(shop, command, options, message):
    with pytest.raises(uniques.UniquesError, match=message):
        uniques.run(command, shop, **options)


def test_outputs_and_inputs_keep_clear_of_the_store(shop, write, tmp_path):
    log = write("a.csv", "at,city,user\n")
    (tmp_path / "link").symlink_to(shop)
    for command, paths, options in [
        ("query", [], {"output": tmp_path / "link/out"}),
        ("query", [], {"output": shop, "overwrite": True}),
        ("load", [log], {"ledger": shop / "ledger.json"}),
        ("load", [log], {"rejects": shop / "data/rejects"}),
        ("load", [tmp_path], {}),
        ("load", [shop / "data"], {}),
    ]:
        with pytest.raises(UsageError, match=r"is, holds or lies inside|--overwrite leaves it alone"):
            uniques.run(command, shop, *paths, **options)


def test_missing_days_are_named_with_their_periods():
    first, last = day_number("2024-12-30"), day_number("2025-01-12")
    loaded = [day for day in range(first, last + 1) if day not in (first + 1, first + 6, first + 7)]
    assert gap_notes(gaps(loaded, first, last), "week") == [
        "days missing: 2025-W01: nothing is loaded for 2024-12-31",
        "days missing: 2025-W01 to 2025-W02: nothing is loaded for 2025-01-05 to 2025-01-06",
    ]
