"""Puts Sail's port out of other users' reach. It has no authentication, so it gets a network of its own.

That takes a Linux network namespace. A user other than root may make one only inside a user namespace, which a
process can enter only while it has one thread. So there are two steps: `prepare` before numpy and Arrow are imported,
and `seal` once the run is sure to take Sail. In between, the process keeps the machine's network for Spark's sake.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from collections.abc import Callable
from pathlib import Path

_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_NET_ADMIN, _SYS_ADMIN = 1 << 12, 1 << 21
_CAPABILITIES_VERSION = 0x20080522
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def prepare() -> bool:
    """Whether `seal` will work. If not, the process is left as it was."""
    if sys.platform != "linux" or not _works_in_a_child():
        return False
    _enter_user_namespace()
    return True


def seal() -> None:
    """From now on this thread, and each that it starts, has a loopback interface of its own and no other network."""
    _call("unshare", _NEW_NETWORK)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _works_in_a_child() -> bool:
    """Some systems grant the user namespace and then nothing in it, and there is no way back out of one."""
    if not _succeeds(lambda: len(os.listdir("/proc/self/task")) == 1):
        return False

    def both_steps() -> bool:
        _enter_user_namespace()
        seal()
        return True

    def in_a_child() -> bool:
        if not (child := os.fork()):
            try:
                os._exit(not _succeeds(both_steps))
            finally:
                os._exit(1)
        return os.waitpid(child, 0)[1] == 0

    return _succeeds(in_a_child)


def _succeeds(step: Callable[[], bool]) -> bool:
    try:
        return step()
    except OSError:
        return False


def _enter_user_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    # Root needs none, and in one it could no longer read other users' files.
    if user == 0:
        return
    _call("unshare", _NEW_USER)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    # The namespace grants every capability. With them all, we could write to the user's own read-only folders.
    kept = _NET_ADMIN | _SYS_ADMIN
    _call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
