import gzip
import io
from datetime import date, datetime, timezone
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from formats.harness import read, refusal
from formats.laws import attempt
from uniques.formats.parquet import ParquetReader
from uniques.formats.reading import Reading
from uniques.read.files.columnar import as_columnar


def parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        (pa.array([7, None, 2**63 - 1]), ["7", None, "9223372036854775807"]),
        (pa.array([1e10, float("nan"), 7.5]), ["10000000000", None, "7.5"]),
        (pa.array([" a ", "\\N"]).dictionary_encode(), ["a", None]),
        (pa.array([True, False]), ["true", "false"]),
        (pa.array([Decimal("7.50")]), ["7.5"]),
        (
            pa.array([Decimal(7), Decimal(0), Decimal(100), Decimal("1e-9")], pa.decimal128(38, 18)),
            ["7", "0", "100", "0.000000001"],
        ),
        (pa.array([" a"], pa.string_view()), ["a"]),
        (
            pa.array([b"\x01\t", b" a", b"ff", b"\xff", b"\\N", "北京".encode(), bytes(16)]),
            ["\\x0109", "\\x2061", "ff", "\\xff", "\\x5c4e", "北京", "00" * 16],
        ),
        *(
            (
                pa.array([datetime(2025, 3, 1, 10, 0, 0, 500_000), datetime(2025, 3, 1, 10)], pa.timestamp(unit)),
                ["2025-03-01 10:00:00.5", "2025-03-01 10:00:00"],
            )
            for unit in ("ms", "us", "ns")
        ),
        *(
            (pa.array([1740823200000], pa.timestamp("ms", zone)), ["2025-03-01 10:00:00Z"])
            for zone in ("UTC", "Asia/Shanghai")
        ),
        (pa.array([b"\x00\xff"], pa.binary(2)), ["00ff"]),
        (pa.array([date(2014, 10, 3)]), ["2014-10-03"]),
        (pa.nulls(1), [None]),
    ],
)
def test_values_are_text(values, texts):
    assert read(parquet({"ID": values}), "id", "a.parquet").values == texts


def test_a_timestamp_is_as_written_unless_it_has_a_zone_to_convert():
    moment = datetime(2025, 3, 1, 17)
    data = parquet({"naive": [moment], "utc": [moment.replace(tzinfo=timezone.utc)]})
    assert read(data, "naive=hour,utc=hour", "a.parquet").rows == [("2025-03-01T17", "2025-03-01T17")]
    assert read(data, "naive=hour,utc=hour", "a.parquet", tz="Asia/Shanghai").rows == [
        ("2025-03-01T17", "2025-03-02T01")
    ]


def test_int96_is_an_instant_in_any_year_and_at_any_depth():
    moments = pa.array([datetime(2025, 3, 1, 17), datetime(9999, 12, 30)], pa.timestamp("us"))
    nested = pa.StructArray.from_arrays([pa.array([[1], []]), moments], ["list", "t"])
    data = parquet({"t": moments, "in": nested}, use_deprecated_int96_timestamps=True)
    found = read(data, "t=day,in.t=day", "a.parquet", tz="Asia/Shanghai")
    assert found.rows == [("2025-03-02", "2025-03-02"), ("9999-12-30", "9999-12-30")]


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_uuid_is_spelt_with_dashes_at_any_depth(store_schema):
    one = UUID("123e4567-e89b-12d3-a456-426614174000")
    ids = pa.array([None, one.bytes], pa.uuid())
    data = parquet({"id": ids, "in": pa.StructArray.from_arrays([ids], ["id"])}, store_schema=store_schema)
    assert read(data, "id,in.id", "a.parquet").rows == [(None, None), (str(one), str(one))]
    # Spark, which decodes large remote files, would give the bare bytes.
    assert as_columnar(ParquetReader(io.BytesIO(data), Reading(), ["id"]), ["id"]) is None


def test_time_format_is_for_text_and_leaves_a_typed_time_alone():
    data = parquet({"t": [date(2025, 3, 1)]})
    assert read(data, "t=day", "a.parquet", time_format="%d/%m/%Y").values == ["2025-03-01"]


def test_names_reach_into_structs_and_lists_are_refused():
    data = parquet({"user": [{"id": 1}, None], "tags": [[1], []], "a.b": ["x", "y"]})
    assert read(data, "user.id,a.b", "a.parquet").rows == [("1", "x"), (None, "y")]
    assert "not single values" in refusal(data, "tags", "a.parquet")
    assert "The columns are: user.id, tags, a.b." in refusal(data, "uid", "a.parquet")


@pytest.mark.parametrize("tasks", [1, 2, 7])
def test_each_row_group_is_read_once_and_rows_stand_in_for_lines(tasks):
    days = ["2014-10-03"] * 100
    days[76] = "soon"
    found = read(parquet({"id": range(100), "t": days}, row_group_size=10), "id,t=day", "a.parquet", tasks=tasks)
    assert found.values == [str(number) for number in range(100) if number != 76]
    assert found.rejects == [("a.parquet", 77, "bad_time", '{"id": 76, "t": "soon"}')]


def test_it_is_known_by_content_and_may_be_packed():
    data = parquet({"id": [1]})
    assert read({"part-0": data, "b.parquet.gz": gzip.compress(data)}, "id").values == ["1", "1"]
    assert "it is Parquet, not text" in refusal(data, "line=line", "a", format="lines")


def test_a_summary_file_has_no_rows_of_its_own():
    data, summary = parquet({"id": [1]}), io.BytesIO()
    metadata = pq.read_metadata(io.BytesIO(data))
    metadata.set_file_path("a.parquet")
    metadata.write_metadata_file(summary)
    assert read({"_metadata": summary.getvalue(), "a.parquet": data}, "id").values == ["1"]


def test_a_cut_file_fails_by_name():
    data = parquet({"id": ["a", "b"]})
    for length in range(1, len(data), 7):
        assert refusal(data[:length], "id", "a.parquet").startswith("a.parquet: it is cut, damaged or not Parquet")


def test_damage_to_a_page_with_a_checksum_is_noticed():
    data = parquet({"id": ["abc"]}, write_page_checksum=True, compression="none", write_statistics=False)
    assert "cannot be read" in refusal(data.replace(b"abc", b"abd"), "id", "a.parquet")


def test_damage_anywhere_is_refused_or_keeps_every_row():
    data = parquet({"id": ["a", "b"]}, store_schema=False)
    for place in range(len(data)):
        found = attempt(data[:place] + bytes([data[place] ^ 0x84]) + data[place + 1 :], "id", "a.parquet")
        assert found is None or found.ledger.read == 2, place
