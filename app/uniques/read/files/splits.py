"""Deals the input out to tasks: small files are packed together, and large ones are cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uniques.formats.opening import Cuttable
from uniques.read.files.columnar import Columnar

# Large tasks fold more of their own repeats before the shuffle.
_MAX_TASK_BYTES = 1280 << 20
_MIN_TASK_BYTES = 4 << 20
# What opening a file costs, in bytes read.
_FILE_COST = 256 << 10


@dataclass(frozen=True)
class Cut(Cuttable):
    # The wanted columns that the file itself has.
    columns: tuple[str, ...] = ()
    # Set if Spark may decode the file in our place.
    columnar: Columnar | None = None


@dataclass(frozen=True)
class Version:
    """What a local file was like when the run listed it."""

    inode: int
    changed_ns: int
    # Of samples of its bytes.
    checksum: int
    # Another machine may have a copy at the same path, which is another file with other times.
    may_be_a_copy: bool = False


@dataclass(frozen=True)
class Split:
    """A whole file, or the records that start in `start:end` of one."""

    # Splits are numbered in input order.
    index: int
    file: int
    path: str
    size: int
    start: int = 0
    end: int | None = None
    # For a part of a file: how the file's start says to read it.
    cuttable: Cut | None = None
    version: Version | None = None
    # What the ledger calls the file, if not by its path.
    name: str | None = None

    @property
    def ends_file(self) -> bool:
        return self.end is None or self.end >= self.size


def task_count(sizes: Sequence[int], slots: int) -> int:
    """Whole waves of tasks, so that no core idles at the end."""
    reading, opening = sum(sizes), _FILE_COST * len(sizes)
    # Not the sum: the same records in small files should be folded as well as in large ones.
    waves = -(-max(reading, opening) // (slots * _MAX_TASK_BYTES))
    return max(1, min(slots * waves, (reading + opening) // _MIN_TASK_BYTES))


def plan_tasks(
    files: Sequence[tuple[str, int]], count: int, inspect: Callable[[int], Cut | None] = lambda _: None
) -> list[list[Split]]:
    """At most `count` tasks of about equal work. Only a file that lies across two is inspected, by its index."""
    if not files:
        return []
    cost = min(_FILE_COST, 1 + sum(size for _, size in files) // (4 * len(files)))
    share = -(-sum(size + cost for _, size in files) // count)
    tasks: list[list[Split]] = [[] for _ in range(count)]
    offset = index = 0
    for number, (path, size) in enumerate(files):
        # A cut near either end of a file gains nothing.
        margin = share // 16
        cuts = [cut for cut in range(share - offset % share, size - margin, share) if cut > margin]
        cuttable = inspect(number) if cuts else None
        for start, end in zip([0, *cuts], [*cuts, size], strict=True) if cuttable else [(0, size)]:
            part = (start, end, cuttable) if cuttable else ()
            tasks[(offset + (start + end) // 2) // share].append(Split(index, number, path, size, *part))
            index += 1
        offset += size + cost
    return [task for task in tasks if task]
