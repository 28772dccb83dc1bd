"""The TCP sockets that this process has open, found by calls that Linux and macOS share."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

Address = tuple[str, int]


class Socket(NamedTuple):
    descriptor: int
    own: Address
    # None for a listener, and for a connection that the other side has reset.
    peer: Address | None


def tcp_sockets() -> list[Socket]:
    found = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        # Another thread may close it meanwhile.
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with borrowed(descriptor) as handle:
                    if handle.family in (socket.AF_INET, socket.AF_INET6) and handle.type == socket.SOCK_STREAM:
                        found.append(Socket(descriptor, _plain(handle.getsockname()), _peer(handle)))
    return found


@contextmanager
def borrowed(descriptor: int) -> Iterator[socket.socket]:
    """Somebody else's socket, which stays open and as it was."""
    # Under `socket.setdefaulttimeout`, wrapping a socket makes it non-blocking.
    was_blocking, handle = os.get_blocking(descriptor), socket.socket(fileno=descriptor)
    try:
        if was_blocking and socket.getdefaulttimeout() is not None:
            os.set_blocking(descriptor, True)
        yield handle
    finally:
        handle.detach()


def _peer(handle: socket.socket) -> Address | None:
    try:
        return _plain(handle.getpeername())
    except OSError:
        return None


def _plain(address: tuple[str, int]) -> Address:
    return address[0].removeprefix("::ffff:"), address[1]
