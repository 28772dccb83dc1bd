"""Standard input and other pipes. Tasks cannot share one, and may read twice, so each is saved for the run."""

import os
import shutil
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path

from uniques.engines.scratch import new_file, scratch_folder

STANDARD_INPUT = "-"


def is_pipe(path: str) -> bool:
    return path in (STANDARD_INPUT, "/dev/stdin") or path.startswith("/dev/fd/") or Path(path).is_fifo()


class Pipes:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._saved: dict[str, Path] = {}

    def saved(self, path: str) -> str:
        """The path of the copy. It has the pipe's own name, whose ending may tell the format."""
        is_standard = path in (STANDARD_INPUT, "/dev/stdin", "/dev/fd/0")
        if (key := STANDARD_INPUT if is_standard else path) not in self._saved:
            copy = self._cleanup.enter_context(scratch_folder()) / os.path.basename(key)
            with nullcontext(sys.stdin.buffer) if is_standard else open(path, "rb") as pipe, new_file(copy) as file:
                shutil.copyfileobj(pipe, file)
            self._saved[key] = copy
        return str(self._saved[key])
