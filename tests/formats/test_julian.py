"""Old dates and times in files that Spark writes, against what Spark was given."""

import io
from datetime import date

import pyarrow as pa
import pytest
from pyarrow import orc

from formats.harness import read
from uniques.formats.orc.reader import OrcReader
from uniques.formats.parquet import ParquetReader
from uniques.formats.reading import Reading

DAYS = ["0001-01-01", "0200-02-28", "0200-03-01", "1000-01-01", "1500-03-01", "1582-10-04", "1582-10-15", "1700-06-01"]
DAYS += ["1899-12-30", "1900-01-01", "1900-06-01", "2025-03-01"]
LEGACY = {f"spark.sql.parquet.{kind}RebaseModeInWrite": "LEGACY" for kind in ("datetime", "int96")}


@pytest.mark.parametrize(
    ("file_format", "settings"),
    [
        ("orc", {}),
        ("parquet", LEGACY | {"spark.sql.session.timeZone": "Asia/Shanghai"}),
        ("parquet", LEGACY | {"spark.sql.session.timeZone": "America/New_York"}),
        ("parquet", LEGACY | {"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"}),
        ("parquet", dict.fromkeys(LEGACY, "CORRECTED")),
    ],
)
def test_a_day_stays_the_one_that_spark_was_given(file_format, settings, spark, tmp_path):
    session = spark.newSession()
    for key, value in settings.items():
        session.conf.set(key, value)
    # Arrow reads ORC's times as nanoseconds, which do not reach back so far.
    time = f"timestamp(IF(day < '{1678 if file_format == 'orc' else 0}', NULL, day))"
    days = session.sql(f"SELECT explode(array({str(DAYS)[1:-1]}, NULL)) AS day")
    rows = days.selectExpr(
        "day", "date(day) AS d", "array(date(day)) AS list", f"{time} AS t", f"unix_micros({time}) us"
    )
    rows.write.format(file_format).save(str(tmp_path / "out"))
    (path,) = tmp_path.glob("out/part-*")
    reader = (OrcReader if file_format == "orc" else ParquetReader)(io.BytesIO(path.read_bytes()), Reading(), [])
    (found,) = reader.batches(0, None, None)
    wanted = [*map(date.fromisoformat, DAYS), None]
    assert found["d"].to_pylist() == found["list"].flatten().to_pylist() == wanted
    assert found["t"].cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_pylist() == found["us"].to_pylist()


def test_orc_from_arrow_is_gregorian():
    orc.write_table(pa.table({"d": [date(1, 1, 1)]}), sink := io.BytesIO())
    assert read(sink.getvalue(), "d", "a.orc").values == ["0001-01-01"]
