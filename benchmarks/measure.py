"""Runs contenders in turn, checks that they agree, and keeps their times and memory."""

import hashlib
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

_SAMPLE_SECONDS = 0.2


@dataclass(frozen=True)
class Contender:
    # Writes `part-*` files to a new folder, and returns its peak memory in bytes if it knows it.
    run: Callable[[Path], int | None]
    # Contenders with the same source must write the same bytes.
    source: Path
    # If set, only the number of lines is compared, less so many of this contender's.
    extra_lines: int | None = None


@dataclass(frozen=True)
class Figures:
    seconds: float
    peak_gib: float


def process(command: Callable[[Path], Sequence[object]]) -> Callable[[Path], int]:
    """A whole process. Its memory is the resident size of it and all its descendants, shared pages counted in each."""

    def run(target: Path) -> int:
        peak = 0
        with tempfile.TemporaryFile() as log:
            child = psutil.Popen(list(map(str, command(target))), stdout=log, stderr=log)
            # A wait with a timeout would poll, and so see the end up to 50 ms late.
            (waiting := threading.Thread(target=child.wait)).start()
            while True:
                with suppress(psutil.Error):
                    peak = max(peak, _resident(child))
                waiting.join(_SAMPLE_SECONDS)
                if not waiting.is_alive():
                    break
            if child.returncode:
                log.seek(0)
                raise subprocess.SubprocessError(
                    f"{command(target)} failed:\n{log.read()[-2000:].decode(errors='replace')}"
                )
        return peak

    return run


def _resident(root: psutil.Process) -> int:
    # While the JVM spawns a command, the child shows the JVM's own memory as its own, under a thread's name.
    sizes = []
    for member in (root, *root.children(recursive=True)):
        # One that has just ended must not cost the whole sample.
        with suppress(psutil.Error):
            sizes.append((Path(member.exe()).name == "java", member.memory_info().rss))
    return sum(size for is_java, size in sizes if not is_java) + max((s for is_java, s in sizes if is_java), default=0)


def compare(contenders: Mapping[str, Contender], rounds: int) -> dict[str, Figures]:
    """Median seconds and highest memory of each. Taking turns spreads a change in the machine's speed over all."""
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in contenders}
    answers: dict[Path, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "out"
        for _ in range(rounds):
            for name, contender in contenders.items():
                _load_into_page_cache(contender.source)
                began = time.perf_counter()
                peak = contender.run(target)
                runs[name].append((time.perf_counter() - began, peak or 0))
                answer = _digest(target, contender.extra_lines)
                if answers.setdefault(contender.source, answer) != answer:
                    raise AssertionError(f"{name} disagrees with an earlier run on {contender.source}")
                shutil.rmtree(target)
    return {
        name: Figures(median(s for s, _ in found), max(p for _, p in found) / 2**30) for name, found in runs.items()
    }


def _load_into_page_cache(folder: Path) -> None:
    """Otherwise whoever runs first would pay for the disk."""
    buffer = bytearray(1 << 22)
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def _digest(folder: Path, extra_lines: int | None) -> str:
    digest, parts = hashlib.sha256(), sorted(folder.glob("part-*"))
    if not parts:
        raise AssertionError(f"nothing was written to {folder}")
    if extra_lines is not None:
        return str(sum(part.read_bytes().count(b"\n") for part in parts) - extra_lines)
    for part in parts:
        digest.update(part.read_bytes())
    return digest.hexdigest()
