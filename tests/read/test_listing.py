"""Which files of a folder are data. No Spark is started."""

from types import SimpleNamespace

import pytest

from read.tables import commit, head
from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.read.files.listing import Listing


@pytest.fixture
def listed(write, tmp_path):
    def listed(files, *paths):
        for name in files:
            write(name, files[name] if isinstance(files, dict) else "x")
        local = SimpleNamespace(engine=None, of=lambda _: LocalFiles())
        found = Listing.of([str(tmp_path / path) for path in paths], local).inputs
        return [
            ("table" if hasattr(each, "pieces") else None, each.name.removeprefix(f"{tmp_path}/")) for each in found
        ]

    return listed


def test_other_writers_leftovers_are_no_data(listed):
    leftovers = "_tmp.-ext-10000/000000_0 _task_tmp.-ext-1/0 _started_1 _committed_vacuum2 .hive-staging/0 dt_$folder$"
    files = dict.fromkeys([f"in/{name}" for name in [*leftovers.split(), "000000_0", "_tmp/a"]], "")
    assert listed(files | {"in/_committed_1": '{"added":[],"removed":[]}'}, "in") == [
        (None, "in/000000_0"),
        (None, "in/_tmp/a"),
    ]


def test_files_that_a_marker_disowns_are_no_data(listed):
    old, new, unfinished = (f"part-0-tid-{number}-x.csv" for number in (1, 2, 3))
    markers = {"_started_2": "", "_committed_2": f'{{"added":["{new}"],"removed":["{old}"]}}', "_started_3": ""}
    files = {f"in/{name}": text for name, text in (markers | dict.fromkeys([old, new, unfinished], "x")).items()}
    assert listed(files, "in") == [(None, f"in/{new}")]


def test_a_table_is_one_input_wherever_it_lies(listed, tmp_path):
    commit(tmp_path / "in/d", *head({"u": "string"}))
    iceberg = '{"format-version": 1, "location": "/i", "schema": {"fields": []}, "partition-spec": []}'
    files = {"in/a.csv": "", "in/d/a.parquet": "", "in/i/metadata/v1.metadata.json": iceberg, "in/metadata/a": ""}
    assert listed(files, "in", "in/d", "in/i/metadata/v1.metadata.json") == [
        (None, "in/a.csv"),
        ("table", "in/d"),
        ("table", "in/i"),
        (None, "in/metadata/a"),
        ("table", "in/i/metadata/v1.metadata.json"),
    ]


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("dt=1/delta_0000001_0000001_0000/bucket_00000", "Hive ACID"),
        ("base_0000005_v0000012/bucket_00000", "Hive ACID"),
        ("delete_delta_0000002_0000002/bucket_00000", "Hive ACID"),
        ("_spark_metadata/0", "Spark streaming"),
    ],
)
def test_a_table_that_we_cannot_read_is_refused_by_name(listed, mark, kind):
    with pytest.raises(DataError, match=f"it is a {kind} table"):
        listed([f"t/{mark}", "t/a.parquet"], "t")


@pytest.mark.parametrize("path", ["t/dt=1", "t/dt=1/a.parquet", "t/*/*.parquet"])
@pytest.mark.parametrize(("mark", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")])
def test_a_part_of_a_table_is_refused(listed, path, mark, kind):
    with pytest.raises(DataError, match=f"part of the {kind} table"):
        listed([f"t/{mark}", "t/dt=1/a.parquet"], path)


def test_folders_that_only_sound_like_a_tables_are_read(listed):
    files = ["in/base_20250301/a.csv", "in/delta_20250301_20250302/a.csv"]
    assert listed(files, "in") == [(None, name) for name in files]
