"""Wrote the folders `format-*`, which every later version must open. A new format adds a folder and changes none.

cd tests && python -m store.make_fixture FOLDER

A folder whose name ends in `spellings` gets values that later formats spell differently.
"""

import sys
import tempfile
from hashlib import sha256
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

import uniques
from store.model import DEFINITIONS, csv, manifest_of
from uniques.store.table import manifest

LOGS = {
    "old.csv": [("2024-12-20", "East", "ann"), ("2024-12-20", "West", "zoe")],
    "monday.csv": [("2024-12-30", "East", "ann"), ("2024-12-30", "East", "bob"), ("2024-12-30", "West", "bob")],
    "tuesday.csv": [("2024-12-31", None, "cat"), ("2024-12-31", "East", "ann"), ("2024-12-31", "East", "gone")],
    "january.csv": [("2025-01-02", "上海", "bob"), ("2025-01-06", "East", "zoe"), ("2025-01-06", "East", "zoe")],
}
HORIZON, FORGOTTEN = "2024-12-30", "gone"
VISITS = [visit for visits in LOGS.values() for visit in visits if visit[2] != FORGOTTEN]
# Format 2 has one more file, of which one day is unloaded.
TIMED = [("2025-01-08T09:30:00+08:00", "East", "ann"), ("2025-01-09T10:00:00+08:00", "West", "bob")]
UNLOADED = "2025-01-09"
# Format 3 has two more: an export that repeats a day, and a correction of another.
WINDOW = [("2025-01-08T09:30:00+08:00", "East", "ann"), ("2025-01-10T11:00:00+08:00", "West", "cat")]
CORRECTION = [("2025-01-02", "上海", "cat")]
UUIDS = [UUID("123e4567-e89b-12d3-a456-426614174000"), UUID("00000000-0000-4000-8000-00000000000a")]


def hits(day, *clients):
    return "".join(f'{client} - - [0{day}/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 5\n' for client in clients)


def write_ids(path, day, ids):
    pq.write_table(
        pa.table({"client": ids, "time": [f"2025-03-0{day}"] * len(ids), "status": ["200"] * len(ids)}), path
    )
    return path


def uuids():
    return pa.array([each.bytes for each in UUIDS], pa.uuid())


def load_shop(store, logs):
    for name, visits in LOGS.items():
        (logs / name).write_text(csv(visits) + "no day,East,rejected\n" * (name == "january.csv"))
        uniques.run("load", store, logs / name, **DEFINITIONS)
        if name == "tuesday.csv":
            uniques.run("compact", store, before=HORIZON)
            uniques.run("forget", store, id=FORGOTTEN)
    (logs / "timed.csv").write_text(csv(TIMED))
    uniques.run("load", store, logs / "timed.csv")
    uniques.run("unload", store, from_=UNLOADED, to=UNLOADED)
    for name, visits in {"window.csv": WINDOW, "january.csv": CORRECTION}.items():
        (logs / name).write_text(csv(visits))
        uniques.run("load", store, logs / name, replace=visits is CORRECTION)


def load_spellings(store, logs):
    (logs / "a.log").write_text(hits(1, "::ffff:192.0.2.1", "192.0.2.1", "::ffff:192.0.2.2", "::ffff:192.0.2.3"))
    (logs / "b.csv").write_text('client,time,status\n="001",2025-03-02,="200"\n`oA,2025-03-02,`200\n')
    for path in (logs / "a.log", logs / "b.csv", write_ids(logs / "c.parquet", 3, uuids())):
        uniques.run("load", store, path, id="client", time="time", by="status")
    uniques.run("forget", store, id="::ffff:192.0.2.3")


def write_store(store):
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder).resolve()
        (load_spellings if store.name.endswith("spellings") else load_shop)(store, logs)
    # The logs' paths become ones that are the same on every machine.
    (path,) = (store / "manifests").iterdir()
    body = manifest.encode(manifest_of(store)).partition(b"\n")[2].replace(bytes(logs), b"/logs")
    header = f'{{"uniques_store": {manifest.FORMAT}, "sha256": "{sha256(body).hexdigest()}"}}\n'
    path.write_bytes(header.encode() + body)


if __name__ == "__main__":
    write_store(Path(sys.argv[1]).resolve())
