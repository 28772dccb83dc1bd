"""Tells a local folder that a live process uses from one that a killed process left.

The owner locks the folder, and the system lifts the lock when the owner dies. On NFS and other shared mounts a lock
may be seen on its own host only, so the folder also names that host, and no other host takes it for abandoned.
"""

import fcntl
import hashlib
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MARK = ".claimed-"
# A new folder is empty until it is claimed. This also allows for hosts whose clocks differ.
_SECONDS_TO_CLAIM = 3600


@contextmanager
def claim(folder: str | Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        # Where nobody can lock, nobody takes the folder for abandoned either.
        with suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_SH)
        os.makedirs(os.path.join(folder, _MARK + "-".join(_this_host())), exist_ok=True)
        yield
    finally:
        os.close(handle)


def is_claimed(folder: str | Path) -> bool:
    """Whether some process, live or dead, has claimed it."""
    return any(name.startswith(_MARK) for name in os.listdir(folder))


def is_abandoned(folder: str | Path) -> bool:
    try:
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return False
    try:
        # Listed before it is locked: an owner marks only what it has locked, and must not wait for us to do so.
        names = os.listdir(handle)
        if not names and time.time() - os.fstat(handle).st_mtime < _SECONDS_TO_CLAIM:
            return False
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return all(set(name.split("-")) & set(_this_host()) for name in names if name.startswith(_MARK))
    except OSError:
        return False
    finally:
        os.close(handle)


def _this_host() -> list[str]:
    """Two names, either of which will do: one lasts through a reboot, and one is shared by a host's containers."""
    lasting = socket.gethostname() + _text_of("/etc/machine-id")
    names = lasting, _text_of("/proc/sys/kernel/random/boot_id") or lasting
    return [hashlib.sha256(os.fsencode(name)).hexdigest()[:12] for name in names]


def _text_of(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""
