"""The store on a real S3 server. This needs a JVM of its own, so `tests/cluster/test_store_apart.py` runs it."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier

import pytest
from pyarrow.fs import FileSelector

import uniques
from cluster.components.s3 import BUCKET, ignoring_conditions, s3
from store.make_fixture import LOGS
from store.model import DEFINITIONS, Model, csv, stored, strays
from store.test_commands import MORE, OTHERS, SHOP, everything_in, once
from store.test_crashes import before_each_step, state
from support import rows, text_of
from uniques.engines.engine import Engine
from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine, stop_own_sessions
from uniques.fs import hadoop
from uniques.fs.hadoop import HadoopFiles
from uniques.store.table.snapshot import Snapshot
from uniques.write.publish import ResultFolder

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
STEPS = [
    *((HadoopFiles, name) for name in ("write", "make_folder", "rename", "remove", "_write_if_absent")),
    (Engine, "write"),
]
# Buckets behind a service that ignores conditions, and behind a connector that sets none.
CARELESS, PLAIN = "careless", "plain"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with s3(tmp_path_factory.mktemp("s3")) as running:
        for name in (CARELESS, PLAIN):
            running.client().create_dir(name)
        yield running


@pytest.fixture(scope="session")
def spark(server):
    with ignoring_conditions(server) as proxy:
        settings = server.spark_settings() | {
            f"spark.hadoop.fs.s3a.bucket.{CARELESS}.endpoint": proxy,
            f"spark.hadoop.fs.s3a.bucket.{PLAIN}.create.conditional.enabled": "false",
        }
        conf = tuple(f"{key}={value}" for key, value in settings.items())
        engine = open_engine(EngineOptions(master="local[2]", memory="2g", conf=conf))
        engine.close()
        yield engine.spark
        stop_own_sessions()


class Bucket:
    """Copies folders to the server and back, without Hadoop."""

    def __init__(self, client, folder):
        self.client, self.folder, self.numbers = client, folder, count()

    def new_url(self):
        return f"s3a://{BUCKET}/{self.folder.name}/{next(self.numbers)} 店"

    def put(self, folder):
        url = self.new_url()
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            with self.client.open_output_stream(f"{url[6:]}/{path.relative_to(folder)}", compression=None) as target:
                target.write(path.read_bytes())
        return url

    def get(self, url):
        folder = self.folder / f"copy-{next(self.numbers)}"
        for found in self.client.get_file_info(FileSelector(url[6:], allow_not_found=True, recursive=True)):
            if found.is_file:
                path = folder / found.path.removeprefix(f"{url[6:]}/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self.client.open_input_file(found.path).read())
        return folder


@pytest.fixture
def bucket(server, tmp_path):
    return Bucket(server.client(), tmp_path)


def killed_at_each_step(bucket, url, command):
    """Runs it, and returns what a kill just before its commit leaves. A copy before each step stands for a kill."""
    copies = [bucket.get(url)]
    with before_each_step(url, lambda *_: copies.append(bucket.get(url)), STEPS):
        command(url)
    done, states = bucket.get(url), [state(copy) for copy in copies]
    commit = states.index(state(done))
    assert commit > 3 and strays(done) == []
    assert states == [states[0]] * commit + [state(done)] * (len(states) - commit)
    assert strays(copies[commit - 1])
    return copies[commit - 1]


@pytest.mark.parametrize("name", ["first load", "unload", "compact"])
def test_a_killed_command_changes_nothing_and_can_be_run_again(run, bucket, shop, write, name):
    log = write("a.csv", csv(MORE))
    command = {
        "first load": lambda store: run("load", store, log, **DEFINITIONS),
        "unload": lambda store: run("unload", store, "/logs/monday.csv"),
        "compact": lambda store: run("compact", store, before="2025-01-01"),
    }[name]
    url = bucket.new_url() if name == "first load" else bucket.put(shop)
    command(again := bucket.put(killed_at_each_step(bucket, url, command)))
    mended = bucket.get(again)
    assert (state(mended), strays(mended)) == (state(bucket.get(url)), [])


def test_forget_reaches_what_a_killed_load_left(run, bucket, shop, write):
    grown = write("logs/monday.csv", csv([*LOGS["monday.csv"], ("2025-01-07", "East", "never-committed")]))
    logs = bucket.put(grown.parent)
    killed = killed_at_each_step(bucket, bucket.put(shop), lambda store: run("load", store, logs))
    assert "never-committed" in everything_in(killed)
    url = bucket.put(killed)
    killed_at_each_step(bucket, url, lambda store: run("forget", store, id=["never-committed", "ann"]))
    left = everything_in(bucket.get(url))
    assert "never-committed" not in left and "'ann'" not in left
    assert run("query", url).rows == Model([visit for visit in SHOP.visits if visit[2] != "ann"]).query()


def test_two_loads_at_once_and_a_query_beside_compact(run, spark, bucket, write, monkeypatch):
    url, logs = bucket.new_url(), [write("a.csv", csv(MORE)), write("b.csv", csv(OTHERS))]
    put, together, outcomes = HadoopFiles._write_if_absent, Barrier(2, timeout=300), []

    def racing(self, path, data):
        """Both get to the write of their manifest before either makes it."""
        if not path.endswith("/00000001.json"):
            return put(self, path, data)
        together.wait()
        outcomes.append(won := put(self, path, data))
        return won

    def load(log):
        return rows(uniques.run("load", url, log, spark=spark.newSession(), **DEFINITIONS))

    monkeypatch.setattr(HadoopFiles, "_write_if_absent", racing)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(load, logs)) == [[("2025-01-07", 0, 2)], [("2025-01-08", 0, 2)]]
    assert sorted(outcomes) == [False, True]
    assert stored(bucket.get(url))[0] == Counter(MORE + OTHERS)

    once(monkeypatch, Snapshot, "computed", lambda: run("compact", url))
    assert run("query", url, by="city", totals=True).rows == Model(MORE + OTHERS).query(by="city", totals=True)
    status = uniques.Store(url, spark).status()
    assert (status["ids"], status["files"], status["last_change"].split()[1]) == (3, 2, "compact")


@pytest.mark.parametrize(("name", "why"), [(CARELESS, "ignores conditional"), (PLAIN, "makes no conditional")])
def test_without_conditional_writes_no_store_is_made(run, bucket, write, name, why):
    with pytest.raises(uniques.UsageError, match=why):
        run("load", f"s3a://{name}/store", write("a.csv", csv(MORE)), **DEFINITIONS)
    assert not bucket.get(f"s3a://{name}/store").exists()


def test_folders_are_pruned_and_a_dead_runs_staging_is_cleared(run, spark, bucket, write, monkeypatch):
    write("logs/shop=%E4%B8%8A%E6%B5%B7/a.csv", "user\nann\nbob\n")
    logs, results = bucket.put(write("logs/shop=test/cut.csv.gz", b"\x1f\x8b\x08").parents[1]), bucket.new_url()
    result = ResultFolder(HadoopFiles(spark, results), f"{results}/out", overwrite=False)
    with monkeypatch.context() as killed:
        killed.setattr(HadoopFiles, "remove", lambda *_: None)
        with result.staging() as staging:
            result.filesystem.write(f"{staging}/result/part-00000", b"ann\n")
    with result.staging():
        assert result.filesystem.stat(f"{staging}/result/part-00000"), "its run may still live"

    monkeypatch.setattr(hadoop, "_ABANDONED_SECONDS", -1)
    assert run("count", logs, id="user", by="shop", where="shop != 'test'", output=result.given).ledger["pruned"] == 1
    left = bucket.get(results)
    assert ([path.name for path in left.iterdir()], text_of(left / "out")) == (["out"], "上海\t2\t2\n")
