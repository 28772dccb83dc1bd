"""What the command line shows: the rows, as a table if it is a terminal, progress and messages."""

import gc
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, BinaryIO

from uniques.engines.surroundings import under_spark_submit

if TYPE_CHECKING:
    from uniques.write.printed import Printed

_MEASURED_ROWS = 1000
_MAX_COLUMN_WIDTH = 60
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BAR_WIDTH = 20
# Tells how many of the running tasks are done, and how many there are.
Tasks = Callable[[], tuple[int, int] | None]


class Terminal:
    """The runner's console."""

    def __init__(self) -> None:
        # The modules that a run starts by importing last as long as the process. Searching them for garbage, during
        # the import and at exit, only takes time.
        gc.disable()
        self._tasks: Tasks = lambda: None

    @contextmanager
    def progress(self) -> Iterator[Callable[[Tasks], None]]:
        with progress(sys.stderr.buffer, lambda: self._tasks()):
            yield self._follow

    def show(self, rows: "Printed | None", remarks: Sequence[str]) -> None:
        if rows:
            text = rows.text
            if sys.stdout.isatty():
                lines = table(rows.columns, lines_of(text)) if rows.columns else lines_of(text)
                text = (f"{line}\n".encode() for line in lines)
            # Under `python -u`, `sys.stdout.buffer` may write only a part of what it is given.
            with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
                stdout.writelines(text)
        say(remarks)

    def _follow(self, tasks: Tasks) -> None:
        self._tasks = tasks
        gc.freeze()
        gc.enable()


def say(lines: Sequence[str]) -> None:
    """On standard error."""
    text = "".join(f"{printable(line)}\n" for line in lines).encode(errors="surrogateescape")
    if under_spark_submit():
        with suppress(Exception):
            from uniques.engines.start import write_to_launcher_stderr  # noqa: PLC0415 - loads Spark

            write_to_launcher_stderr(text)
            return
    with suppress(OSError):
        sys.stderr.buffer.write(text)
        sys.stderr.buffer.flush()


def printable(text: str) -> str:
    """Control characters as escapes, so that the data cannot drive the terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def lines_of(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (printable(line.decode(errors="replace")) for line in lines)


def table(columns: Sequence[tuple[str, str]], lines: Iterator[str]) -> Iterator[str]:
    """Tab-separated lines under their names and types. Widths come from the first rows, so that any number stream."""
    from wcwidth import wcswidth  # noqa: PLC0415 - slow to import, and only a terminal needs it

    headings = [printable(name) for name, _ in columns]
    rows = (line.split("\t") for line in lines)
    first = list(islice(rows, _MEASURED_ROWS))
    widths = [min(_MAX_COLUMN_WIDTH, max(map(wcswidth, cells))) for cells in zip(headings, *first, strict=True)]
    for row in chain([headings, ["─" * width for width in widths]], first, rows):
        cells = []
        for cell, width, (_, kind) in zip(row, widths, columns, strict=True):
            padding = " " * (width - wcswidth(cell))
            cells.append(cell + padding if kind == "string" else padding + cell)
        yield "  ".join(cells).rstrip()


@contextmanager
def progress(stream: BinaryIO, tasks: Tasks) -> Iterator[None]:
    """One line that is redrawn while the run lasts, and wiped afterwards."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    began, done = time.monotonic(), threading.Event()

    def draw() -> None:
        while not done.wait(0.5):
            line = "working"
            # The engine may be starting or stopping.
            with suppress(Exception):
                if counts := tasks():
                    filled = _BAR_WIDTH * counts[0] // max(1, counts[1])
                    line = f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {counts[0]}/{counts[1]} tasks"
            if not done.is_set():
                stream.write(f"\r\x1b[K{time.monotonic() - began:4.0f} s  {line}".encode())
                stream.flush()

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join(1)
        stream.write(b"\r\x1b[K")
        stream.flush()
