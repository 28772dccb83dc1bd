"""What this machine, or the container on it, has to offer."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

MIB, GIB = 1 << 20, 1 << 30


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_size() -> int:
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def working_memory(chosen: str | None) -> int:
    """The most that the heap may take: what `--memory` says, else a third of the machine."""
    if chosen:
        size = chosen.lower().removesuffix("b")
        return int(size[:-1]) * (GIB if size.endswith("g") else MIB)
    return max(GIB, memory_size() // 3)


def sail_memory(chosen: str | None, machine: int) -> int:
    """Sail takes only what it uses, and needs no Python processes beside it, so it may have half of the machine."""
    return working_memory(chosen) if chosen else max(GIB, machine // 2)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for what starts inside the block, and leave the caller's process as it was."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
