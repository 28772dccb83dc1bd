"""`unload` drops no record of a file that was not named, where one file starts with all the bytes of another."""

from collections import Counter

import pytest

from store.model import DEFINITIONS, csv, stored
from uniques import DataError

FIRST = [("2025-03-01", "East", "a"), ("2025-03-01", "East", "b")]
REST = [("2025-03-02", "East", "c"), ("2025-03-03", "East", "d")]


@pytest.mark.parametrize("loads", [["short", "long"], ["short long"], ["short rest", "long"]])
def test_the_longer_file_goes_only_with_the_shorter_one(run, write, tmp_path, loads):
    store, texts = tmp_path / "store", {"short": FIRST, "rest": REST, "long": FIRST + REST}
    paths = {name: write(f"{name}.csv", csv(visits)) for name, visits in texts.items()}
    for names in loads:
        run("load", store, *map(paths.get, names.split()), **DEFINITIONS)
    with pytest.raises(DataError, match=r"(?s)long\.csv has taken the place of .*load again.*short\.csv$"):
        run("unload", store, paths["long"])
    assert stored(store)[0] == Counter(FIRST + REST)
    run("unload", store, paths["long"], paths["short"])
    run("load", store, paths["short"])
    assert stored(store)[0] == Counter(FIRST + REST * ("rest" in loads[0]))


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_shorter_file_goes_alone(run, write, tmp_path, is_deleted):
    store, short, long = tmp_path / "store", write("short.csv", csv(FIRST)), write("long.csv", csv(FIRST + REST))
    for path in (short, long):
        run("load", store, path, **DEFINITIONS)
    if is_deleted:
        short.unlink()
    assert "its records stay" in run("unload", store, short).notes
    assert run("unload", store, short).notes == "unloaded before"
    assert stored(store)[0] == Counter(FIRST + REST)
    run("unload", store, long)
    assert not stored(store)[0]


def test_a_log_that_grew_and_was_rotated_is_one_file(run, write, tmp_path):
    store, later = tmp_path / "store", [("2025-03-04", "East", "e")]
    run("load", store, write("log.csv", csv(FIRST)), **DEFINITIONS)
    rotated = write("log.1.csv", csv(FIRST + REST))
    run("load", store, rotated, write("log.csv", csv(later)))
    run("unload", store, rotated)
    assert stored(store)[0] == Counter(later)
