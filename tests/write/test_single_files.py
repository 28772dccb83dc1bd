"""`-o` with a file's name."""

import csv
import json
import os
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import uniques
from uniques.engines import batches
from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine
from uniques.fs.hadoop import HadoopFiles
from uniques.write.sinks import workbook

TEXTS = sorted(
    ["007", "110101199003077777", "<r><t>x</t></r>", "=1+1", "_x0041_", "a\x01\tb\r\nc", "http://a.b", "北京"]
)


@pytest.fixture
def counted(spark, tmp_path):
    def counted(name, values=TEXTS, **options):
        frame = pa.table({"u": [1] * len(values), "城.市": pa.array(values, pa.string())})
        uniques.run("count", frame, spark=spark, id="u", by=["城.市"], output=tmp_path / name, **options)
        return tmp_path / name

    return counted


def test_text_files_have_the_names_of_their_columns(counted, tmp_path):
    with counted("new/a.CSV", bom=True).open(encoding="utf-8", newline="") as file:
        guarded = [["'=1+1" if text == "=1+1" else text, "1", "1"] for text in TEXTS]
        assert list(csv.reader(file)) == [["\ufeff城.市", "uniques", "records"], *guarded]
    assert os.listdir(tmp_path / "new") == ["a.CSV"]
    assert counted("a.tsv", ["a\tb"]).read_text("utf-8") == "城.市\tuniques\trecords\na\\tb\t1\t1\n"
    assert json.loads(counted("a.jsonl", ["7"]).read_bytes()) == {"城.市": "7", "uniques": 1, "records": 1}


def test_parquet_keeps_order_and_types(counted):
    assert pq.read_table(counted("a.parquet")).to_pylist() == [{"城.市": t, "uniques": 1, "records": 1} for t in TEXTS]


def test_in_a_workbook_text_is_text(counted):
    path = counted("a.xlsx")
    rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows == [["城.市", "uniques", "records"], *([text, 1, 1] for text in TEXTS)]
    sheet = openpyxl.load_workbook(path).active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_a_workbook_holds_only_the_numbers_that_it_would_not_round(spark, tmp_path):
    frame = pa.table({"k": [10**15 - 1, 10**15], "price": [Decimal("1.50"), None], "is": [True, False]})
    uniques.run("dedup", frame, spark=spark, key="k", output=tmp_path / "a.xlsx")
    found = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)
    assert found[1:] == [(10**15 - 1, 1.5, True), ("1000000000000000", None, False)]


def test_what_a_sheet_cannot_hold_fails_by_name(counted, monkeypatch, tmp_path):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    with pytest.raises(uniques.DataError, match=r"a\.xlsx: the result has 3 rows"):
        counted("a.xlsx", ["a", "b", "c"])
    with pytest.raises(uniques.DataError, match=r"in row 3, column '城\.市' has over 32,767"):
        counted("a.xlsx", ["a" * 32_767, "😀" * 16_384])
    assert not os.listdir(tmp_path)


def test_a_file_is_replaced_only_when_asked_and_never_by_nothing(counted, write):
    path = write("a.xlsx", "earlier")
    path.chmod(0o600)
    with pytest.raises(uniques.UsageError, match="--overwrite"):
        counted("a.xlsx")
    with pytest.raises(uniques.DataError, match="no records"):
        counted("a.xlsx", [], overwrite=True)
    assert path.read_text() == "earlier"
    assert counted("a.xlsx", overwrite=True).read_bytes().startswith(b"PK")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a.csv", {"overwrite": True}, "inside the input"),
        ("folder.csv", {"overwrite": True}, "is a folder"),
        ("b.csv", {"output_format": "jsonl"}, "one csv file"),
        ("b.xlsx", {"bom": True}, "--bom"),
        ("b.csv", {"replace_periods": True}, "is for a table"),
        ("b.csv", {"ledger": "b.csv"}, "overlap"),
    ],
)
def test_refusals_come_before_any_work(write, tmp_path, monkeypatch, output, options, cause):
    monkeypatch.chdir(tmp_path)
    write("folder.csv/part-00000", "")
    with pytest.raises(uniques.UsageError, match=cause):
        uniques.run("distinct", write("a.csv", "u\n1\n"), id="u", output=output, **options)


def test_dedup_writes_its_records_unchanged(spark, write, tmp_path):
    source = write("a.csv", 'k;v\n1;"=1"\n1;b\n')
    result = uniques.run("dedup", source, spark=spark, key="k", output=tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == 'k;v\n1;"=1"\n'
    assert result.ledger["skipped"]["duplicate"] == 1
    with pytest.raises(uniques.UsageError, match="these are csv, not jsonl"):
        uniques.run("dedup", source, spark=spark, key="k", output=tmp_path / "b.jsonl")
    assert uniques.run("dedup", source, output=f"{tmp_path}/c.csv/", explain=True).endswith(
        f"folder {tmp_path}/c.csv/."
    )


@pytest.mark.parametrize("fetched_bytes", [100_000, batches.FETCHED_BYTES])
def test_batches_keep_the_order_of_many_partitions(spark, monkeypatch, fetched_bytes):
    monkeypatch.setattr(batches, "FETCHED_BYTES", fetched_bytes)
    engine = open_engine(EngineOptions(), spark)
    try:
        engine.set("spark.sql.adaptive.enabled", "false")
        engine.set("spark.sql.shuffle.partitions", "3")
        found = engine.batches(spark.range(0, 50_000, 1, 4).orderBy("id", ascending=False))
        assert [n for batch in found for n in batch["c0"].to_pylist()] == list(range(50_000))[::-1]
    finally:
        engine.close()


@pytest.mark.jvm_only
@pytest.mark.parametrize("atomic_rename", [True, False])
def test_hadoop_puts_a_file_in_the_place_of_another(spark, write, tmp_path, atomic_rename):
    files, target = HadoopFiles(spark, "file:///"), write("out/北京 1%.csv", "old")
    files.atomic_rename = atomic_rename
    arguments = str(write("draft", "new")), str(target), str(write("staging/x", "").parent)
    with pytest.raises(FileExistsError):
        files.put(*arguments, replaces=False)
    files.put(*arguments, replaces=True)
    assert target.read_text() == "new"


@pytest.mark.parametrize("name", ["seen.csv", "seen.tsv"])
def test_a_file_with_escapes_is_read_back_exactly_or_refused(spark, write, tmp_path, name):
    people, seen = write("people.csv", "handle\n@ann\n'=1\nCORP\\tom\n+86 138\nbob\n"), tmp_path / name
    uniques.run("distinct", people, id="handle", output=seen, spark=spark)

    def sides(other):
        return [count for _, count in uniques.run("compare", people, other, id="handle", spark=spark).frame.collect()]

    with pytest.raises(uniques.DataError, match=r"\?format=result"):
        sides(seen)
    assert sides(f"{seen}?format=result") == [5, 0, 0]
    assert sides(people) == [5, 0, 0]
