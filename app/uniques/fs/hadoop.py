"""HDFS, S3 and other Hadoop file systems, through the session's JVM, and so with its configuration and credentials."""

import base64
import errno
import io
import os
import posixpath
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

from py4j.protocol import BYTES_TYPE, Py4JError, Py4JJavaError, register_output_converter
from pyspark.errors.exceptions.captured import CapturedException
from pyspark.sql import SparkSession

from uniques.engines.private import gateway_of, hadoop_settings
from uniques.errors import UsageError
from uniques.fs.filesystem import Entry, replace_by_renames
from uniques.fs.hadoop_statuses import Statuses
from uniques.fs.names import ROOT
from uniques.fs.native_hdfs import NativeHdfs, native_hdfs
from uniques.fs.patterns import matches

_RENAME_ATOMICALLY = ("hdfs", "viewfs", "webhdfs", "swebhdfs")
_HEARTBEAT_SECONDS, _ABANDONED_SECONDS = 30, 600
# An object store's folders have no time, so there this file has it. It sorts last, and so is the last to be removed.
_HEARTBEAT_FILE = "~alive"
_IF_ABSENT = "fs.option.create.conditional.overwrite"
# Each call's bytes travel as one base64 text.
_BYTES_PER_CALL = 1 << 20
_ERRNOS = {
    "FileNotFoundException": errno.ENOENT,
    "FileAlreadyExistsException": errno.EEXIST,
    "AccessControlException": errno.EACCES,
    "AccessDeniedException": errno.EACCES,
    "ParentNotDirectoryException": errno.ENOTDIR,
}

# The same bytes as from py4j's own converter, which goes over them one by one in Python.
register_output_converter(BYTES_TYPE, lambda text, _: base64.b64decode(text))


class HadoopFiles:
    """The file system that holds `path`."""

    is_direct = False

    def __init__(self, spark: SparkSession, path: str) -> None:
        gateway = gateway_of(spark)
        self._gateway, hadoop = gateway, gateway.jvm.org.apache.hadoop
        self._package, self._path_class, self._settings = hadoop.fs, hadoop.fs.Path, hadoop_settings(spark)
        self._statuses = Statuses(gateway)
        root = ROOT.match(path)
        try:
            with _as_os_error(path):
                self._files = self._path_class(f"{root[0] if root else ''}/").getFileSystem(self._settings)
        except OSError as error:
            if not re.search("No FileSystem for scheme|ClassNotFound|NoClassDefFound", str(error)):
                raise
            raise UsageError(
                f"{path}: Spark has no connector for it ({error.strerror}). For S3, write s3a:// and give "
                f"spark-submit --packages org.apache.hadoop:hadoop-aws:{hadoop.util.VersionInfo.getVersion()}."
            ) from error
        self.root: str = self._files.makeQualified(self._path_class("/")).toString().removesuffix("/")
        scheme = self.root.partition(":")[0]
        self.atomic_rename = scheme in _RENAME_ATOMICALLY
        # Equal for two spellings of one name node, such as its name and its address.
        self.service: str = self._files.getCanonicalServiceName() if scheme == "hdfs" else self.root

    @cached_property
    def native(self) -> NativeHdfs | None:
        """How tasks may read its files without the JVM, if they may."""
        return native_hdfs(self._gateway.jvm, self._files) if self.root.startswith("hdfs:") else None

    def resolve(self, path: str) -> str:
        bare = (path[root.end() :] or "/") if (root := ROOT.match(path)) else path
        absolute = bare if bare.startswith("/") else f"{self._working_folder}/{bare}"
        return self.root + posixpath.normpath("/" + absolute.lstrip("/"))

    def uri(self, path: str) -> str:
        return self.resolve(path)

    def stat(self, path: str) -> Entry | None:
        try:
            with _as_os_error(path):
                return self._entry(*self._statuses.one(self._files.getFileStatus(self._java(path))))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def children(self, path: str) -> list[Entry]:
        with _as_os_error(path):
            found = self._statuses.many(self._files.listStatus(self._java(path)))
        return sorted((self._entry(*status) for status in found), key=lambda entry: entry.path)

    def names(self, folder: str) -> list[str]:
        return [entry.name for entry in self.children(folder)]

    def glob(self, pattern: str) -> list[Entry]:
        return matches(self, self.root, self.resolve(pattern).removeprefix(self.root))

    def open(self, path: str) -> BinaryIO:
        with _as_os_error(path):
            size = self._files.getFileStatus(place := self._java(path)).getLen()
            return io.BufferedReader(_Reader(path, self._files.open(place), size))

    def write(self, path: str, data: bytes) -> None:
        with _as_os_error(path):
            _fill(self._files.create(self._java(path), True), data)

    def is_stream(self, path: str) -> bool:
        return False

    def seal(self, path: str) -> None:
        """A closed file is safe already, and the cluster's umask decides who reads it."""

    def flush(self, folder: str) -> None:
        """The name node logs a change before it answers."""

    def make_folder(self, path: str, private: bool = False) -> None:
        with _as_os_error(path):
            if private:
                self._files.mkdirs(self._java(self.resolve(path).rpartition("/")[0] + "/"))
            self._files.mkdirs(self._java(path), self._package.permission.FsPermission("700" if private else "777"))

    def rename(self, source: str, target: str, raced: bool = False) -> None:
        if raced and not self.atomic_rename:
            self._move_if_absent(source, target)
            return
        with _as_os_error(target):
            if self.atomic_rename:
                # FileSystem.rename would move the source into a target folder that has just appeared.
                no_options = self._gateway.new_array(self._package.Options.Rename, 0)
                self._context.rename(self._java(source), self._java(target), no_options)
            elif self.stat(target):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
            elif not self._files.rename(self._java(source), self._java(target)):
                raise OSError(errno.EIO, f"{source} could not be moved there", target)

    def put(self, local: str, target: str, staging: str, replaces: bool) -> None:
        """An object store shows an object only once all of it has arrived, so there it needs no rename."""
        if not replaces and self.stat(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        copy = self._java(f"{staging}/copy" if self.atomic_rename else target)
        with _as_os_error(target):
            self._files.copyFromLocalFile(False, True, self._path_class(f"file://{local}"), copy)
            if self.atomic_rename:
                kind = self._package.Options.Rename
                options = self._gateway.new_array(kind, 1)
                options[0] = kind.OVERWRITE if replaces else kind.NONE
                self._context.rename(copy, self._java(target), options)

    def replace_folder(self, source: str, target: str) -> None:
        replace_by_renames(self, source, self.resolve(target))

    def remove(self, path: str) -> None:
        with _as_os_error(path):
            self._files.delete(self._java(path), True)

    @contextmanager
    def claim(self, folder: str) -> Iterator[None]:
        """There are no locks, so a run shows that it lives by touching the folder."""
        done = threading.Event()

        def keep_touching() -> None:
            while not done.wait(_HEARTBEAT_SECONDS):
                with suppress(OSError, Py4JError):
                    self._touch(folder)

        if not self.atomic_rename:
            self._touch(folder)
        (thread := threading.Thread(target=keep_touching, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            # A late touch would bring a removed folder back.
            thread.join(_HEARTBEAT_SECONDS)

    def abandoned(self, folder: str) -> bool:
        entry = self.stat(folder if self.atomic_rename else f"{folder}/{_HEARTBEAT_FILE}")
        return entry is not None and time.time() - entry.modified_ns / 1e9 > _ABANDONED_SECONDS

    def _touch(self, folder: str) -> None:
        if not self.atomic_rename:
            self.write(f"{folder}/{_HEARTBEAT_FILE}", b"")
            return
        with _as_os_error(folder):
            self._files.setTimes(self._java(folder), int(time.time() * 1000), -1)

    def _move_if_absent(self, source: str, target: str) -> None:
        """By a conditional write. Some services take the condition and ignore it, so it is tried on the source."""
        unsafe = "so two writers could overwrite each other"
        with _as_os_error(target):
            can_ask = self._files.hasPathCapability(self._java(target), _IF_ABSENT)
        if not can_ask:
            raise UsageError(
                f"{self.root} has no atomic rename, and its connector makes no conditional writes, {unsafe}. "
                "Use s3a:// with Hadoop 3.4.2 or later, as Spark has from 4.1 on; or HDFS."
            )
        with self.open(source) as file:
            data = file.read()
        if self._write_if_absent(source, b""):
            # An honest service takes that write too if another process has just removed the source. It takes no second.
            if not self._write_if_absent(source, b""):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), source)
            raise UsageError(
                f"{self.root}: the service ignores conditional writes (If-None-Match), {unsafe}. "
                "Use one that honours them, or HDFS."
            )
        if not self._write_if_absent(target, data):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        self.remove(source)

    def _write_if_absent(self, path: str, data: bytes) -> bool:
        with _as_os_error(path):
            try:
                # With `overwrite`, Hadoop takes no look of its own, and the service alone decides.
                _fill(self._files.createFile(self._java(path)).overwrite(True).must(_IF_ABSENT, "true").build(), data)
            except Py4JJavaError as error:
                # What Hadoop makes of the answer "412 Precondition Failed".
                if error.java_exception.getClass().getSimpleName() != "RemoteFileChangedException":
                    raise
                return False
        return True

    @cached_property
    def _working_folder(self) -> str:
        return str(self._files.getWorkingDirectory().toUri().getPath())

    @cached_property
    def _context(self) -> Any:
        return self._package.FileContext.getFileContext(self._files.getUri(), self._settings)

    def _java(self, path: str) -> Any:
        return self._path_class(self.resolve(path))

    def _entry(self, path: str, is_folder: bool, size: int, modified_ms: int) -> Entry:
        path, modified = self.resolve(path), modified_ms * 1_000_000
        if not self.atomic_rename:
            # Of one object, a listing may give the milliseconds while a look at it gives whole seconds.
            modified -= modified % 1_000_000_000
        return Entry(path, is_folder, size, modified, path, modified)


class _Reader(io.RawIOBase):
    def __init__(self, path: str, stream: Any, size: int) -> None:
        self._path, self._stream, self._size, self._position = path, stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "seek before the start of the file", self._path)
        self._position = position
        return position

    def readinto(self, target: Any) -> int:
        wanted = min(len(target), _BYTES_PER_CALL, self._size - self._position)
        if wanted <= 0:
            return 0
        with _as_os_error(self._path):
            self._stream.seek(self._position)
            data = self._stream.readNBytes(wanted)
        target[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_BYTES_PER_CALL), b""))

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _as_os_error(self._path):
                self._stream.close()


def _fill(stream: Any, data: bytes) -> None:
    try:
        for start in range(0, len(data), _BYTES_PER_CALL):
            part = data[start : start + _BYTES_PER_CALL]
            stream.write(part, 0, len(part))
    finally:
        stream.close()


@contextmanager
def _as_os_error(path: str) -> Iterator[None]:
    """Callers handle every file system alike."""
    try:
        yield
    except Py4JJavaError as error:
        kind, message = error.java_exception.getClass().getSimpleName(), error.java_exception.getMessage() or ""
        number = errno.ENOTDIR if "is not a directory" in message else _ERRNOS.get(kind, errno.EIO)
        raise OSError(number, f"{kind}: {_first_line(message)}", path) from error
    except CapturedException as error:
        raise OSError(errno.EINVAL, _first_line(str(error)), path) from error


def _first_line(message: str) -> str:
    return message.partition("\n")[0][:300].rstrip(".")
