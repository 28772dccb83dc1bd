"""The private folder for all temporary files of this process. They hold ids, so none may outlast their use."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from uniques.engines.claims import claim, is_abandoned, is_claimed

_PREFIX = "uniques-process-"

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


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """As `open`, but a failed write names the path. Python's own error for a full disk does not."""
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@atexit.register
def remove_own() -> None:
    for key in [key for key in _folders if key[0] == os.getpid()]:
        folder, undo = _folders.pop(key)
        with undo:
            shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned() -> None:
    """Remove what this user's dead processes left, in each place that this process uses.

    A name proves nothing, since a user may choose the same. Only our own mark inside the folder does.
    """
    for parent in {tempfile.gettempdir(), *(parent for _, parent in list(_folders))}:
        for folder in Path(parent).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if folder.lstat().st_uid == os.getuid() and is_claimed(folder) and is_abandoned(folder):
                    shutil.rmtree(folder, ignore_errors=True)
