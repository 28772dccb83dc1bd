"""The compose file, as Compose itself reads it. No container is started."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from cluster.components.downloads import conda_program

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
    assert mounts == [[("data", "/data")]] * 3


def test_what_the_image_copies_is_in_the_build_context(services):
    dockerfile = (ROOT / services["master"]["build"]["dockerfile"]).read_text()
    sources = [word for line in re.findall(r"^COPY (?:--\S+ )?(.*) \S+$", dockerfile, re.M) for word in line.split()]
    included = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert sources
    assert [name for name in sources if not (ROOT / name).exists() or name.split("/")[0] not in included] == []
