"""The compose file, as Compose itself reads it, and its commands on loopback. No container is started."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from cluster.components.downloads import SPARK_HOME, conda_program
from cluster.components.hadoop import QUICK_JVM
from cluster.components.processes import LOOPBACK, free_ports, listens, serving
from cluster.components.spark import environment
from support import text_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services():
    command = [conda_program("docker-compose", "docker-compose"), "config", "--format", "json"]
    return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]


def test_ports_are_published_on_loopback_only(services):
    ports = [(port["host_ip"], port["published"]) for service in services.values() for port in service.get("ports", ())]
    assert sorted(ports) == [("127.0.0.1", "8080"), ("127.0.0.1", "8888")]


def test_nothing_runs_as_root_and_jupyter_keeps_its_token(services):
    assert {service["user"] for service in services.values()} == {"spark"}
    assert not re.search("token|password|allow.root", json.dumps(services["jupyter"]), re.IGNORECASE)


def test_workers_scale_and_share_the_data(services):
    assert not {"ports", "container_name", "hostname"} & set(services["worker"])
    mounts = [[(volume["source"], volume["target"]) for volume in each["volumes"]] for each in services.values()]
    assert mounts == [[("data", "/data"), ("secret", "/opt/uniques/secret")]] * 3


def test_what_the_image_copies_is_in_the_build_context(services):
    dockerfile = (ROOT / services["master"]["build"]["dockerfile"]).read_text()
    sources = [word for line in re.findall(r"^COPY (?:--\S+ )?(.*) \S+$", dockerfile, re.M) for word in line.split()]
    included = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert sources
    assert [name for name in sources if not (ROOT / name).exists() or name.split("/")[0] not in included] == []


@pytest.fixture
def container(tmp_path):
    """Gives the environment of a new container: its own settings, and the volume with the secret."""

    def container(name, volume="secret"):
        for folder in (name, volume):
            (tmp_path / folder).mkdir(exist_ok=True)
        return {
            **environment(sys.executable),
            "PATH": os.pathsep.join([str(ROOT / "docker"), str(SPARK_HOME / "bin"), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT / "app"),
            "SECRET_DIR": str(tmp_path / volume),
            "SPARK_CONF_DIR": str(tmp_path / name),
            "SPARK_LOCAL_DIRS": str(tmp_path / name),
            "SPARK_SUBMIT_OPTS": " ".join(QUICK_JVM),
        }

    return container


def test_services_that_start_together_agree_on_a_private_secret_that_lasts(services, container, tmp_path):
    assert {service["command"][0] for service in services.values()} == {"with-secret"}
    starts = [subprocess.Popen(["with-secret", "true"], env=container(f"c{number}")) for number in range(8)]
    assert [start.wait() for start in starts] == [0] * 8
    subprocess.run(["with-secret", "true"], env=container("c0"), check=True)

    (secret,), settings = (tmp_path / "secret").iterdir(), list(tmp_path.glob("c*/spark-defaults.conf"))
    assert re.fullmatch("[0-9a-f]{64}", secret.read_text())
    assert [path.read_text().split()[-1] for path in settings] == [secret.read_text()] * 8
    assert {path.stat().st_mode & 0o777 for path in (secret, *settings)} == {0o600}


def test_only_a_job_with_the_secret_runs(services, container, examples, tmp_path):
    port, page = free_ports(2)
    url = f"spark://{LOOPBACK}:{port}"
    here = {"master": LOOPBACK, "7077": port, "8080": page, "spark://master:7077": url}
    here["/opt/spark/work-dir"] = tmp_path / "work"

    def service(name, *more):
        main, arguments = services[name]["command"][:3], services[name]["command"][3:]
        command = [*main, *more, *(here.get(word, word) for word in arguments)]
        return serving(command, tmp_path / f"{name}.log", {**container(name), **services[name].get("environment", {})})

    job = [sys.executable, "-m", "uniques", "uv", examples / "track.log", "--master", url, "--engine", "spark"]
    with ExitStack() as stack:
        master = stack.enter_context(service("master"))
        master.wait_until(lambda: listens(port))
        worker = stack.enter_context(service("worker", "--host", LOOPBACK, "--webui-port", 0))
        master.wait_until(lambda: "Registering worker" in master.said())

        strangers = (job, container("no-secret")), (["with-secret", *job], container("wrong-secret", "other"))
        signs = "Expected SaslMessage", "digest response format violation"
        for (command, env), sign in zip(strangers, signs, strict=True):
            with serving(command, tmp_path / "stranger.log", env):
                master.wait_until(lambda sign=sign: sign in master.said(), 90)
        assert "Registering app" not in master.said()

        secret = (tmp_path / "secret/spark").read_text()
        with serving(["with-secret", *job, "-o", tmp_path / "out"], tmp_path / "job.log", container("jupyter")) as run:
            worker.wait_until(lambda: "CoarseGrainedExecutorBackend" in _command_lines(worker))
            assert secret not in _command_lines(master, worker, run)
            with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{page}/environment/") as answer:
                assert secret not in answer.read().decode()
            assert run.process.wait(240) == 0, run.said()
        assert text_of(tmp_path / "out").startswith("1\t3\n2\t2\n")
        assert secret not in master.said() + worker.said()


def _command_lines(*servers):
    words = []
    for parent in (psutil.Process(server.process.pid) for server in servers):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                words += process.cmdline()
    return " ".join(words)
