"""docs/architecture.md is true to the code."""

import re
from pathlib import Path

import pytest

import uniques
from uniques.runner import JOBS

PACKAGE = Path(uniques.__file__).parent


@pytest.fixture
def page(examples):
    return (examples.parent / "docs" / "architecture.md").read_text("utf-8")


def test_the_paths_exist(page):
    paths = set(re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", page)) - {"app/uniques", "tests/formats/harness.py"}
    assert len(paths) > 40
    assert [path for path in paths if not (PACKAGE / path).exists()] == []


def test_the_example_job_runs(page, spark, write, monkeypatch):
    defined = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], defined)
    monkeypatch.setitem(JOBS, "busiest", defined["busiest"])
    result = uniques.run("busiest", write("a.csv", "u,n\na,1\nb,2\nb,3\n"), id="u", spark=spark)
    assert result.frame.collect() == [("b", 2), ("a", 1)]


def test_only_engines_and_dialects_name_sail():
    outside = [path for path in PACKAGE.rglob("*.py") if not {"engines", "dialects"} & {*path.parts}]
    assert [path.name for path in outside if re.search(r"\bsail\b", path.read_text("utf-8"), re.IGNORECASE)] == []
