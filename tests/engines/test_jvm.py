"""Starting a JVM of our own."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from uniques.engines.claims import claim
from uniques.engines.spark.jvm import default_settings, names_a_collector

SERIAL = "-XX:+UseSerialGC"


@pytest.fixture
def conf_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path / "conf"))


def test_spark_defaults_as_people_write_them(conf_dir, write):
    write("conf/spark-defaults.conf", "# spark.a no\nspark.b  1 2 \r\n\n spark.c=3\nspark.d\nspark.e : x,\\\n   y\n")
    assert default_settings() == {"spark.b": "1 2", "spark.c": "3", "spark.d": "", "spark.e": "x,y"}


@pytest.mark.parametrize("place", ["SPARK_SUBMIT_OPTS", "JAVA_TOOL_OPTIONS", "spark-env.sh", "java-opts"])
def test_a_collector_is_found_wherever_it_is_named(place, conf_dir, write, monkeypatch):
    assert not names_a_collector({"spark.driver.extraJavaOptions": "-XX:+UseGCOverheadLimit"})
    if place.isupper():
        monkeypatch.setenv(place, SERIAL)
    else:
        write(f"conf/{place}", SERIAL)
    assert names_a_collector({})


def test_the_users_collector_and_disk_are_used(cli, conf_dir, write, tmp_path):
    write("conf/spark-defaults.conf", f"spark.driver.extraJavaOptions {SERIAL}\nspark.local.dir {tmp_path}/disk\n")
    with claim(write("disk/uniques-process-dead/blockmgr/ids", "k").parents[1]):
        pass
    done = cli("dedup", write("a", "k\nk\n"), "--engine", "spark")
    assert (done.stdout, os.listdir(tmp_path / "disk")) == ("k\n", []), done.stderr


def test_a_signal_while_the_jvm_starts_ends_it(write, tmp_path):
    (tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "uniques", "dedup", write("a", "k\n"), "--engine", "spark"]
    with psutil.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")}, stderr=subprocess.PIPE) as run:
        while not (launcher := run.children()):
            assert run.poll() is None
            time.sleep(0.01)
        run.send_signal(signal.SIGTERM)
        assert (run.stderr.read(), run.wait()) == (b"", 128 + signal.SIGTERM)
    assert not launcher[0].is_running()
    assert os.listdir(tmp_path / "tmp") == []


def test_too_small_a_heap_is_named(cli, write):
    done = cli("dedup", write("a", "k\n"), "--engine", "spark", "--memory", "256m")
    assert (done.returncode, "less than 480m" in done.stderr) == (2, True)
