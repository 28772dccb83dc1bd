"""Replays `_delta_log`: the newest whole checkpoint, and then each later commit."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import pyarrow.parquet as pq

from uniques.errors import DataError
from uniques.fs.filesystem import Entry, FileSystem
from uniques.read.tables.snapshot import on_this_machine
from uniques.read.tables.stored import opened

Action = dict[str, Any]
_COMMIT = re.compile(r"(\d+)\.json")
# One file; one of several numbered parts; or one with a UUID in its name, which may point to sidecar files.
_CHECKPOINT = re.compile(r"(\d+)\.checkpoint(?:\.\d{10}\.(\d{10})|\.[\w-]{36})?\.(?:parquet|json)")
# A file's statistics are left out: they are large, and say nothing that its rows do not.
_OF_A_FILE = ("path", "partitionValues", "size", "modificationTime", "deletionVector")
_CHECKPOINT_COLUMNS = [*(f"add.{name}" for name in _OF_A_FILE), "metaData", "protocol", "sidecar.path"]


@dataclass
class State:
    protocol: Action = field(default_factory=dict)
    metadata: Action = field(default_factory=dict)
    # The `add` actions that no `remove` has undone.
    files: dict[tuple[Any, ...], Action] = field(default_factory=dict)


def log_files(filesystem: FileSystem, folder: str) -> list[str]:
    """Those to replay, in order."""
    commits: dict[int, Entry] = {}
    checkpoints: dict[tuple[int, int, str], list[str]] = defaultdict(list)
    for entry in filesystem.children(f"{folder}/_delta_log"):
        if match := _COMMIT.fullmatch(entry.name):
            commits[int(match[1])] = entry
        elif entry.size and (match := _CHECKPOINT.fullmatch(entry.name)):
            checkpoints[int(match[1]), int(match[2] or 1), "" if match[2] else entry.name].append(entry.path)
    whole = [(version, sorted(paths)) for (version, parts, _), paths in checkpoints.items() if len(paths) == parts]
    start, paths = max(whole, default=(-1, []))
    for version in range(start + 1, max([0, *commits, *(version for version, _, _ in checkpoints)]) + 1):
        # A power cut leaves an empty file, which Spark's connector would take for a commit that changed nothing.
        if version not in commits or not commits[version].size:
            state = "empty" if version in commits else "missing"
            raise DataError(f"this table is damaged: its commit _delta_log/{version:020}.json is {state}.")
        paths.append(commits[version].path)
    return paths


def replay(folder: str, paths: Sequence[str]) -> State:
    state = State()
    for path in paths:
        for action in _actions(folder, path):
            state.protocol = action.get("protocol") or state.protocol
            state.metadata = action.get("metaData") or state.metadata
            if removed := action.get("remove"):
                state.files.pop(_identity(folder, removed), None)
            if added := action.get("add"):
                state.files[_identity(folder, added)] = {name: added.get(name) for name in _OF_A_FILE}
    return state


def located(folder: str, uri: str) -> str:
    """The log spells a path as a URI. A shallow clone's are absolute."""
    return os.path.join(folder, unquote(on_this_machine(uri)))


def _identity(folder: str, file: Action) -> tuple[Any, ...]:
    """A delete removes a file and adds it again with another deletion vector, in either order."""
    vector = file.get("deletionVector") or {}
    return located(folder, file["path"]), vector.get("pathOrInlineDv"), vector.get("offset")


def _actions(folder: str, path: str) -> Iterator[Action]:
    sidecars = []
    actions: Iterator[Action]
    with opened(path) as stream:
        if path.endswith(".json"):
            actions = map(_parsed, filter(bytes.strip, stream))
        else:
            batches = pq.ParquetFile(stream).iter_batches(4096, columns=_CHECKPOINT_COLUMNS, use_threads=False)
            actions = (action for batch in batches for action in batch.to_pylist())
        for action in actions:
            if sidecar := action.get("sidecar"):
                sidecars.append(sidecar["path"])
            yield action
    for sidecar in sidecars:
        yield from _actions(folder, located(f"{folder}/_delta_log/_sidecars", sidecar))


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError as error:
        raise DataError(f"it is cut or damaged ({error}).") from error
