"""Finds the file system that a path is on."""

import re
from collections.abc import Callable

from uniques.engine.spark import Engine
from uniques.errors import UsageError
from uniques.storage.filesystem import FileSystem
from uniques.storage.local import LocalFiles

Locator = Callable[[str], FileSystem]


def locate(path: str, engine: Callable[[], Engine]) -> FileSystem:
    """`engine` starts a session, so it is called only for a path that needs one."""
    if re.match(r"(?!file:)[a-z][a-z0-9+.-]*://", path):
        raise UsageError(f"{path}: only local paths can be read.")
    return LocalFiles()
