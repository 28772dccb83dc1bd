"""A Spark Connect server whose Python does not have uniques. Clients are processes, as PySpark has one mode each."""

import json
import subprocess
import sys

import pytest

from cluster.components.processes import LOOPBACK, free_ports
from cluster.components.spark import connect_server
from cluster.jobs import JOBS, assert_succeeded, command, outcomes

_CALLER = """
import json, sys, uniques
from pyspark.sql import SparkSession
from uniques.cli.main import main

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
assert [main(words) for words in json.loads(sys.argv[3])].count(0) == len(json.loads(sys.argv[3]))
print([row[0] for row in uniques.run("dedup", sys.argv[2], spark=spark).frame.collect()])
"""


@pytest.fixture(scope="module")
def server(machine, tmp_path_factory):
    with connect_server(tmp_path_factory.mktemp("connect"), machine) as url:
        yield url


def test_every_job_equals_the_laptop_in_a_callers_session(server, inputs, on_a_laptop, write, tmp_path):
    names = [name for name in JOBS if name != "uv-rdd"]
    jobs = json.dumps([command(name, inputs, tmp_path) for name in names])
    arguments = [sys.executable, "-c", _CALLER, server, write("a", "b\na\nb\n"), jobs]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=900)
    assert_succeeded(done)
    assert done.stdout == "['a', 'b']\n"
    assert outcomes(tmp_path, inputs, names) == {name: on_a_laptop[name] for name in names}


def test_the_remote_option(server, cli, write):
    done = cli("dedup", write("a", "b\na\nb\n").name, "--remote", server)
    assert (done.returncode, done.stdout) == (0, "a\nb\n"), done.stderr
    assert "duplicate 1" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cure"), [(["hdfs:///logs"], "Use spark-submit"), (["a", "--api", "rdd"], "--api dataframe")]
)
def test_what_connect_cannot_do_is_refused(server, cli, write, arguments, cure):
    write("a", "a\n")
    done = cli("dedup", *arguments, "--remote", server)
    assert done.returncode == 2
    assert cure in done.stderr


def test_an_absent_server_is_named_without_its_token(cli, write):
    address = f"sc://{LOOPBACK}:{free_ports(1)[0]}"
    done = cli("dedup", write("a", "a\n"), "--remote", f"{address}/;token=hush")
    assert done.returncode == 1
    assert f"{address}/: no server answers" in done.stderr
    assert "hush" not in done.stderr
