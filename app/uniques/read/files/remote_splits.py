"""Deals remote files out to tasks as local ones are. But a task cannot look beyond its bytes, so the driver finds
the line start for each cut."""

from collections.abc import Mapping
from dataclasses import replace
from typing import IO

from uniques.formats.records import MAX_RECORD_BYTES
from uniques.read.files.cuts import Inspect
from uniques.read.files.listing import InputFile
from uniques.read.files.looks import at_once
from uniques.read.files.splits import Cut, Split, plan_tasks, task_count

_FIRST_LOOK_BYTES = 1 << 13


def remote_tasks(
    files: Mapping[int, InputFile], slots: int, partitions: int | None, inspect: Inspect
) -> list[list[Split]]:
    """The splits of each task, yet to be numbered. Only a file that lies across two tasks is looked at."""
    numbers, sized = list(files), [(file.entry.path, file.entry.size) for file in files.values()]
    count = partitions or task_count([size for _, size in sized], slots)

    def as_text(index: int) -> Cut | None:
        # The parts of other files would have to seek.
        cut = inspect(numbers[index])
        return cut if cut and cut.parser else None

    # The first plan only shows which files to look at.
    across: list[int] = []
    plan_tasks(sized, count, across.append)
    cuts = dict(zip(across, at_once(as_text, across), strict=True))
    tasks = [[replace(s, file=numbers[s.file]) for s in task] for task in plan_tasks(sized, count, cuts.get)]
    return _cut_at_lines(files, tasks)


def _cut_at_lines(files: Mapping[int, InputFile], tasks: list[list[Split]]) -> list[list[Split]]:
    def look(split: Split) -> int | None:
        with files[split.file].filesystem.open(split.path) as stream:
            return _line_start(stream, split.start, split.end or split.size)

    later = [split for task in tasks for split in task if split.start]
    found = dict(zip((split.index for split in later), at_once(look, later), strict=True))
    # From the back, since each part ends where the next one of its file starts.
    ends: dict[int, int] = {}
    moved: dict[int, Split] = {}
    for split in reversed([split for task in tasks for split in task]):
        if split.end is None:
            moved[split.index] = split
        elif (start := found.get(split.index, 0)) is not None:
            moved[split.index] = replace(split, start=start, end=ends.get(split.file, split.size))
            ends[split.file] = start
    kept = ([moved[split.index] for split in task if split.index in moved] for task in tasks)
    return [task for task in kept if task]


def _line_start(stream: IO[bytes], start: int, end: int) -> int | None:
    """The first in `start:end`. Without one nearby, these bytes go to the part before."""
    position, step = stream.seek(start - 1), _FIRST_LOOK_BYTES
    while data := stream.read(min(step, min(end - 1, start + MAX_RECORD_BYTES) - position)):
        if (found := data.find(b"\n")) >= 0:
            return position + found + 1
        position, step = position + len(data), 4 * step
    return None
