import io
from datetime import date, datetime, timezone
from decimal import Decimal
from uuid import UUID

import fastavro
import pytest

from formats.harness import read, refusal
from uniques.formats.avro.reader import AvroReader
from uniques.formats.reading import Reading


def written(types, rows, **options):
    sink, fields = io.BytesIO(), [{"name": name, "type": kind} for name, kind in types.items()]
    fastavro.writer(sink, {"type": "record", "name": "row", "namespace": "n", "fields": fields}, rows, **options)
    return sink.getvalue()


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


USER = {"type": "record", "name": "user", "fields": [{"name": "id", "type": logical("string", "uuid")}]}
TYPES = {
    "u": ["null", "long"],
    "either": ["int", "string"],
    "price": logical("bytes", "decimal", precision=5, scale=2),
    "day": logical("int", "date"),
    "t": logical("long", "timestamp-millis"),
    "local": logical("long", "local-timestamp-micros"),
    "buyer": USER,
    "seller": ["null", "user"],
    "kind": {"type": "enum", "name": "kind", "symbols": ["a"]},
    "tags": {"type": "map", "values": {"type": "array", "items": "string"}},
    "next": ["null", "row"],
}
ROW = {
    **{"u": 7, "either": 7, "price": Decimal("1.25"), "day": date(2025, 3, 1), "kind": "a", "tags": {"k": ["v"]}},
    **{"t": datetime(2025, 3, 1, 17, tzinfo=timezone.utc), "local": datetime(2025, 3, 1, 17)},
    **{"buyer": {"id": UUID(int=1)}, "seller": {"id": UUID(int=2)}, "next": None},
}


def test_values_have_their_types_and_the_file_is_known_by_its_signature():
    columns = "u,either,price,day,t=hour,local=hour,seller.id,kind"
    assert read(written(TYPES, [ROW]), columns, "000000_0", tz="Asia/Shanghai").rows == [
        ("7", "7", "1.25", "2025-03-01", "2025-03-02T01", "2025-03-01T17", str(UUID(int=2)), "a")
    ]


def test_whole_records_have_the_declared_type():
    reader = AvroReader(io.BytesIO(written(TYPES, [ROW])), Reading(), [])
    [whole] = (records.whole() for records in reader.read(0, None, True))
    assert (whole.type, whole[0]["tags"].as_py()) == (reader.record_type, [("k", ["v"])])


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
@pytest.mark.parametrize("tasks", [1, 7])
def test_each_block_is_read_by_one_task(codec, tasks):
    data = written({"u": "long"}, [{"u": n} for n in range(500)], codec=codec, sync_interval=20)
    assert read(data, "u", "a.avro", tasks=tasks).values == [str(n) for n in range(500)]


def test_a_file_cut_within_a_block_fails_by_name():
    data = written({"u": "long"}, [{"u": n} for n in range(100)])
    for length in range(1, len(data)):
        if not data[:length].endswith(data[-16:]):
            assert "cut" in refusal(data[:length], "u", "a.avro"), length


def test_a_snappy_block_is_held_to_its_checksum():
    data = written({"u": "string"}, [{"u": "alice"}, {"u": "carol"}], codec="snappy")
    assert "checksum" in refusal(data.replace(b"carol", b"karol"), "u", "a.avro")


def test_a_value_of_the_header_need_not_be_text():
    data = written({"u": "long"}, [{"u": 7}], metadata={"key": "????"})
    assert read(data.replace(b"????", b"\xff\xfe\x00\x80"), "u", "a.avro").values == ["7"]


def test_a_uuid_has_one_spelling():
    one = UUID("123e4567-e89b-12d3-a456-426614174000")
    types = {"text": logical("string", "uuid"), "bytes": logical("fixed", "uuid", size=16) | {"name": "f"}}
    data = written(types, [{"text": str(one).upper(), "bytes": one.bytes}])
    assert read(data, "text,bytes", "a.avro").rows == [(str(one), str(one))]


def test_dates_of_sparks_old_calendar_keep_their_day():
    types, rows = {"d": logical("int", "date")}, [{"d": -719_164}]
    assert read(written(types, rows, metadata={"org.apache.spark.version": "2.4.8"}), "d", "a.avro").values == [
        "0001-01-01"
    ]
    assert read(written(types, rows, metadata={"org.apache.spark.version": "3.5.1"}), "d", "a.avro").values == [
        "0000-12-30"
    ]
