"""The store on HDFS. The suite's local session is the client."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import uniques
from store.model import DEFINITIONS, Model, csv
from support import rows
from uniques.fs.hadoop import HadoopFiles
from uniques.store.table.folder import StoreFolder
from uniques.store.table.snapshot import Snapshot

MONDAY = [("2025-01-06", "East", "ann"), ("2025-01-06", "West", "ann"), ("2025-01-06", "East", "bob")]
TUESDAY = [("2025-01-07", "East", "ann"), ("2025-01-07", "West", "cat")]
WEDNESDAY = [("2025-01-08", "East", "cat"), ("2025-01-08", "East", "dan")]


@pytest.fixture
def files(spark, hdfs):
    return HadoopFiles(spark, hdfs.url)


@pytest.fixture
def run(spark):
    return lambda command, *paths, **options: rows(uniques.run(command, *paths, spark=spark, **options))


def test_every_command(run, files, hdfs_folder, write):
    store, logs = f"{hdfs_folder}/_店 [1]", f"{hdfs_folder}/logs"
    files.write(f"{logs}/log.csv", csv(MONDAY[:2]).encode())
    assert run("load", store, logs, **DEFINITIONS) == [("2025-01-06", 0, 1)]
    assert files._files.getFileStatus(files._java(store)).getPermission().toString() == "rwx------"

    files.write(f"{logs}/log.1.csv.gz", gzip.compress(csv(MONDAY).encode()))
    files.write(f"{logs}/log.csv", csv(TUESDAY).encode())
    local = write("wednesday.csv", csv(WEDNESDAY))
    assert run("load", store, logs, local) == [("2025-01-06", 1, 2), ("2025-01-07", 0, 2), ("2025-01-08", 0, 2)]
    assert run("load", store, logs, local) == []
    model = Model(MONDAY + TUESDAY + WEDNESDAY)
    assert run("retention", store, every="day") == model.retention("day")
    assert run("overlap", store, by="city") == model.overlap()

    run("compact", store, before="2025-01-07")
    run("unload", store, f"{logs}/log.csv")
    run("forget", store, id="dan")
    assert run("query", store, every="day", new=True) == [("2025-01-08", 1, 1, 1)]
    assert list({row[0]: row[2] for row in run("history", store)}.values()) == [
        "load", "load", "compact", "unload", "forget",
    ]  # fmt: skip
    folder = StoreFolder(files, store)
    assert folder.leftovers(folder.latest()) == []

    part = f"{store}/data/{folder.latest().table('visits')[0].name}"
    files.write(part, files.open(part).read()[::-1])
    with pytest.raises(uniques.DataError, match=r"visits.*damaged"):
        run("query", store)


def test_two_loads_at_once_and_a_query_beside_compact(run, spark, hdfs_folder, write, monkeypatch):
    store, logs = f"{hdfs_folder}/store", [write("a.csv", csv(MONDAY)), write("b.csv", csv(TUESDAY))]
    rename, together, tries = HadoopFiles.rename, Barrier(2, timeout=200), []

    def racing(self, source, target, **options):
        """Both get to the rename of their manifest before either makes it."""
        if target.endswith("/00000001.json"):
            tries.append(source)
            together.wait()
        rename(self, source, target, **options)

    def load(log):
        return rows(uniques.run("load", store, log, spark=spark.newSession(), **DEFINITIONS))

    monkeypatch.setattr(HadoopFiles, "rename", racing)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(load, logs)) == [[("2025-01-06", 0, 2)], [("2025-01-07", 0, 2)]]
    assert len(tries) == 2

    computed = Snapshot.computed

    def after_compact(snapshot, frame):
        monkeypatch.setattr(Snapshot, "computed", computed)
        run("compact", store)
        return computed(snapshot, frame)

    monkeypatch.setattr(Snapshot, "computed", after_compact)
    assert run("query", store, by="city", totals=True) == Model(MONDAY + TUESDAY).query(by="city", totals=True)
