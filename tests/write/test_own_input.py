"""No output touches the files or the table that a Spark frame reads."""

import pytest

import uniques

RAW = "u,g\na,x\nb,y\n"


def refused():
    return pytest.raises(uniques.UsageError, match="is, holds or lies inside the input")


def test_a_frames_files_are_inputs(spark, write, tmp_path):
    first, last = write("raw data/a.csv", RAW), write("raw data/b.csv", RAW)
    other, asked = str(write("other.csv", RAW)), {"spark": spark, "output": last, "overwrite": True}
    frame = spark.read.csv(f"{first.parent}/*.csv", header=True).cache()
    try:
        with refused():
            uniques.run("count", frame.where("g = 'x'"), id="u", **asked)
        with refused():
            uniques.run("compare", other, frame, id="u", **asked)
        with refused():
            uniques.run("distinct", other, id="u", against=frame, **asked)
        with refused():
            uniques.run("count", other, id="u", lookup={"c": (frame, "u")}, by="c.g", **asked)
    finally:
        frame.unpersist()
    folder = spark.read.csv(str(first.parent), header=True)
    with refused():
        uniques.run("dedup", folder, key="u", output=first.parent / "new.parquet")
    with refused():
        uniques.run("load", first.parent / "store", folder, id="u", time="g", replace_days=True)
    assert [path.read_text() for path in first.parent.glob("*.*")] == [RAW, RAW]

    beside = first.parent / "counts.csv"
    uniques.run("count", spark.read.csv(str(first), header=True), id="u", output=beside)
    assert beside.read_text() == "uniques,records\n2,2\n"


@pytest.mark.jvm_only
def test_a_table_is_an_input_however_it_is_reached(spark, tmp_path):
    spark.sql(f"CREATE DATABASE own LOCATION '{tmp_path}/own'")
    try:
        spark.range(3).write.saveAsTable("own.raw")
        files = spark.read.parquet(f"{tmp_path}/own/raw")
        files.createOrReplaceTempView("over_files")
        inner = spark.sql("SELECT (SELECT max(id) FROM own.raw) AS id")
        for given in (spark.table("own.raw"), inner, files, "table:over_files", "table:own.raw"):
            for output in ("table:own.raw", tmp_path / "own/raw/new.parquet"):
                with refused():
                    uniques.run("dedup", given, spark=spark, key="id", where="id > 0", output=output, overwrite=True)
        assert spark.table("own.raw").count() == 3
    finally:
        spark.catalog.dropTempView("over_files")
        spark.sql("DROP DATABASE own CASCADE")
