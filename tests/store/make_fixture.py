"""Wrote `format-1` and `format-2`, which every later version must open. A new format adds a folder and changes none.

cd tests && python -m store.make_fixture FOLDER
"""

import sys
import tempfile
from hashlib import sha256
from pathlib import Path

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


def write_store(store):
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder).resolve()
        for name, visits in LOGS.items():
            (logs / name).write_text(csv(visits) + "no day,East,rejected\n" * (name == "january.csv"))
            uniques.run("load", store, logs / name, **DEFINITIONS)
            if name == "tuesday.csv":
                uniques.run("compact", store, before=HORIZON)
                uniques.run("forget", store, id=FORGOTTEN)
        (logs / "timed.csv").write_text(csv(TIMED))
        uniques.run("load", store, logs / "timed.csv")
        uniques.run("unload", store, from_=UNLOADED, to=UNLOADED)
    # The logs' paths become ones that are the same on every machine.
    (path,) = (store / "manifests").iterdir()
    body = manifest.encode(manifest_of(store)).partition(b"\n")[2].replace(bytes(logs), b"/logs")
    header = f'{{"uniques_store": {manifest.FORMAT}, "sha256": "{sha256(body).hexdigest()}"}}\n'
    path.write_bytes(header.encode() + body)


if __name__ == "__main__":
    write_store(Path(sys.argv[1]).resolve())
