"""The driver's looks at many files. A look at a remote one mostly waits, so several are taken at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from py4j.protocol import Py4JError

from uniques.errors import DataError
from uniques.fs.filesystem import Entry
from uniques.read.files.listing import InputFile
from uniques.read.threads import in_threads

Item = TypeVar("Item")
Found = TypeVar("Found")
_LOOKS_AT_ONCE = 8
# A folder may hold far more than the input, so it is listed only for this many files.
_WORTH_A_LISTING = 8


def at_once(look: Callable[[Item], Found], items: Iterable[Item]) -> list[Found]:
    return in_threads([map(look, [item]) for item in items], _LOOKS_AT_ONCE)


@contextmanager
def unchanged(files: Sequence[InputFile]) -> Iterator[None]:
    """Around a scan. A task sees by itself that a local file changes, but of a remote one it gets only the bytes."""
    remote = [file for file in files if not file.filesystem.is_direct]
    try:
        yield
    except Exception:
        # A change is then the cause. If Spark can no longer look, the first failure stands.
        with suppress(OSError, Py4JError):
            _refuse_changed(remote)
        raise
    _refuse_changed(remote)


def _refuse_changed(remote: Sequence[InputFile]) -> None:
    by_folder = defaultdict(list)
    for file in remote:
        by_folder[file.entry.path.rpartition("/")[0]].append(file)
    now = {entry for entries in at_once(_entries_now, by_folder.values()) for entry in entries}
    for file in remote:
        if file.entry not in now:
            raise DataError(f"{file.name}: it changed during the run. Run again when nothing is writing it.")


def _entries_now(neighbours: Sequence[InputFile]) -> Sequence[Entry | None]:
    filesystem = neighbours[0].filesystem
    if len(neighbours) < _WORTH_A_LISTING:
        return [filesystem.stat(file.entry.path) for file in neighbours]
    try:
        return filesystem.children(neighbours[0].entry.path.rpartition("/")[0] + "/")
    except OSError:
        # The folder is gone, or its files may be read but not listed.
        return [filesystem.stat(file.entry.path) for file in neighbours]
