"""Starts servers, waits for them, and ends them with all their children."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@dataclass
class Server:
    process: subprocess.Popen
    log: Path

    def said(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, ready, seconds=240):
        deadline = time.monotonic() + seconds
        while not ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.log} never got ready:\n{self.said()[-4000:]}")
            time.sleep(0.1)

    def kill(self):
        """As a power cut would. Children are found by descent, since Spark and YARN give them groups of their own."""
        if self.process.poll() is None:
            parent = psutil.Process(self.process.pid)
            for member in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        self.process.wait()


@contextmanager
def serving(command, log, env=None):
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=log.parent, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    server = Server(process, log)
    try:
        yield server
    finally:
        server.kill()
        process.stdin.close()
