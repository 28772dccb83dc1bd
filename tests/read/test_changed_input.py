"""A run never mixes two versions of its input, and never loses rows when Spark has to read it again."""

import os

import pytest

import uniques
from support import rows
from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.read.files.splits import Split
from uniques.read.files.window import Window, version_of
from uniques.read.records import Records

CONTENT = b"0123456\n" * 20_000


def in_place(path):
    with path.open("r+b") as file:
        file.seek(50_001)
        file.write(b"x")


def with_its_time_set_back(path):
    before = path.stat()
    in_place(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def by_another_file(path):
    path.with_name("new").write_bytes(CONTENT)
    in_place(path.with_name("new"))
    path.with_name("new").replace(path)


def listed(path):
    entry = LocalFiles().stat(str(path))
    split = Split(0, 0, entry.path, entry.size, version=version_of(entry))
    # A file system's clock may tick only every few milliseconds.
    while path.with_name("clock").touch() or path.with_name("clock").stat().st_ctime_ns <= entry.changed_ns:
        pass
    return split


CHANGES = {
    "in place": in_place,
    "with its time set back": with_its_time_set_back,
    "longer": lambda path: path.write_bytes(b"x" + CONTENT),
    "shorter": lambda path: path.write_bytes(CONTENT[:-8]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_is_rewritten_while_a_task_reads_it_fails(write, change):
    path = write("a", CONTENT)
    with Window(listed(path)) as window:
        assert window.read(8) == CONTENT[:8]
        CHANGES[change](path)
        with pytest.raises(DataError, match="changed during the run"):
            window.read()


def test_a_file_that_is_replaced_before_a_task_opens_it_fails(write):
    path = write("a", CONTENT)
    split = listed(path)
    by_another_file(path)
    with Window(split) as window, pytest.raises(DataError, match="changed during the run"):
        window.read()


def test_a_log_that_grows_is_read_as_far_as_it_was_listed(write):
    path = write("a", CONTENT)
    with Window(listed(path)) as window, path.open("ab", buffering=0) as log:
        log.write(b"more\n")
        assert window.read() == CONTENT


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_text("c\nd\nc\n")])
def test_a_lost_block_of_a_changed_input_fails_the_run(spark, write, tmp_path, monkeypatch, change):
    path, by_range = write("a", "a\nb\na\n"), Records.by_range

    def after_losing_the_scan(records, columns):
        for cached in spark.sparkContext._jsc.getPersistentRDDs().values():
            cached.unpersist(True)
        change(path)
        return by_range(records, columns)

    monkeypatch.setattr(Records, "by_range", after_losing_the_scan)
    with pytest.raises(DataError, match="changed or gone"):
        uniques.run("dedup", path, spark=spark, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_freed_result_is_read_again_whole_or_fails(spark, write):
    path = write("a", "a\nb\na\n")
    kept, lost = (uniques.run("dedup", path, spark=spark) for _ in range(2))
    kept.frame.unpersist(True)
    lost.frame.unpersist(True)
    assert rows(kept) == [("a",), ("b",)]
    path.unlink()
    with pytest.raises(Exception, match="changed or gone"):
        lost.frame.count()
