import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import uniques
from support import rows


class Done(NamedTuple):
    rows: list
    ledger: dict
    notes: str


@pytest.fixture(scope="session")
def run(request):
    """Runs a command. `STORE_ENGINE=sail pytest tests/store` runs these tests on Sail."""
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
