"""Delta tables, with no engine. tests/cluster/test_tables.py holds the same reader to Spark's connector."""

import os
import string
import struct
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from read.tables import add, commit, head, parquet, read_table, vector
from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.read.tables.opening import open_snapshot
from uniques.read.tables.pieces import read_pieces

ROW = {
    "n": 1,
    "city": "北京 50%/a=b+c",
    "day": date(2025, 3, 1),
    "at": datetime(2025, 3, 1, 17, 0, 0, 5, timezone.utc),
    "price": Decimal("1.50"),
    "paid": True,
    "user": {"id": "a", "tags": [{"k": 1}]},
}


def rows(path, parts=1):
    return read_table("delta", path, parts).to_pylist()


def test_rows_are_those_left_by_each_commit_and_checkpoint(tmp_path):
    path, keys = tmp_path / "销售 [1] 50%20#@v0", ["city", "day", "at", "price", "paid"]
    first = [ROW, ROW | {"n": 2}, dict.fromkeys(ROW) | {"n": 3}]
    write_deltalake(table := tmp_path / "t", pa.Table.from_pylist(first), partition_by=keys)
    DeltaTable(table).delete("n = 2")
    DeltaTable(table).create_checkpoint()
    later = ROW | {"n": 4, "new": "x"}
    write_deltalake(table, pa.Table.from_pylist([later]), mode="append", schema_mode="merge")
    (table / f"_delta_log/{0:020}.json").unlink()
    found = sorted(rows(table.rename(path)), key=lambda row: row["n"])
    assert found == [first[0] | {"new": None}, first[2] | {"new": None}, later]


def test_a_column_is_found_in_any_letter_case_and_statistics_are_not_values(tmp_path):
    ids = [Decimal(10**19 + n) for n in range(3)]
    stats = '{"numRecords": 3, "minValues": {"id": 1e19}, "maxValues": {"id": 1e19}, "nullCount": {"id": 0}}'
    file = parquet(tmp_path / "a.parquet", ID=ids, user=[{"Name": "a"}] * 3)
    user = {"type": "struct", "fields": [{"name": name, "type": "string"} for name in ("age", "name")]}
    commit(tmp_path, *head({"id": "decimal(20,0)", "user": user}), add(file, stats=stats))
    assert rows(tmp_path) == [{"id": id, "user": {"age": None, "name": "a"}} for id in ids]


def test_a_shallow_clone_with_a_void_column(tmp_path):
    file = parquet(tmp_path / "源 表/a.parquet", u=["a"])
    commit(tmp_path / "t", *head({"u": "string", "note": "void"}), add(file, file.as_uri()))
    assert rows(tmp_path / "t") == [{"u": "a", "note": None}]


@pytest.mark.parametrize(("mapping", "value"), [("name", "by name"), ("id", "by id")])
def test_column_mapping(mapping, value, tmp_path):
    file = parquet(tmp_path / "a.parquet", [7, 8, 1], u=["dropped"], **{"col-u": ["by name"], "other": ["by id"]})
    types = {"u": "string", "day": "date"}
    commit(tmp_path, *head(types, ["day"], mapping=mapping), add(file, partitionValues={"col-day": "2025-03-01"}))
    assert rows(tmp_path) == [{"u": value, "day": date(2025, 3, 1)}]


@pytest.mark.parametrize("parts", [1, 5])
def test_only_the_newest_deletion_vector_counts_in_each_part_of_a_file(parts, tmp_path):
    file = parquet(tmp_path / "a.parquet", n=range(30))
    # The example of a file's name in the protocol.
    (tmp_path / "ab").mkdir()
    path = tmp_path / "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
    path.write_bytes(b"\1" + vector([0]) + vector([2, 3, 17, 29]))
    old = {"storageType": "p", "pathOrInlineDv": path.as_uri(), "offset": 1}
    new = {"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^", "offset": 1 + len(vector([0]))}
    commit(tmp_path, *head({"n": "long"}), add(file, deletionVector=old))
    assert [row["n"] for row in rows(tmp_path, parts)] == list(range(1, 30))
    commit(tmp_path, add(file, deletionVector=new), add(file, action="remove", deletionVector=old))
    assert [row["n"] for row in rows(tmp_path, parts)] == [n for n in range(30) if n not in (2, 3, 17, 29)]
    path.write_bytes(path.read_bytes().replace(b"\x11\0", b"\x12\0"))
    with pytest.raises(DataError, match="checksum"):
        rows(tmp_path)


def test_a_deletion_vector_inside_the_log(tmp_path):
    digits = string.digits + string.ascii_letters + ".-:+=^!/*?&<>()[]{}@%$#"
    data = vector([1, 4, 5])[4:-4]
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    z85 = "".join(digits[word // 85**power % 85] for (word,) in words for power in range(4, -1, -1))
    inline = {"storageType": "i", "pathOrInlineDv": z85, "sizeInBytes": len(data)}
    commit(tmp_path, *head({"n": "long"}), add(parquet(tmp_path / "a.parquet", n=range(6)), deletionVector=inline))
    assert [row["n"] for row in rows(tmp_path)] == [0, 2, 3]


def test_a_widened_type_is_read_and_another_is_refused(tmp_path):
    file = parquet(tmp_path / "a.parquet", n=pa.array([7], pa.int8()), v=[{"value": b""}])
    commit(tmp_path, *head({"n": "double"}), add(file))
    assert rows(tmp_path) == [{"n": 7.0}]
    for types, cause in [({"n": "timestamp"}, "is int8, where the table has"), ({"v": "variant"}, "type variant")]:
        commit(tmp_path, *head(types))
        with pytest.raises(DataError, match=rf"a\.parquet.*{cause}"):
            rows(tmp_path)


def test_what_we_cannot_read_is_left_to_the_connector(tmp_path):
    file = parquet(tmp_path / "a.parquet", u=["a"])
    commit(tmp_path / "new", *head({"u": "string"}, features=["catalogManaged"]))
    commit(tmp_path / "far", *head({"u": "string"}), add(file, "s3a://bucket/a.parquet"))
    reasons = [open_snapshot("delta", LocalFiles(), str(tmp_path / name)).connector.reason for name in ("new", "far")]
    assert reasons == ["it has the feature catalogManaged", "it has files on s3a://bucket"]


@pytest.mark.parametrize(
    ("name", "length", "cause"),
    [
        ("a.parquet", None, "a.parquet is missing"),
        ("a.parquet", 100, "a.parquet: it is cut"),
        (f"_delta_log/{1:020}.json", None, "1.json is missing"),
        (f"_delta_log/{1:020}.json", 50, "1.json: it is cut"),
        (f"_delta_log/{2:020}.json", 0, "2.json is empty"),
    ],
)
def test_damage_is_named(name, length, cause, tmp_path):
    commit(tmp_path, *head({"u": "string"}))
    for file in "ab":
        commit(tmp_path, add(parquet(tmp_path / f"{file}.parquet", u=[file])))
    os.unlink(tmp_path / name) if length is None else os.truncate(tmp_path / name, length)
    with pytest.raises(DataError, match=cause):
        rows(tmp_path)


def test_tiny_files_share_batches_and_no_column_is_needed_to_count_rows(tmp_path):
    files = [parquet(tmp_path / f"{n}.parquet", u=["a", "b"]) for n in range(20)]
    commit(tmp_path, *head({"u": "string"}), *map(add, files))
    assert list(map(len, read_pieces(open_snapshot("delta", LocalFiles(), str(tmp_path)).pieces, []))) == [40]
