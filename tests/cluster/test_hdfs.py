"""The rules for input and safe output, on HDFS. The suite's local session is the client."""

import codecs
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import uniques
from support import rows, totals
from uniques.fs.hadoop import HadoopFiles
from uniques.fs.native_hdfs import SWITCH, NativeHdfs
from uniques.read.files import feed, remote, remote_splits, row_groups


@pytest.fixture
def files(spark, hdfs):
    return HadoopFiles(spark, hdfs.url)


@pytest.fixture(params=["jvm", "native"])
def small_blocks(request, spark, monkeypatch):
    """Files of a few bytes take several blocks, which come by each of the two ways."""
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 3)
    spark.conf.set(SWITCH, request.param == "native")
    yield request.param
    spark.conf.unset(SWITCH)


@pytest.fixture
def put(files, hdfs_folder, write):
    """Writes a file to HDFS, and its twin to the test's local folder."""

    def put(name, content):
        files.write(f"{hdfs_folder}/{name}", write(name, content).read_bytes())
        return f"{hdfs_folder}/{name}"

    return put


@pytest.fixture
def as_on_disk(spark, hdfs_folder, tmp_path):
    """Runs a job on HDFS and on the local twins, and returns the result that both must give."""

    def run(job, name, **options):
        there = uniques.run(job, f"{hdfs_folder}/{name}", spark=spark, **options)
        here = uniques.run(job, tmp_path / name, spark=spark, **{**options, "partitions": None})
        assert rows(there) == rows(here)
        assert json.loads(json.dumps(there.ledger).replace(hdfs_folder, str(tmp_path))) == here.ledger
        return there

    return run


def text_in(files, folder):
    parts = [entry.path for entry in files.children(folder) if entry.name.startswith("part-")]
    return b"".join(files.open(part).read() for part in parts).decode()


def fetched_by_the_jvm(spark, run):
    """How many bytes the session's JVM reads from HDFS meanwhile."""
    counts = spark._jvm.org.apache.hadoop.fs.FileSystem.getGlobalStorageStatistics().get("hdfs")
    before = counts.getLong("bytesRead")
    run()
    return counts.getLong("bytesRead") - before


def packed(content):
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", content)
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        entry = tarfile.TarInfo("a.txt")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return {
        "a.gz": gzip.compress(content),
        "a.tar.gz": tarred.getvalue(),
        "a.zip": zipped.getvalue(),
        "gzip-with-no-ending": gzip.compress(content),
        "plain-but-named.gz": content,
        "xz-but-named.bz2": lzma.compress(content),
    }


def test_no_cut_loses_or_repeats_a_line(put, as_on_disk, small_blocks):
    # Cuts every 5 bytes fall on, before and after line feeds, and several fall inside one line.
    lines = ["a", "bb", "", "c\rc", "d" * 23, "é葱\r", "eeee", "ffff", "a", "g" * 12]
    for number, ending in enumerate(["", "\n", "\r\n", "\n\n"]):
        put(f"in/{number}", codecs.BOM_UTF8 + ("\n".join(lines) + ending).encode())
    result = as_on_disk("dedup", "in", keep_order=True, partitions=56)
    assert (totals(result.ledger)["kept"], totals(result.ledger)["duplicate"]) == (8, 28)


def test_packed_files_are_known_by_content(put, as_on_disk, monkeypatch, small_blocks):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 5000)
    numbers = random.Random(5)
    content = codecs.BOM_UTF8 + "\n".join(str(numbers.random()) for _ in range(2000)).encode()
    for name, data in packed(content).items():
        put(f"in/{name}", data)
    result = as_on_disk("dedup", "in", partitions=12)
    assert totals(result.ledger) == {"kept": 2000, "duplicate": 10_000}


def test_large_files_that_cannot_be_cut_are_streamed_whole(put, as_on_disk, monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 1000)
    put("in/quoted.csv", "id,note\n" + "".join(f'u{n},"one\ntwo\nthree,x"\n' for n in range(300)))
    table = io.BytesIO()
    pq.write_table(pa.table({"id": [f"u{n}" for n in range(250, 900)]}), table)
    put("in/table.parquet", table.getvalue())
    assert rows(as_on_disk("count", "in", id="id", partitions=7)) == [(900, 950)]
    put("wide.txt", "".join(f"葱{n % 40}\r\n" for n in range(500)).encode("utf-16"))
    assert len(rows(as_on_disk("dedup", "wide.txt", encoding="utf-16", partitions=3))) == 40


def test_large_columnar_files_are_cut_by_row_group(spark, put, monkeypatch, hdfs_folder):
    monkeypatch.setattr(row_groups, "_MAX_SMALL_BYTES", 100)
    days = ["soon" if n == 1500 else f"2025-03-0{1 + n % 2}" for n in range(2000)]
    columns = {"user": [{"id": n % 700} for n in range(2000)], "t": days, "wide": [f"{n:0200}" for n in range(2000)]}
    parquet, other, nanoseconds, stripes = (io.BytesIO() for _ in range(4))
    pq.write_table(pa.table(columns), parquet, row_group_size=100, compression="none")
    pq.write_table(pa.table({**columns, "user": [{"id": str(n)} for n in range(2000)]}), other, row_group_size=900)
    pq.write_table(pa.table({**columns, "at": pa.array(range(2000), pa.timestamp("ns"))}), nanoseconds)
    orc.write_table(pa.table(columns), stripes, stripe_size=20_000)
    for name, data in {
        "a=1/x.parquet": parquet,
        "a=2/x.parquet": other,
        "a=3/0": nanoseconds,
        "a=4/0": stripes,
    }.items():
        put(f"in/{name}", data.getvalue())
    decoded, frame = [], row_groups.RowGroups.frame
    monkeypatch.setattr(row_groups.RowGroups, "frame", lambda own, *more: decoded.append(own) or frame(own, *more))

    options = {"id": "user.id", "by": "a", "time": "t", "every": "month", "partitions": 9}
    result = uniques.run("count", f"{hdfs_folder}/in", spark=spark, **options)

    assert [row[1:] for row in rows(result)] == [
        ("1", 700, 1999),
        ("2", 1999, 1999),
        ("3", 700, 1999),
        ("4", 700, 1999),
    ]
    assert [reject["line"] for reject in result.ledger.reject_samples] == [1501] * 4
    assert (result.ledger.read, result.ledger.rejected) == (8000, {"bad_time": 4})
    assert sorted(groups.splits[0].path.split("/")[-2] for groups in decoded) == ["a=1", "a=2", "a=4"]


def test_folders_are_columns_and_are_pruned_and_kept(spark, put, as_on_disk, files, hdfs_folder):
    put("in/dt=2025-03-01/city=A%2FB/a.csv", "u\na\nb\na\n")
    put("in/dt=2025-03-02/city=x/a.csv", b"\x1f\x8b damaged")
    result = as_on_disk("count", "in", id="u", by="city", where="dt < '2025-03-02'")
    assert (rows(result), result.ledger.pruned) == ([("A/B", 2, 3)], 1)
    uniques.run("dedup", f"{hdfs_folder}/in", key="u", where="city = 'A/B'", output=f"{hdfs_folder}/out", spark=spark)
    assert text_in(files, f"{hdfs_folder}/out/dt=2025-03-01/city=A%2FB") == "u\na\nb\n"


def test_a_result_fails_when_it_is_computed_again_from_a_rewritten_file(spark, put):
    result = uniques.run("dedup", put("a", "a\nb\n"), spark=spark)
    result.frame.unpersist(True)
    put("a", "c\nd\n")
    with pytest.raises(Exception, match="changed or gone"):
        result.frame.collect()


@pytest.mark.parametrize("content", ["a\n", "c\nd\n", "a\nb\nc\n", None], ids=["shorter", "other", "longer", "gone"])
def test_a_file_that_changes_after_the_listing_fails_the_run(spark, put, files, hdfs_folder, monkeypatch, content):
    # With so many neighbours, the last look is at their folder.
    path, *_ = [put(f"in/{number}", "a\nb\n") for number in range(1 if content == "a\n" else 9)]
    plan = feed.remote_tasks

    def change_and_plan(*arguments):
        put("in/0", content) if content else files.remove(path)
        return plan(*arguments)

    monkeypatch.setattr(feed, "remote_tasks", change_and_plan)
    with pytest.raises(uniques.DataError, match="in/0: it changed during the run"):
        uniques.run("dedup", f"{hdfs_folder}/in", spark=spark)


def test_a_file_that_is_still_open_is_refused(spark, files, hdfs_folder, small_blocks):
    """The name node lists the length of the first flush, and readers see more."""
    stream = files._files.create(files._java(f"{hdfs_folder}/log"))
    stream.write(b"a\nb\nc\n")
    stream.hflush()
    stream.write(b"d\n")
    stream.hflush()
    with pytest.raises(uniques.DataError, match=r"log: .*nothing is writing it"):
        uniques.run("dedup", f"{hdfs_folder}/log", spark=spark)
    stream.close()


def test_tasks_read_natively_where_they_can_and_else_ask_the_jvm(spark, put, monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 100_000)
    path = put("100% 北京 a%20b.txt", "".join(f"{n % 7:099}\n" for n in range(10_000)))

    def run():
        result = uniques.run("dedup", path, spark=spark)
        assert (rows(result), result.ledger.read) == ([(f"{n:099}",) for n in range(7)], 10_000)

    assert fetched_by_the_jvm(spark, run) < 200_000
    monkeypatch.setattr(HadoopFiles, "native", NativeHdfs("no-such-scheme://127.0.0.1", ()))
    assert fetched_by_the_jvm(spark, run) >= 1_000_000


def test_only_files_that_are_cut_are_looked_at(spark, put, hdfs_folder, monkeypatch):
    monkeypatch.setattr(row_groups, "_MAX_SMALL_BYTES", 100)
    for number in range(21):
        put(f"in/{number:02}", "".join(f"{number}-{n}\n" for n in range(100)))
    looked, opened = [], HadoopFiles.open
    monkeypatch.setattr(remote_splits, "task_count", lambda *_: 2)
    monkeypatch.setattr(HadoopFiles, "open", lambda own, path: looked.append(path) or opened(own, path))
    assert uniques.run("dedup", f"{hdfs_folder}/in", spark=spark).ledger.kept == 2100
    # The first and the last show that the others are not Parquet either.
    assert len(set(looked)) <= 3


def test_odd_names_empty_files_and_markers(put, as_on_disk, small_blocks):
    names = ["a[1]", "a1", "100% 北京+#?.log", "a%20b", "day=2/deep/x", "_tmp/{y}", "b*", "back\\slash", "_b", "c\td"]
    for name in names:
        put(f"in/{name}", f"{name}\n")
    for name, content in {"empty one": "", "_SUCCESS": "", ".hidden": "no\n", "x._COPYING_": "no\n"}.items():
        put(f"in/{name}", content)
    assert rows(as_on_disk("dedup", "in")) == [(name,) for name in sorted(names)]
    assert rows(as_on_disk("dedup", "in/a[1]")) == [("a[1]",)]
    assert rows(as_on_disk("dedup", "in/**/x")) == [("day=2/deep/x",)]


def test_local_and_remote_files_keep_input_order_and_are_read_once(spark, put, write, hdfs_folder):
    first, last = put("1.txt", "c\nb\n"), put("3.txt", "a\nz\n")
    by_another_name = f"{hdfs_folder.replace('127.0.0.1', 'localhost')}/x/../{{1,3}}.txt"
    result = uniques.run("dedup", first, write("2", "z\nc\n"), last, by_another_name, spark=spark, keep_order=True)
    assert rows(result) == [("c",), ("b",), ("z",), ("a",)]
    assert result.ledger.read == 6


@pytest.mark.parametrize(
    ("name", "content", "job", "message"),
    [
        ("cut.gz", gzip.compress(b"a\n" * 9999)[:-9], "dedup", "cut.gz: .*cut or damaged"),
        ("cut.xml", "<c>\n" + '<row UserId="1"/>\n' * 20 + f'<row T="{"x" * 400}"/>\n', "user-count", "cut.xml"),
        ("gbk", "葱\t1\t2014/1/1\tm\t北京\tx\n".encode("gbk") * 9, "product-kinds", "gbk:1: .*--encoding"),
    ],
    ids=["cut-gzip", "cut-xml", "gbk"],
)
def test_what_cannot_be_read_is_refused_by_name(spark, put, files, hdfs_folder, name, content, job, message):
    put(f"in/{name}", content)
    with pytest.raises(uniques.DataError, match=message):
        uniques.run(job, f"{hdfs_folder}/in", spark=spark, partitions=4, output=f"{hdfs_folder}/out")
    assert [entry.name for entry in files.children(hdfs_folder)] == ["in"]


def test_rejects_name_their_lines_across_cuts(spark, put, files, hdfs_folder):
    path = put("c.txt", "".join(f"{n},{'n/a' if n in (40, 170) else 7}\n" for n in range(1, 200)))
    uniques.run("filter-count", path, spark=spark, partitions=5, rejects=f"{hdfs_folder}/rejects")
    saved = map(json.loads, text_in(files, f"{hdfs_folder}/rejects").splitlines())
    assert [(reject["path"], reject["line"]) for reject in saved] == [(path, 40), (path, 170)]


def test_output_is_safe(spark, put, files, hdfs_folder):
    source, out = put("in/a", "k\nk\n"), f"{hdfs_folder}/out"
    uniques.run("dedup", source, spark=spark, output=out)
    assert [entry.name for entry in files.children(out)] == ["_SUCCESS", "_ledger.json", "part-00000"]
    put("other/precious", "x")
    for output, overwrite, message in [
        (out, False, "exists"),
        (f"{hdfs_folder}/other", True, "leaves it alone"),
        (hdfs_folder, True, "holds"),
        (f"{hdfs_folder.replace('127.0.0.1', 'localhost')}/in/new", True, "inside"),
    ]:
        with pytest.raises(uniques.UsageError, match=message):
            uniques.run("dedup", f"{hdfs_folder}/in", spark=spark, output=output, overwrite=overwrite)

    with pytest.raises(uniques.DataError):
        uniques.run("uv", source, spark=spark, output=out, overwrite=True)
    assert text_in(files, out) == "k\n"
    uniques.run("dedup", put("in/a", "new\n"), spark=spark, output=out, overwrite=True)
    assert text_in(files, out) == "new\n"
    assert [entry.name for entry in files.children(hdfs_folder)] == ["in", "other", "out"]


def test_rename_never_nests_or_replaces(put, files, hdfs_folder):
    one, other = put("one/a", "1"), put("other/b", "2")
    for source, target in [(f"{hdfs_folder}/one", f"{hdfs_folder}/other"), (one, other)]:
        with pytest.raises(FileExistsError):
            files.rename(source, target)
    assert [entry.path for entry in files.glob(f"{hdfs_folder}/*/*")] == [one, other]


def test_a_private_folder_and_an_abandoned_one(hdfs, files, hdfs_folder):
    files.make_folder(f"{hdfs_folder}/private", private=True)
    files.make_folder(f"{hdfs_folder}/public")
    assert hdfs.dfs("-stat", "%a", hdfs_folder, f"{hdfs_folder}/p*").split() == [b"755", b"700", b"755"]
    hdfs.dfs("-touch", "-m", "-t", "20200101:000000", f"{hdfs_folder}/public")
    assert [files.abandoned(f"{hdfs_folder}/{name}") for name in ("private", "public")] == [False, True]


def test_missing_paths_and_connectors_are_named(spark, hdfs_folder):
    with pytest.raises(uniques.DataError, match="nothing: no such file"):
        uniques.run("dedup", f"{hdfs_folder}/nothing", spark=spark)
    with pytest.raises(uniques.UsageError, match=r"--packages org\.apache\.hadoop:hadoop-aws"):
        uniques.run("dedup", "s3a://bucket/logs", spark=spark)
