"""The column is built from Spark's internals, so it is tried here on a local file too, with no cluster."""

from pyspark.sql import functions as F

from uniques.engines.spark.byte_ranges import byte_range


def test_any_range_is_read_and_a_longer_file_is_noticed(spark, write):
    content = bytes(range(256))
    path = f"file://{write('_a [1] 100%', content)}"
    ranges = "array((0L, 256L, true), (7L, 100L, false), (256L, 0L, true), (7L, 100L, true))"
    rows = spark.range(1).select(F.inline(F.expr(ranges))).toDF("start", "length", "ends_file")
    found = rows.select(byte_range(spark, F.lit(path), rows.start, rows.length, rows.ends_file)).collect()
    assert [data for (data,) in found] == [content, content[7:107], b"", None]
