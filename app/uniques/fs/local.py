"""Local disks and shared mounts."""

import ctypes
import errno
import fcntl
import glob
import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from uniques.errors import DataError
from uniques.fs.filesystem import Entry, replace_by_renames
from uniques.fs.names import is_housekeeping

_AT_FDCWD, _RENAME_EXCHANGE, _RENAME_SWAP = -100, 2, 2
_SECONDS_TO_CLAIM = 5


def local_path(path: str) -> str:
    """Absolute, with links left as they are."""
    bare = path.removeprefix("file://").removeprefix("file:") if path.startswith("file:/") else path
    return str(Path(bare if os.path.lexists(bare) else os.path.expanduser(bare)).absolute())


class LocalFiles:
    atomic_rename = is_direct = True

    def resolve(self, path: str) -> str:
        return os.path.realpath(local_path(path))

    def uri(self, path: str) -> str:
        # Hadoop takes what follows the scheme literally, so it is not percent-encoded.
        return "file://" + local_path(path)

    def stat(self, path: str) -> Entry | None:
        path = local_path(path)
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            if os.path.islink(path):
                raise DataError(f"{path}: a broken link, to {os.readlink(path)}. Mend or remove it.") from None
            return None
        is_folder = stat.S_ISDIR(found.st_mode)
        if not is_folder and not stat.S_ISREG(found.st_mode):
            raise DataError(f"{path}: a pipe or device, which Spark's tasks cannot share. Save it to a file first.")
        identity, changed = (found.st_dev, found.st_ino or path), max(found.st_mtime_ns, found.st_ctime_ns)
        return Entry(path, is_folder, found.st_size, found.st_mtime_ns, identity, changed)

    def children(self, path: str) -> list[Entry]:
        folder = local_path(path)
        return self._entries([os.path.join(folder, name) for name in os.listdir(folder)])

    def names(self, folder: str) -> list[str]:
        return os.listdir(local_path(folder))

    def glob(self, pattern: str) -> list[Entry]:
        relative = pattern if not pattern.startswith(("file:/", "~")) else local_path(pattern)
        return self._entries([local_path(path) for path in glob.glob(relative, recursive=True)])

    def _entries(self, paths: list[str]) -> list[Entry]:
        entries = []
        for path in sorted(paths):
            # Editors leave dangling links such as `.#notes`, which are passed over anyway.
            if is_housekeeping(os.path.basename(path)) and not (os.path.isfile(path) or os.path.isdir(path)):
                entries.append(Entry(path, False, 0, 0, path, 0))
            elif entry := self.stat(path):
                entries.append(entry)
        return entries

    def open(self, path: str) -> BinaryIO:
        return open(local_path(path), "rb")

    def write(self, path: str, data: bytes) -> None:
        with open(local_path(path), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def is_stream(self, path: str) -> bool:
        is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        return is_special or path.startswith(("/dev/std", "/dev/fd/"))

    def seal(self, path: str) -> None:
        # Some mounts have no modes.
        with suppress(PermissionError):
            os.chmod(path, os.stat(os.path.dirname(path)).st_mode & 0o666)
        self.flush(path)

    def flush(self, folder: str) -> None:
        if os.path.exists(folder):
            handle = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)

    def make_folder(self, path: str, private: bool = False) -> None:
        os.makedirs(local_path(path), 0o700 if private else 0o777, exist_ok=True)

    def rename(self, source: str, target: str) -> None:
        source, target = local_path(source), local_path(target)
        try:
            if not os.path.isdir(source):
                # Unlike a rename, a link fails if another process has just taken the name.
                os.link(source, target)
                os.unlink(source)
                return
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
                raise
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)

    def replace_folder(self, source: str, target: str) -> None:
        source, target = local_path(source), local_path(target)
        if _exchange(source, target):
            self.remove(source)
        else:
            replace_by_renames(self, source, target)

    def remove(self, path: str) -> None:
        path = local_path(path)
        with suppress(FileNotFoundError):
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path)
            else:
                os.unlink(path)

    @contextmanager
    def claim(self, folder: str) -> Iterator[None]:
        handle = os.open(local_path(folder), os.O_RDONLY)
        try:
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_SH)
            yield
        finally:
            os.close(handle)

    def abandoned(self, folder: str) -> bool:
        try:
            handle = os.open(local_path(folder), os.O_RDONLY)
        except OSError:
            return False
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return bool(os.listdir(handle)) or time.time() - os.fstat(handle).st_mtime > _SECONDS_TO_CLAIM
        except OSError:
            return False
        finally:
            os.close(handle)


def _exchange(first: str, second: str) -> bool:
    """Swap two paths in one step, where Linux or macOS and the file system can."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _RENAME_SWAP) == 0
