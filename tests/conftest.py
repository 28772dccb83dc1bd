import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine, stop_own_sessions

ROOT = Path(__file__).parents[1]
# PySpark uses one engine in a process, so `test_on_sail.py` runs the jobs' tests again with this set.
ON_SAIL = os.environ.get("TEST_ENGINE") == "sail"

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
os.environ.pop("UNIQUES_ENGINE", None)
# On inputs this small, the JVM's optimising compiler costs more than it saves.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=400m")


def pytest_collection_modifyitems(config, items):
    if ON_SAIL:
        is_classic = [item for item in items if item.get_closest_marker("jvm_only") or "rdd" in _parameters(item)]
        config.hook.pytest_deselected(items=is_classic)
        items[:] = [item for item in items if item not in is_classic]


def _parameters(item):
    return re.findall(r"'(\w+)'", repr(item.callspec.params)) if hasattr(item, "callspec") else []


@pytest.fixture(scope="session")
def spark():
    """The suite's one session. On the JVM a task may fail once, as on a cluster."""
    engine = open_engine(EngineOptions(engine="sail") if ON_SAIL else EngineOptions(master="local[2,2]", memory="2g"))
    engine.close()
    yield engine.spark
    stop_own_sessions()


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real files are not in ../shared/data")
    return folder


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """Runs `uniques` as a process, in the test's folder. Each call starts its own engine."""

    def cli(*arguments, env=None):
        command = [sys.executable, "-m", "uniques", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)

    return cli
