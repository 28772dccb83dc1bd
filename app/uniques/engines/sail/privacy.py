"""Keeps everyone else from using Sail, whose port has no authentication.

Sail makes a temporary folder for each session, and does nothing without a session. So it starts with a plain file in
the way of that folder: the gate. The gate opens only once Sail has stopped listening, and has one connection: ours.
"""

import os
import socket
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
from pyspark.sql.connect.proto import ConfigRequest
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub

from uniques.engines.failures import EngineGaveUp
from uniques.engines.sail.sockets import Address, borrowed, tcp_sockets

# With these, gRPC keeps its one connection for good, goes through no proxy, and shares it with no other channel.
CHANNEL_OPTIONS = [
    ("grpc.client_idle_timeout_ms", 2**31 - 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
]
_SECONDS_TO_ANSWER = 10
# On macOS.
_LONGEST_SOCKET_PATH = 103


class NotPrivate(EngineGaveUp):
    """Sail could not be made ours alone, and is stopped before anybody has had a session."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}. Run again, or give --engine spark.", reason)


class Gate:
    def __init__(self, folder: Path) -> None:
        """`folder` is private and empty."""
        self._path = folder / "gate"
        self._path.touch()
        # Where Sail is to keep its temporary files.
        self.behind = self._path / "spill"

    def open(self) -> None:
        self._path.unlink()
        self._path.mkdir()


def make_private(address: Address, channel: grpc.Channel, gate: Gate) -> socket.socket:
    """Returns the listener that Sail has lost. While it stays open, nobody else can take the port and pose as Sail."""
    _expect_refusal(channel)
    listener = _take_listener(address)
    try:
        _expect_only_us(address, listener)
        # Sail makes sessions in turn, so when this is refused, every earlier request has been too.
        _expect_refusal(channel)
        _expect_only_us(address, listener)
        gate.open()
    except BaseException:
        listener.close()
        raise
    return listener


def is_connected(address: Address) -> bool:
    return any(each.own == address and each.peer for each in tcp_sockets())


def hang_up(address: Address) -> None:
    """End every connection that Sail has. It would wait for them before it stops."""
    for each in tcp_sockets():
        if each.own == address and each.peer:
            with suppress(OSError), borrowed(each.descriptor) as handle:
                handle.shutdown(socket.SHUT_RDWR)


def _expect_refusal(channel: grpc.Channel) -> None:
    request = ConfigRequest(session_id=str(uuid.uuid4()))
    request.operation.get_all.SetInParent()
    stub: Any = SparkConnectServiceStub
    try:
        stub(channel).Config(request, timeout=_SECONDS_TO_ANSWER)
    except grpc.RpcError as error:
        # Only Sail's own words show that it was the gate that refused.
        if "Not a directory" in (error.details() or ""):
            return
        raise NotPrivate(f"Sail did not answer as expected ({error.details()})") from error
    raise NotPrivate("this release of Sail cannot be kept from other users of the machine")


def _take_listener(address: Address) -> socket.socket:
    listeners = [each.descriptor for each in tcp_sockets() if each.own == address and each.peer is None]
    if len(listeners) != 1:
        raise NotPrivate("another process connected to Sail while it started")
    taken = socket.socket(fileno=os.dup(listeners[0]))
    with _unreachable_listener() as stand_in:
        os.dup2(stand_in.fileno(), listeners[0], inheritable=False)
    return taken


@contextmanager
def _unreachable_listener() -> Iterator[socket.socket]:
    """It has no name by which anyone could connect."""
    is_short = len(os.fsencode(tempfile.gettempdir())) < _LONGEST_SOCKET_PATH - 20
    with (
        tempfile.TemporaryDirectory(dir=None if is_short else "/tmp") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(f"{folder}/s")
        os.unlink(f"{folder}/s")
        listener.listen()
        listener.setblocking(False)
        yield listener


def _expect_only_us(address: Address, listener: socket.socket) -> None:
    sockets = tcp_sockets()
    served = [each.peer for each in sockets if each.own == address and each.descriptor != listener.fileno()]
    ours = [each.own for each in sockets if each.peer == address]
    if len(served) != 1 or served[0] not in ours:
        raise NotPrivate("another process connected to Sail while it started")
