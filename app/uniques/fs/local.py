"""Local disks and shared mounts."""

import ctypes
import errno
import glob
import os
import shutil
import stat
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from uniques.engines import claims
from uniques.errors import DataError, UniquesError
from uniques.fs.filesystem import Entry, replace_by_renames
from uniques.fs.names import is_housekeeping
from uniques.fs.patterns import alternatives

_AT_FDCWD = -100
# The flags of Linux's renameat2 and of macOS's renamex_np.
_SWAP, _NO_REPLACE = (2, 2), (1, 4)
_NOT_OFFERED = (errno.EPERM, errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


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
            raise DataError(f"{path}: a device, socket or pipe. Name a pipe by itself, and save the others to a file.")
        identity, changed = (found.st_dev, found.st_ino or path), max(found.st_mtime_ns, found.st_ctime_ns)
        return Entry(path, is_folder, found.st_size, found.st_mtime_ns, identity, changed)

    def children(self, path: str) -> list[Entry]:
        folder = local_path(path)
        return self._entries([os.path.join(folder, name) for name in os.listdir(folder)])

    def names(self, folder: str) -> list[str]:
        return os.listdir(local_path(folder))

    def glob(self, pattern: str) -> list[Entry]:
        relative = pattern if not pattern.startswith(("file:/", "~")) else local_path(pattern)
        # A folder may have braces in its own name.
        found = (path for one in {relative, *alternatives(relative)} for path in glob.glob(one, recursive=True))
        return self._entries(list(set(map(local_path, found))))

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
        try:
            with open(local_path(path), "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            # Python names no path when the disk is full.
            error.filename = error.filename or path
            raise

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

    def rename(self, source: str, target: str, raced: bool = False) -> None:
        source, target = local_path(source), local_path(target)
        if (not os.path.isdir(source) and _move_by_link(source, target)) or _rename(source, target, _NO_REPLACE):
            return
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        if raced:
            raise UniquesError(
                f"{os.path.dirname(target)}: this file system has neither hard links nor a rename that spares an "
                "existing file, so two writers could overwrite each other. Use a local disk, NFS or HDFS."
            )
        os.rename(source, target)

    def put(self, local: str, target: str, staging: str, replaces: bool) -> None:
        """The file lies in `staging` already."""
        self.flush(local)
        if replaces:
            # Whoever could not read the earlier file cannot read this one. Some mounts have no modes.
            with suppress(PermissionError, FileNotFoundError):
                shutil.copymode(target, local)
            os.replace(local, target)
        else:
            self.rename(local, target)

    def replace_folder(self, source: str, target: str) -> None:
        source, target = local_path(source), local_path(target)
        if _rename(source, target, _SWAP):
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

    def claim(self, folder: str) -> AbstractContextManager[None]:
        return claims.claim(local_path(folder))

    def abandoned(self, folder: str) -> bool:
        return claims.is_abandoned(local_path(folder))


def _move_by_link(source: str, target: str) -> bool:
    """Unlike a rename, a link fails if another process has just taken the name. False if there are no links."""
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno in _NOT_OFFERED:
            return False
        # An NFS server that made the link, and whose answer was lost, says the second time that it exists.
        if not (error.errno == errno.EEXIST and _is_same_file(source, target)):
            raise
    os.unlink(source)
    return True


def _is_same_file(one: str, other: str) -> bool:
    first, second = os.lstat(one), os.lstat(other)
    # Some mounts give every file the same number.
    return first.st_nlink > 1 and os.path.samestat(first, second)


def _rename(source: str, target: str, flags: tuple[int, int]) -> bool:
    """A rename with flags, in one step. False if the system or the file system does not offer it."""
    libc, one, other = ctypes.CDLL(None, use_errno=True), os.fsencode(source), os.fsencode(target)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, flags[0])
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(one, other, flags[1])
    else:
        return False
    if failed and (number := ctypes.get_errno()) not in _NOT_OFFERED:
        raise OSError(number, os.strerror(number), target)
    return not failed
