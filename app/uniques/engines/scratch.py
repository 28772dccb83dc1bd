"""The private folder for all temporary files of this process. They hold ids, so none may outlast their use."""

import atexit
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from uniques.engines.claims import claim, is_abandoned

_PREFIX = "uniques-process-"
# Earlier releases locked nothing. Their folders are known by their name and by what they hold.
_UNLOCKED_FOLDER = re.compile(r"uniques-[a-z0-9_]{8}")
_UNLOCKED_CONTENT = re.compile(
    r"log|lines|store|warehouse|uniques\.zip|tmp[a-z0-9_]{8}|(\.tmp|datafusion-)\w{6}|"
    r"(blockmgr|spark|artifacts)-[0-9a-f-]{36}|(lib|snappy-).*\.so(\.lck)?"
)

_lock = threading.Lock()
# By process and parent folder, since a forked child must neither use nor remove its parent's.
_folders: dict[tuple[int, str], tuple[Path, ExitStack]] = {}


def process_folder(parent: str | None = None) -> Path:
    """Ours until `remove_own`. It is in $TMPDIR, unless the user has given Spark another place."""
    parent = os.path.abspath(parent or tempfile.gettempdir())
    key = os.getpid(), parent
    with _lock:
        if key not in _folders or not _folders[key][0].exists():
            os.makedirs(parent, exist_ok=True)
            folder, undo = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)), ExitStack()
            _folders[key] = folder, undo
            undo.enter_context(claim(folder))
        return _folders[key][0]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=process_folder()))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@atexit.register
def remove_own() -> None:
    for key in [key for key in _folders if key[0] == os.getpid()]:
        folder, undo = _folders.pop(key)
        with undo:
            shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned() -> None:
    """Remove what this user's dead processes left, in each place that this process uses."""
    for parent in {tempfile.gettempdir(), *(parent for _, parent in list(_folders))}:
        for folder in Path(parent).glob("uniques-*"):
            with suppress(OSError):
                found = folder.lstat()
                if found.st_uid == os.getuid() and not found.st_mode & 0o077 and _is_dead(folder):
                    shutil.rmtree(folder, ignore_errors=True)


def _is_dead(folder: Path) -> bool:
    if folder.name.startswith(_PREFIX):
        return is_abandoned(folder)
    names = os.listdir(folder) if _UNLOCKED_FOLDER.fullmatch(folder.name) else []
    is_ours = bool(names) and all(map(_UNLOCKED_CONTENT.fullmatch, names))
    return is_ours and not _may_have_owner(folder.stat().st_mtime)


def _may_have_owner(changed: float) -> bool:
    """Whether another Python process of this user was running by then. Only Linux tells."""
    booted = time.time() - float(Path("/proc/uptime").read_text().split()[0])
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            if process.stat().st_uid == os.getuid() and int(process.name) != os.getpid():
                ticks = int((process / "stat").read_bytes().rpartition(b")")[2].split()[19])
                started = booted + ticks / os.sysconf("SC_CLK_TCK")
                if started < changed + 1 and b"python" in (process / "cmdline").read_bytes():
                    return True
    return False
