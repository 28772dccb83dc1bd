"""What the rest of the package needs from a file system."""

import secrets
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO, Protocol


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool
    size: int
    modified_ns: int
    # Equal for two paths to the same file.
    identity: Hashable
    # The last change of any kind. Unlike `modified_ns`, `cp -p` and `touch` cannot set it back on a local disk.
    changed_ns: int

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]


class FileSystem(Protocol):
    # Object stores have none.
    atomic_rename: bool
    # Python opens its files by itself, cheaply, here and in tasks. Otherwise all bytes pass through the JVM.
    is_direct: bool

    def resolve(self, path: str) -> str:
        """The path, absolute and qualified, with links followed."""

    def uri(self, path: str) -> str:
        """The path as Spark must be given it."""

    def stat(self, path: str) -> Entry | None: ...

    def children(self, path: str) -> list[Entry]: ...

    def names(self, folder: str) -> list[str]:
        """Without a look at what they are: a folder may also hold sockets and broken links."""

    def glob(self, pattern: str) -> list[Entry]: ...

    def open(self, path: str) -> BinaryIO: ...

    def write(self, path: str, data: bytes) -> None: ...

    def is_stream(self, path: str) -> bool:
        """Whether it is a pipe or a device, such as /dev/stdout, which can be written but not replaced."""

    def seal(self, path: str) -> None:
        """Make a new file last through a power cut, and readable by those who may read its folder."""

    def flush(self, folder: str) -> None:
        """Make the names in a folder last through a power cut."""

    def make_folder(self, path: str, private: bool = False) -> None: ...

    def rename(self, source: str, target: str, raced: bool = False) -> None:
        """Raises FileExistsError if the target exists.

        `raced` says that others may want the same name, so a file system that cannot let just one have it refuses.
        An object store then copies the file by a conditional write, even if the source is removed meanwhile.
        """

    def put(self, local: str, target: str, staging: str, replaces: bool) -> None:
        """Make a local file the target, in one step. `staging` is a folder of ours beside the target.

        Without `replaces`, raises FileExistsError if the target exists.
        """

    def replace_folder(self, source: str, target: str) -> None:
        """Put one folder in the place of another, and remove the old one."""

    def remove(self, path: str) -> None:
        """Remove a file or a whole folder, if it is there."""

    def claim(self, folder: str) -> AbstractContextManager[None]:
        """Mark a staging folder as in use."""

    def abandoned(self, folder: str) -> bool:
        """Whether the run that claimed a staging folder is gone."""


def replace_by_renames(filesystem: FileSystem, source: str, target: str) -> None:
    """Where folders cannot be swapped. A kill between the renames leaves the earlier one whole, beside its place."""
    earlier = f"{target}.earlier-{secrets.token_hex(4)}"
    filesystem.rename(target, earlier)
    try:
        filesystem.rename(source, target)
    except BaseException:
        filesystem.rename(earlier, target)
        raise
    filesystem.remove(earlier)
