"""What is written, and what is never overwritten."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import uniques
from support import text_of
from uniques.fs.local import LocalFiles

VALUES = ["-1", "=1+1", "a\tb\nc\\d", 'say "x", y', "北京"]


@pytest.fixture
def awkward(write):
    return write("a.jsonl", "".join(json.dumps({"u": 1, "v.": value}) + "\n" for value in [None, *VALUES]))


@pytest.fixture
def earlier(spark, write, tmp_path):
    uniques.run("dedup", write("earlier", "old\n"), spark=spark, output=tmp_path / "out")
    return snapshot(tmp_path / "out")


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_result_is_parts_a_ledger_and_a_mark(spark, awkward, tmp_path):
    out = tmp_path / "new" / "10:00 [北京] 100%"
    result = uniques.run("distinct", awkward, spark=spark, id="v.", output=out, ledger=tmp_path / "l.json")
    assert sorted(os.listdir(out)) == ["_SUCCESS", "_ledger.json", "part-00000"]
    assert os.listdir(out.parent) == [out.name]
    assert text_of(out) == '-1\n=1+1\na\\tb\\nc\\\\d\nsay "x", y\n北京\n'
    assert json.loads((tmp_path / "l.json").read_text()) == result.ledger
    layout = {"format": "tsv", "columns": ["v."], "guards_formulas": True}
    assert json.loads((out / "_ledger.json").read_text()) == result.ledger | {"layout": layout}


@pytest.mark.parametrize("output_format", ["csv", "jsonl", "parquet"])
def test_other_readers_get_the_same_values(spark, awkward, tmp_path, output_format):
    out = tmp_path / "out"
    uniques.run("count", awkward, spark=spark, id="u", by="v.", output=out, output_format=output_format)
    if output_format == "csv":
        expected = [[value, "1", "1"] for value in ["", "-1", "'=1+1", *VALUES[2:]]]
        assert list(csv.reader(io.StringIO(text_of(out)))) == [["v.", "uniques", "records"], *expected]
    else:
        found = (
            pq.read_table(out).to_pylist() if output_format == "parquet" else map(json.loads, text_of(out).splitlines())
        )
        assert list(found) == [{"v.": value, "uniques": 1, "records": 1} for value in [None, *VALUES]]


def test_an_empty_csv_result_has_its_header(spark, write, tmp_path):
    uniques.run("distinct", write("a.csv", "u\n"), spark=spark, id="u", output=tmp_path / "out", output_format="csv")
    assert text_of(tmp_path / "out") == "u\n"


def test_many_parts_join_in_order(spark, write, tmp_path):
    lines = [str(n * 7919 % 1000) for n in range(3000)]
    settings = {"spark.sql.shuffle.partitions": 12}
    uniques.run(
        "dedup", write("a", "\n".join(lines)), spark=spark, output=tmp_path / "out", partitions=2, conf=settings
    )
    assert len(list((tmp_path / "out").glob("part-*"))) > 10
    assert text_of(tmp_path / "out").split() == sorted(set(lines))


@pytest.mark.parametrize("option", ["output", "rejects", "ledger"])
@pytest.mark.parametrize("place", ["logs", "logs/raw", "logs/raw/a", "logs/raw/new", "link/new", "linked", "linked/b"])
def test_an_output_never_touches_an_input(write, tmp_path, option, place):
    write("logs/raw/a", "k\n")
    (tmp_path / "link").symlink_to("logs/raw")
    (tmp_path / "logs" / "raw" / "b").symlink_to(write("linked/b", "k\n"))
    with pytest.raises(uniques.UsageError, match="is, holds or lies inside the input"):
        uniques.run("dedup", tmp_path / "logs" / "raw", overwrite=True, **{option: tmp_path / place})
    assert snapshot(tmp_path / "link") == {"a": b"k\n", "b": b"k\n"}


def test_only_an_earlier_result_is_replaced_and_only_when_asked(spark, write, tmp_path, earlier):
    source, out = write("a", "new\n"), tmp_path / "out"
    with pytest.raises(uniques.UsageError, match="--overwrite"):
        uniques.run("dedup", source, output=out)
    notes = write("out/notes.txt", "mine")
    with pytest.raises(uniques.UsageError, match="leaves it alone"):
        uniques.run("dedup", source, output=out, overwrite=True)
    with pytest.raises(uniques.UsageError, match="is no ledger"):
        uniques.run("dedup", source, ledger=notes)
    assert snapshot(out) == {**earlier, "notes.txt": b"mine"}

    notes.unlink()
    uniques.run("dedup", source, spark=spark, output=out, overwrite=True)
    assert text_of(out) == "new\n"


def test_a_failed_run_leaves_the_earlier_result_and_publishes_nothing(spark, write, tmp_path, earlier):
    outputs = {"output": tmp_path / "out", "rejects": tmp_path / "rejects", "ledger": tmp_path / "l.json"}
    with pytest.raises(uniques.DataError, match="2 of 3 records are rejected"):
        uniques.run("filter-count", write("a", "1,2\n1,x\n1,y\n"), spark=spark, overwrite=True, **outputs)
    assert snapshot(tmp_path / "out") == earlier
    assert sorted(os.listdir(tmp_path)) == ["a", "earlier", "out"]


def test_a_full_disk_leaves_the_earlier_result(spark, write, tmp_path, earlier, monkeypatch):
    def full(_, path, data):
        raise OSError(28, "No space left on device", path)

    source = write("a", "new\n")
    monkeypatch.setattr(LocalFiles, "write", full)
    with pytest.raises(uniques.UniquesError, match="No space left"):
        uniques.run("dedup", source, spark=spark, output=tmp_path / "out", overwrite=True)
    assert snapshot(tmp_path / "out") == earlier


def test_a_run_killed_while_it_writes_leaves_the_earlier_result(spark, write, tmp_path, earlier):
    source = write("a", "".join(f"{n}\n" for n in range(400_000)))
    command = [sys.executable, "-m", "uniques", "dedup", source, "-o", tmp_path / "out", "--overwrite"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as run:
        while run.poll() is None and not any(
            files for top in tmp_path.glob(".uniques-*") for *_, files in os.walk(top)
        ):
            pass
        run.kill()
    assert run.returncode == -signal.SIGKILL
    assert snapshot(tmp_path / "out") == earlier

    uniques.run("dedup", write("b", "new\n"), spark=spark, output=tmp_path / "out", overwrite=True)
    assert text_of(tmp_path / "out") == "new\n"


def test_the_next_run_clears_what_a_killed_one_left(spark, write, tmp_path):
    script = """
import os, sys
from uniques.fs.local import LocalFiles
from uniques.write.publish import ResultFolder
with ResultFolder(LocalFiles(), sys.argv[1], False).staging() as folder:
    os.mkdir(folder + "/result")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "out"], check=True)
    assert len(os.listdir(tmp_path)) == 1
    uniques.run("dedup", write("a", "k\n"), spark=spark, output=tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == ["a", "out"]


@pytest.mark.parametrize(
    ("job", "options"), [("distinct", {"id": "u", "output_format": "csv"}), ("dedup", {"key": "u"})]
)
def test_bom_starts_a_file_for_excel(spark, write, tmp_path, job, options):
    uniques.run(job, write("a.csv", "u\n葱\n葱\n"), spark=spark, output=tmp_path / "out", bom=True, **options)
    assert text_of(tmp_path / "out") == "\ufeffu\n葱\n"
