"""Each writing command is killed, and meets a full disk, at every step that changes the store's folder.

A kill leaves what is on disk at that instant, so a copy taken before each step stands for a kill there. Every copy
must be as before or as after. `STORE_CRASHES=all` runs the command again on each copy, not just on two, and fills the
disk at each step, not just at one.
"""

import errno
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from store.make_fixture import LOGS
from store.model import DEFINITIONS, csv, manifest_of, stored, strays
from uniques import UniquesError
from uniques.engines.engine import Engine
from uniques.engines.sail.engine import SailEngine
from uniques.fs.local import LocalFiles

EVERY_STEP = os.environ.get("STORE_CRASHES") == "all"
STEPS = [
    *((LocalFiles, name) for name in ("write", "make_folder", "rename", "remove")),
    *((engine, "write") for engine in (Engine, SailEngine)),
    # The middle of a rename.
    (os, "unlink"),
]


@contextmanager
def before_each_step(store, act, steps=STEPS):
    def watched(name, function):
        def step(*arguments, **options):
            if any(isinstance(argument, str) and str(store) in argument for argument in arguments):
                act(name, arguments)
            return function(*arguments, **options)

        return step

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in steps:
            patch.setattr(owner, name, watched(name, getattr(owner, name)))
        yield


def copied(store, target):
    return shutil.copytree(store, target) if store.exists() else target


def state(store):
    manifest = manifest_of(store)
    return stored(store), len(manifest.sources), manifest.horizon, len(manifest.forgotten)


@pytest.fixture(params=["first load", "load", "unload", "forget", "compact"])
def command(request, shop, write, run):
    grown = write("monday.csv", csv([*LOGS["monday.csv"], ("2025-01-07", "East", "new")]))
    if request.param == "first load":
        shutil.rmtree(shop)
    return {
        "first load": lambda store: run("load", store, grown, **DEFINITIONS),
        "load": lambda store: run("load", store, grown),
        "unload": lambda store: run("unload", store, "/logs/monday.csv"),
        "forget": lambda store: run("forget", store, id="ann"),
        "compact": lambda store: run("compact", store, before="2025-01-01"),
    }[request.param]


def test_killed_or_out_of_space_at_any_step(command, shop, tmp_path):
    pristine, before, copies, steps = copied(shop, tmp_path / "pristine"), state(shop), [], []

    def take_copy(name, _):
        steps.append(name)
        copies.append(copied(shop, tmp_path / f"killed-{len(copies)}"))

    with before_each_step(shop, take_copy):
        command(shop)
    after, states = state(shop), [state(copy) for copy in copies]
    commit = states.index(after)
    assert before != after and commit > 3
    assert states == [before] * commit + [after] * (len(states) - commit)
    for copy in copies if EVERY_STEP else copies[commit - 1 : commit + 1]:
        command(copy)
        assert (state(copy), strays(copy)) == (after, [])

    needing_space = [number for number, name in enumerate(steps) if name not in ("remove", "unlink")]
    for number in needing_space if EVERY_STEP else needing_space[-2:-1]:
        store = copied(pristine, tmp_path / f"full-{number}")
        with before_each_step(store, full_disk_at(number)), pytest.raises(UniquesError, match="No space left"):
            command(store)
        assert (state(store), strays(store)) == (before, [])
        if EVERY_STEP:
            command(store)
            assert state(store) == after
    print(f"{len(steps)} steps, of which {len(needing_space)} need space")


def full_disk_at(number):
    steps = iter(range(10_000))

    def act(name, arguments):
        if next(steps) == number:
            if name == "write" and isinstance(arguments[0], LocalFiles):
                with open(arguments[1], "wb") as file:
                    file.write(arguments[2][:50])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return act


_KILLED_AT_COMMIT = """
import os, signal, sys
from uniques.cli.main import main
link = os.link
os.link = lambda source, target: os.killpg(0, signal.SIGKILL) if target.endswith(".json") else link(source, target)
main(sys.argv[1:])
"""


def test_a_killed_process_blocks_nobody_and_forget_reaches_what_it_left(shop, write, run, tmp_path):
    before, log = state(shop), write("new.csv", csv([("2025-01-07", "East", "never-committed")]))
    arguments = [sys.executable, "-c", _KILLED_AT_COMMIT, "load", shop, log, "--engine", "sail"]
    done = subprocess.run(arguments, start_new_session=True, env={**os.environ, "TMPDIR": str(tmp_path)}, timeout=300)
    assert (done.returncode, state(shop)) == (-signal.SIGKILL, before)
    assert strays(shop)
    run("forget", shop, id="never-committed")
    assert strays(shop) == []
