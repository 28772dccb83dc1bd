"""Iceberg tables, with no engine. tests/cluster/test_tables.py holds the same reader to Spark's connector."""

import json
import os
import random
import shutil
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import LongType, StringType

from read.tables import parquet, read_table
from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.read.tables import pieces
from uniques.read.tables.columns import Column
from uniques.read.tables.deletes import DeleteFile, EqualityDeletes, PositionDeletes
from uniques.read.tables.iceberg.versions import current_metadata
from uniques.read.tables.pieces import Piece, read_pieces
from uniques.read.tables.stored import StoredFile

FIRST, SECOND = pa.table({"u": ["a", "b"], "n": pa.array([1, 2], pa.int32())}), pa.table({"u": ["c"]})


@pytest.fixture
def catalog(tmp_path):
    made = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}/warehouse")
    made.create_namespace("db")
    return made


@pytest.fixture
def table(catalog):
    made = catalog.create_table("db.t", FIRST.schema)
    made.append(FIRST)
    made.append(SECOND)
    return made


def local(location):
    return Path(location.removeprefix("file://"))


def rows(location):
    return read_table("iceberg", local(location)).to_pylist()


def test_columns_are_known_by_their_ids(table):
    table.delete("n = 1")
    with table.update_schema() as schema:
        schema.rename_column("u", "user").update_column("n", LongType())
    table.update_schema().add_column("u", StringType()).commit()
    found = sorted(rows(table.location()), key=lambda row: row["user"])
    assert found == [{"user": "b", "n": 2, "u": None}, {"user": "c", "n": None, "u": None}]


def test_a_later_column_has_its_default_in_older_files(table):
    metadata = json.loads((path := local(table.metadata_location)).read_text())
    later = [("string", "北京"), ("long", 7), ("timestamptz", "2025-03-01T17:00:00+00:00"), ("decimal(5, 2)", "1.50")]
    for id, (kind, value) in enumerate(later, 10):
        metadata["schemas"][0]["fields"].append({"id": id, "name": kind, "type": kind, "initial-default": value})
    path.write_text(json.dumps(metadata | {"format-version": 3}))
    found = list(rows(table.location())[0].values())
    assert found == ["a", 1, "北京", 7, datetime(2025, 3, 1, 17, tzinfo=timezone.utc), Decimal("1.5")]


def test_partition_values_of_any_kind(catalog):
    row = {"城市": "北京 50%/a", "at": datetime(2025, 3, 1, 17, tzinfo=timezone.utc), "day": date(2025, 3, 1)}
    data = pa.Table.from_pylist([row]).append_column("id", pa.array([UUID(int=7).bytes], pa.uuid()))
    made = catalog.create_table("db.t", data.schema)
    assert rows(made.location()) == []
    with made.update_spec() as spec:
        for name in row:
            spec.add_identity(name)
    made.append(data)
    assert rows(made.location()) == [row | {"id": str(UUID(int=7))}]


def test_files_with_no_ids_are_read_by_the_name_mapping(catalog, tmp_path):
    made = catalog.create_table("db.t", SECOND.schema)
    made.add_files([str(parquet(tmp_path / "a.parquet", u=["a"]))])
    made.update_schema().rename_column("u", "user").commit()
    assert rows(made.location()) == [{"user": "a"}]
    made.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
    with pytest.raises(DataError, match="no field ids"):
        rows(made.location())


def test_a_commit_that_never_reached_the_catalog_is_not_read(table, tmp_path):
    before, earlier = shutil.copy(tmp_path / "catalog.db", tmp_path / "before"), table.metadata_location
    table.append(SECOND)
    os.replace(before, tmp_path / "catalog.db")
    assert [row["u"] for row in rows(table.location())] == ["a", "b", "c"]
    os.unlink(tmp_path / "catalog.db")
    with pytest.raises(DataError, match="only this table's catalog knows"):
        rows(table.location())
    assert [len(rows(named)) for named in (earlier, table.metadata_location)] == [3, 4]


def test_a_moved_table_is_read_where_it_lies(table, tmp_path):
    moved = local(table.location()).rename(tmp_path / "moved")
    assert len(rows(f"{moved}/metadata/{local(table.metadata_location).name}")) == 3


@pytest.mark.parametrize(
    ("versions", "hint", "current"),
    [
        ("v9 v10", "9", "v10"),
        ("00000-a", None, "00000-a"),
        ("00000-a 00001-b", "00001-b", "00001-b"),
        ("00000-a 00001-b", "0", None),
        ("00000-a 00001-b 00001-c", "1", None),
        ("v1 00002-a", "1", None),
    ],
)
def test_which_version_a_folder_proves(versions, hint, current, write, tmp_path):
    for version in versions.split():
        write(f"metadata/{version}.metadata.json", "")
    if hint:
        write("metadata/version-hint.text", hint)
    if current:
        assert current_metadata(LocalFiles(), str(tmp_path)) == f"{tmp_path}/metadata/{current}.metadata.json"
    else:
        with pytest.raises(DataError, match="which of its metadata files is current"):
            current_metadata(LocalFiles(), str(tmp_path))


def test_a_lost_or_cut_file_is_named(table):
    snapshot = table.current_snapshot()
    data, manifest = next(iter(table.scan().plan_files())).file.file_path, snapshot.manifests(table.io)[0].manifest_path
    for path in map(local, (data, manifest, snapshot.manifest_list, table.metadata_location)):
        whole = path.read_bytes()
        # The last length ends an Avro file after its header.
        for length in (0, len(whole) // 2, min(len(whole) - 1, whole.find(whole[-16:]) + 16)):
            path.write_bytes(whole[:length])
            with pytest.raises(DataError, match=f"{path.name}|list none of its 2 files"):
                rows(table.metadata_location)
        path.unlink()
        with pytest.raises(DataError, match=f"{path.name} is missing"):
            rows(table.metadata_location)


@pytest.mark.parametrize("compared_rows", [1, 1000])
def test_deletes_hold_for_earlier_rows_and_a_null_equals_a_null(compared_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_MAX_COMPARED_ROWS", compared_rows)
    rng = random.Random(5)
    a, b, n = Column("a", pa.string(), id=0), Column("b", pa.int64(), id=1), Column("n", pa.int64(), id=2)

    def stored(name, ids, **columns):
        return StoredFile(str(parquet(tmp_path / name, ids, **columns)), "parquet", 0)

    def keys(count):
        return {"a": rng.choices(["x", "y", "", None], k=count), "b": rng.choices([0, 1, 2, None], k=count)}

    data, deleted = keys(60), {sequence: keys(5) for sequence in (4, 5, 6, 7)}
    by_key = [DeleteFile(stored(f"keys{seq}", [0, 1], **found), seq) for seq, found in deleted.items()]
    ids = [2147483546, 2147483545]
    by_row = [DeleteFile(stored(f"rows{seq}", ids, file_path=["d", "e"], pos=[seq, 9]), seq) for seq in (4, 5, 6)]
    deletes = [PositionDeletes(by_row)], [EqualityDeletes(by_key, [a, b], [[], []])]
    piece = Piece(stored("d", [0, 1, 2], **data, n=range(60)), None, *deletes, listed_path="d", sequence=5)
    gone = {key for sequence in (6, 7) for key in zip(*deleted[sequence].values(), strict=True)}
    left = [row for row, key in enumerate(zip(*data.values(), strict=True)) if key not in gone and row not in (5, 6)]
    assert [row for batch in read_pieces([piece], [n]) for row in batch[0].to_pylist()] == left
