"""Which engine a shell command takes, and that nobody else can reach Sail."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

NO_JAVA = {"JAVA_HOME": "/nowhere"}
NOBODY = 54321
# As root, the product's modules are loaded first, since the user that we then become may not read them.
AS_A_USER = f"""
import ctypes, os, sys
from uniques.engines.sail import seal
if os.geteuid() == 0:
    os.setgroups([]); os.setresgid(*[{NOBODY}] * 3); os.setresuid(*[{NOBODY}] * 3)
    ctypes.CDLL(None).prctl(4, 1)  # PR_SET_DUMPABLE, as after a login
"""


def python(script, *arguments, **options):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, **options)


@pytest.fixture(scope="module", autouse=True)
def _needs_namespaces():
    if python("from uniques.engines.sail import seal; print(seal.prepare())").stdout != "True\n":
        pytest.skip("this system gives no network namespaces")


def test_a_plain_command_takes_sail_and_needs_no_java(cli, write, tmp_path):
    write("a.csv", "mail,price\nA@x,3\na@x,4\nb@x,1\n")
    options = ["--column", "m=lower(mail)", "--column", "p=price * 2", "--where", "p > 2 AND m LIKE '%@x'"]
    done = cli("count", "a.csv", "--id", "m", *options, "--ledger", "l.json", env=NO_JAVA)
    assert done.stdout == "1\t2\n"
    assert json.loads((tmp_path / "l.json").read_text())["engine"] == "sail"


@pytest.mark.parametrize(
    ("options", "env"),
    [
        (["--master", "local[1]"], {}),
        (["--conf", "spark.sql.shuffle.partitions=1"], {}),
        (["--api", "rdd"], {}),
        (["--approx"], {}),
        (["-o", "hdfs://127.0.0.1:9/out"], {}),
        (["table:logs"], {}),
        ([], {"HADOOP_CONF_DIR": "conf"}),
        ([], {"UNIQUES_ENGINE": "spark"}),
        (["--where", "soundex(guid) = 'G000'"], {}),
        (["--column", "n=length(guid)", "--column", "m=n + 1", "--metric", "some=ip WHERE exp(m) > 1"], {}),
    ],
)
def test_anything_else_takes_spark_before_any_work(cli, examples, options, env):
    done = cli("uv", examples / "track.log", *options, env=NO_JAVA | env)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Spark needs Java" in done.stderr


def test_large_input_stays_on_sail_only_for_a_job_that_spills(cli, write):
    write("a", ("k" * 59 + "\n") * 1_000_000)
    assert cli("dedup", "a", "--memory", "200m", env=NO_JAVA).stdout == "k" * 59 + "\n"
    for options in (["--keep-order"], ["--against", write("b", "k\n")]):
        assert "Spark needs Java" in cli("dedup", "a", "--memory", "200m", *options, env=NO_JAVA).stderr


def test_sail_gets_no_temporary_folder_that_it_would_misread(cli, examples, tmp_path):
    (odd := tmp_path / "临时[1]").mkdir()
    for engine, cause in (("auto", "Spark needs Java"), ("sail", "Set TMPDIR")):
        assert cause in cli("uv", examples / "track.log", "--engine", engine, env=NO_JAVA | {"TMPDIR": str(odd)}).stderr


def test_without_a_private_network_it_says_why():
    script = """
import threading
from uniques.engines.choice import choose_for_command
from uniques.engines.options import EngineOptions
threading.Thread(target=threading.Event().wait, daemon=True).start()
for engine in (None, "sail"):
    choice = choose_for_command(EngineOptions(engine=engine), False)
    print(choice.start(), *choice.notes)
"""
    automatic, explicit = python(script, check=True).stdout.splitlines()
    assert automatic.startswith("spark ran on Spark: this system gives Sail no private network")
    assert explicit.startswith("sail this system gives Sail no private network")


@pytest.mark.parametrize("options", [[], ["--engine", "sail"]])
def test_another_process_cannot_connect_to_sail(write, options):
    # The command waits with its engine running until its rows are read.
    source = write("a", "".join(f"{n}\n" for n in range(50_000)))
    command = [sys.executable, "-m", "uniques", "dedup", source, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout.readline() == b"0\n"
        (port,) = _listening_ports(run.pid)
        if port not in {found.laddr.port for found in psutil.net_connections() if found.status == psutil.CONN_LISTEN}:
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", port), timeout=5)
        assert os.readlink(f"/proc/{run.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        assert len(run.stdout.readlines()) == 49_999


def _listening_ports(pid):
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}


def test_an_ordinary_user_is_sealed_too_and_gains_no_rights():
    script = """
import socket, tempfile, threading
if not seal.prepare():
    sys.exit(77)
outside = socket.create_server(("127.0.0.1", 0))
threading.Thread(target=threading.Event().wait, daemon=True).start()
socket.create_connection(outside.getsockname()).close()
seal.seal()
print(socket.socket().connect_ex(outside.getsockname()) != 0)
inside = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(inside.getsockname()) == 0)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    os.chmod(folder, 0o500)
    try:
        os.mkdir(f"{folder}/new")
    except PermissionError:
        print(True)
"""
    done = python("import encodings.idna, socket, tempfile, threading\n" + AS_A_USER + script)
    if done.returncode == 77:
        pytest.skip("this system gives ordinary users no namespaces")
    assert done.stdout.split() == ["True"] * 3, done.stderr
