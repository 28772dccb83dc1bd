import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import uniques
from support import rows


def pytest_configure(config):
    config.addinivalue_line("markers", "jvm: a test of the store that the whole suite runs on the JVM, beside Sail")


def pytest_collection_modifyitems(config, items):
    """`test_on_sail.py` runs all these tests, several times as fast. Beside it the JVM runs only those marked `jvm`.

    `STORE_ENGINE=spark` or `sail` runs them all on that engine.
    """
    ours = [item for item in items if item.path.parent == Path(__file__).parent]
    launchers = [item for item in ours if item.path.name == "test_on_sail.py"]
    left_to_sail = [item for item in ours if "run" in item.fixturenames and not item.get_closest_marker("jvm")]
    if left_out := launchers and (launchers if os.environ.get("STORE_ENGINE") else left_to_sail):
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


class Done(NamedTuple):
    rows: list
    ledger: dict
    notes: str


@pytest.fixture(scope="session")
def run(request):
    """Runs a command."""
    on_sail = os.environ.get("STORE_ENGINE") == "sail"

    def run(command, *paths, **options):
        engine = {"engine": "sail"} if on_sail else {"spark": request.getfixturevalue("spark")}
        result = uniques.run(command, *paths, **engine, **options)
        done = Done(rows(result), result.ledger, "\n".join(result.notes))
        result.frame.unpersist()
        return done

    def session():
        """The one that the commands run in."""
        if not on_sail:
            return request.getfixturevalue("spark")
        return uniques.run("history", Path(__file__).parent / "format-1", engine="sail").frame.sparkSession

    run.session = session
    return run


@pytest.fixture
def shop(tmp_path):
    """A copy of the store that `make_fixture.py` wrote in format 1."""
    return Path(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "shop"))


@pytest.fixture
def small_limits(monkeypatch):
    """A few hundred records are then handled as many millions are. Tests without this run the other side of each."""
    limits = {
        "compact.PART_ROWS": 100,
        "table.draft.PART_ROWS": 100,
        "table.keys._IDS_PER_LANE": 50,
        "table.keys._FEW_RECORDS": 50,
        "table.snapshot._FILES_A_SCAN": 4,
        "table.snapshot._FEW_ROWS": 5,
        "table.snapshot._MANY_ROWS": 100,
        "questions.selection._BROADCAST_WORDS": 1,
        "ingest.contents._FEW_FILES": 0,
    }
    for name, value in limits.items():
        monkeypatch.setattr(f"uniques.store.{name}", value)
