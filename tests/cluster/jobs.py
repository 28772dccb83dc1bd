"""The jobs that every component must run as a laptop does, and the way to compare them."""

import json
from pathlib import Path

from support import text_of

MANY_JOBS = Path(__file__).with_name("many_jobs.py")
SUBMIT = Path(__file__).parents[2] / "app/submit.py"
# With --partitions, even these small files are cut.
JOBS = {
    "uv": "uv {}/track.log --partitions 2",
    "uv-rdd": "uv {}/track.log --api rdd",
    "product-kinds": "product-kinds {}/products.txt",
    "distinct-users": "distinct-users {}/comments-french-meta.xml --partitions 3",
    "user-count": "user-count {}/posts-conlang-meta.xml --id OwnerUserId",
    "comments-per-user": "comments-per-user {}/comments-conlang-meta.xml",
    "dedup": "dedup {}/visits",
    "filter-count": "filter-count {}/citations.txt --partitions 2",
    "count": "count {}/access.log --format access-log --id client --every day --where status<400 --partitions 3",
}


def command(name, inputs, outputs):
    return [*(word.format(inputs) for word in JOBS[name].split()), "-o", f"{outputs}/{name}"]


def as_arguments(commands):
    # YARN expands braces and dollars in arguments, but not brackets.
    return [json.dumps(list(map(str, words))) for words in commands]


def every_job(inputs, outputs):
    return as_arguments(command(name, inputs, outputs) for name in JOBS)


def outcome(folder, inputs):
    """A result's text and its whole ledger, less the places of the inputs and the output."""
    assert (folder / "_SUCCESS").exists()
    ledger = json.loads((folder / "_ledger.json").read_text().replace(f"{inputs}/", ""))
    del ledger["command"]["options"]["output"]
    return text_of(folder), ledger


def outcomes(outputs, inputs, names=JOBS):
    return {name: outcome(outputs / name, inputs) for name in names}


def assert_succeeded(done):
    assert done.returncode == 0, f"{done.stdout[-2000:]}\n{done.stderr[-6000:]}"
