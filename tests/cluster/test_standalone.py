"""spark-submit on a master and two workers, whose Python does not have uniques."""

import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from cluster.components import pythons
from cluster.components.processes import serving
from cluster.components.spark import environment, standalone, submit, submit_command
from cluster.jobs import MANY_JOBS, SUBMIT, as_arguments, assert_succeeded, every_job, outcome, outcomes
from support import text_of, totals, track

_UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
_EAGER_SPECULATION = {
    "spark.speculation": "true",
    "spark.speculation.interval": "50ms",
    "spark.speculation.multiplier": "0",
    "spark.speculation.quantile": "0.1",
    "spark.speculation.minTaskRuntime": "1ms",
    "spark.speculation.efficiency.enabled": "false",
}


@pytest.fixture(scope="module")
def cluster(machine, tmp_path_factory):
    with standalone(tmp_path_factory.mktemp("standalone"), machine) as running:
        yield running


@pytest.fixture
def big_log(write):
    """A log, its `uv` worked out with sets, and its ledger's figures."""
    visits = [(f"g{n * n % 30_011}", str(n % 13)) for n in range(120_000)]
    lines = [track(guid, city) for guid, city in visits] + [track("", "1"), track("x", "1", fields=30)] * 50
    cities = sorted({city for _, city in visits})
    text = "".join(f"{city}\t{len({guid for guid, at in visits if at == city})}\n" for city in cities)
    return write("track.log", "".join(lines)), text, {"kept": 120_000, "missing_id": 50, "field_count": 50}


def test_every_job_equals_the_laptop(cluster, machine, bundle, inputs, on_a_laptop, tmp_path):
    assert subprocess.run([machine["PYSPARK_PYTHON"], "-Ic", "import uniques"], capture_output=True).returncode
    jobs = every_job(inputs, tmp_path)
    assert_succeeded(submit(cluster.url, "--py-files", bundle, MANY_JOBS, *jobs, env=machine, cwd=tmp_path))
    assert outcomes(tmp_path, inputs) == on_a_laptop


def test_the_master_option_ships_the_code(cluster, machine, cli, write):
    settings = ["--conf", "spark.driver.host=127.0.0.1", "--master", cluster.url]
    done = cli("dedup", write("a", "b\na\nb\n"), *settings, env={"PYSPARK_PYTHON": machine["PYSPARK_PYTHON"]})
    assert (done.returncode, done.stdout) == (0, "a\nb\n"), done.stderr


def test_archives_ship_the_libraries_that_executors_lack(cluster, bundle, write, tmp_path):
    env = {**environment(pythons.python_with(tmp_path / "bare")), "PYSPARK_DRIVER_PYTHON": sys.executable}
    job = ["--py-files", bundle, SUBMIT, "user-count", write("c.xml", '<c><row UserId="1"/><row UserId="2"/></c>')]
    done = submit(cluster.url, *job, env=env, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "ship a Python that has them with --archives" in done.stderr

    with tarfile.open(tmp_path / "libs.tar", "w") as archive:
        for path in pythons.installed_paths(*pythons.NATIVE):
            archive.add(path, path.name)
    settings = {"spark.executorEnv.PYTHONPATH": "libs"}
    done = submit(cluster.url, "--archives", "libs.tar#libs", *job, env=env, cwd=tmp_path, settings=settings)
    assert_succeeded(done)
    assert done.stdout == "Total:\t2\n"


def test_speculation_changes_nothing(cluster, machine, bundle, big_log, tmp_path):
    log, text, figures = big_log
    events = tmp_path / "events"
    events.mkdir()
    logged = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": events, "spark.eventLog.compress": "false"}
    jobs = as_arguments([[job, log, "--partitions", 3, "-o", tmp_path / job] for job in ("uv", "dedup")])
    settings = {**_EAGER_SPECULATION, **logged}
    assert_succeeded(
        submit(cluster.url, "--py-files", bundle, MANY_JOBS, *jobs, env=machine, cwd=tmp_path, settings=settings)
    )
    assert any(b'"Speculative":true' in path.read_bytes() for path in events.rglob("*") if path.is_file())
    found, ledger = outcome(tmp_path / "uv", tmp_path)
    assert (found, totals(ledger)) == (text, figures)
    lines = log.read_text().splitlines(keepends=True)
    found, ledger = outcome(tmp_path / "dedup", tmp_path)
    assert found == "".join(sorted(set(lines)))
    assert totals(ledger) == {"kept": len(set(lines)), "duplicate": len(lines) - len(set(lines))}


def test_a_killed_worker_changes_nothing(machine, bundle, big_log, tmp_path):
    log, text, figures = big_log
    with standalone(tmp_path / "cluster", machine) as cluster:
        job = ["--py-files", bundle, SUBMIT, "uv", log, "--partitions", 16, "-o", tmp_path / "out"]
        with serving(submit_command(cluster.url, *job), tmp_path / "driver.log", machine) as driver:
            victim = cluster.workers[0]
            # By now it holds parsed rows and accounts that the rest of the run needs.
            driver.wait_until(
                lambda: sum(path.read_text().count("Finished task") for path in victim.log.parent.rglob("stderr")) > 2
            )
            victim.kill()
            assert driver.process.wait(600) == 0, driver.said()[-4000:]
    assert "Lost executor" in driver.said()
    found, ledger = outcome(tmp_path / "out", tmp_path)
    assert (found, totals(ledger)) == (text, figures)


def test_a_folder_that_one_worker_does_not_share_is_refused(machine, bundle, write, tmp_path):
    if sys.platform != "linux" or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("hiding a folder from a worker needs user namespaces")
    content = "".join(f"{n}\n" for n in range(1000))
    shared, private = write("shared.txt", content), write("private/in.txt", content).parent
    (private / "staging").mkdir()
    twin = write("private/twin.txt", content)
    # The second worker gets a disk of its own there, with a folder and a longer file of the same names on it.
    place = shlex.quote(str(private))
    own_disk = f"mount -t tmpfs none {place} && mkdir {place}/staging && seq 5000 9000 > {place}/twin.txt"
    jobs = as_arguments(
        [
            ["dedup", private / "in.txt", "--partitions", 8, "-o", tmp_path / "out"],
            ["dedup", twin, "--partitions", 8, "-o", tmp_path / "out"],
            ["dedup", shared, "--partitions", 8, "-o", private / "out"],
            ["dedup", shared, "--partitions", 8, "-o", tmp_path / "fine"],
        ]
    )
    with standalone(
        tmp_path / "cluster", machine, [*_UNSHARE, "sh", "-c", f'{own_disk} && exec "$@"', "sh"]
    ) as cluster:
        done = submit(cluster.url, "--py-files", bundle, MANY_JOBS, *jobs, env=machine, cwd=tmp_path)
        script, target = Path(__file__).with_name("unshared_write.py"), private / "staging/result"
        past_the_probe = submit(cluster.url, "--py-files", bundle, script, target, env=machine, cwd=tmp_path)
    assert done.returncode == 3
    assert "in.txt: a task cannot see it" in done.stderr
    assert "twin.txt: a task sees other content" in done.stderr
    assert f"{private}: some executors do not share this local folder" in done.stderr
    assert "some executors do not share" in past_the_probe.stdout
    assert sorted(os.listdir(private)) == ["in.txt", "staging", "twin.txt"]
    assert not (tmp_path / "out").exists()
    assert sorted(text_of(tmp_path / "fine").split()) == sorted(content.split())
