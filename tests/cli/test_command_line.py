"""Help, errors, the terminal, and the session that the command starts."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from uniques.cli.terminal import lines_of, table
from uniques.runner import JOBS

COMMAND = [sys.executable, "-m", "uniques"]
NO_JAVA = {"JAVA_HOME": "/nowhere"}
ON_SPARK = ("--engine", "spark")


def test_help_has_an_example_for_each_job_and_loads_neither_spark_nor_arrow(cli):
    for arguments, jobs in ((["--help"], JOBS), (["count", "--help"], ["count"])):
        done = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert done.returncode == 0
        assert all(JOBS[job].example in done.stdout for job in jobs)
        assert "uniques.options" in done.stderr
        assert not any(library in done.stderr for library in ("pyspark", "pyarrow", "numpy"))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("", 2, "name a job"),
        ("cuont a.csv", 2, "Did you mean count?"),
        ("uv", 2, "takes INPUT..."),
        ("count a.csv", 2, "needs --id"),
        ("count a.csv --id u --bye g", 2, "Did you mean --by? See: uniques count --help"),
        ("count a.csv --id u --format xls", 2, "delimited, workbook, jsonl"),
        ("count a.csv --id u --id g", 2, "--id u,g"),
        ("count a.csv --id user", 2, "columns are: u, g"),
        ("count a.csv --id u --every day", 2, "needs --time"),
        ("uv a.csv --by town", 2, "provinceId, cityId"),
        ("uv a.csv --api rdd --engine sail", 2, "no RDDs"),
        ("uv a.csv", 1, "36 or more"),
        ("dedup missing", 1, "missing: no such file"),
        ("dedup /dev/null", 1, "a device, socket or pipe"),
        ("dedup a.csv --engine spark", 1, "Spark needs Java, and there is none in JAVA_HOME"),
    ],
)
def test_an_error_is_short_and_needs_no_jvm(cli, write, arguments, code, message):
    write("a.csv", "u,g\n1,2\n")
    done = cli(*arguments.split(), env=NO_JAVA)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
    assert len(done.stderr.splitlines()) <= 2


def test_debug_shows_the_traceback(cli):
    assert "Traceback" in cli("dedup", "missing", "--debug").stderr


def test_an_old_java_is_named(cli, write, tmp_path):
    write("jdk/bin/java", "#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\nexit 1\n").chmod(0o755)
    done = cli("dedup", write("a", "k\n"), *ON_SPARK, env={"JAVA_HOME": str(tmp_path / "jdk")})
    assert done.returncode == 1
    assert "is Java 8, which is too old" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_table_aligns_chinese_and_disarms_control_characters():
    lines = lines_of(["北京\t169\n\x1b[2J\t".encode(), b"7\n"])
    assert list(table([("省", "string"), ("n", "bigint")], lines)) == [
        "省         n",
        "───────  ───",
        "北京     169",
        "\\x1b[2J    7",
    ]


def test_a_terminal_gets_a_table_and_progress(examples):
    ours, theirs = pty.openpty()
    # Sail would be done before there is any progress to show.
    command = [*COMMAND, "product-kinds", examples / "products.txt", *ON_SPARK]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    progress, _, rest = shown.decode().rpartition("\x1b[K")
    assert " s  working" in progress
    assert rest.splitlines()[:3] == ["province  uniques", "────────  ───────", "北京            3"]


def test_a_closed_pipe_is_a_quiet_stop(write):
    source = write("a", "".join(f"{n}\n" for n in range(50_000)))
    with subprocess.Popen([*COMMAND, "dedup", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"0\n"
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 128 + signal.SIGPIPE)


def test_the_session_listens_on_loopback_and_ctrl_c_leaves_nothing_behind(write, tmp_path):
    source = write("a", "".join(f"{n}\n" for n in range(400_000)))
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    command = [*COMMAND, "dedup", source, "-o", tmp_path / "out", *ON_SPARK]
    with psutil.Popen(command, stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": str(scratch)}) as run:
        # Tasks are running once the JVM has Python workers below it.
        while not any("python" in child.name() for child in _children(run)):
            assert run.poll() is None
            time.sleep(0.05)
        jvm, everyone = run.children()[0], _children(run)
        listening = [c.laddr.ip for p in (run, jvm) for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
        assert listening
        assert set(listening) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        assert {"spark.authenticate=true", "spark.ui.enabled=false"} <= set(jvm.cmdline())

        run.send_signal(signal.SIGINT)
        assert (run.stderr.read(), run.wait()) == (b"", 128 + signal.SIGINT)
    assert not jvm.is_running()
    assert not [p for p in psutil.wait_procs(everyone, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]
    assert sorted(os.listdir(tmp_path)) == ["a", "tmp"]
    assert not os.listdir(scratch)


def _children(process):
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children(recursive=True) if child.name() and child.ppid() != process.pid]
    return []


@pytest.mark.parametrize(
    ("arguments", "code", "printed"),
    [
        (["check", "a.csv", "--key", "u"], 3, "1\t2\n"),
        (["dedup", "a.csv", "--require", "duplicate = 0"], 3, ""),
        (["dedup", "a.csv", "--require", "duplicate = 1 AND rows = 3"], 0, "1,2\n3,4\nu,g\n"),
    ],
)
def test_a_failed_check_exits_3(cli, write, arguments, code, printed):
    write("a.csv", "u,g\n1,2\n1,2\n3,4\n")
    done = cli(*arguments, env=NO_JAVA)
    assert (done.returncode, done.stdout) == (code, printed)
