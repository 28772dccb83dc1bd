"""Patterns on a remote file system, by the rules of local ones. Hadoop's own would read `**` as `*`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from uniques.fs.filesystem import Entry, FileSystem


def matches(filesystem: FileSystem, root: str, pattern: str) -> list[Entry]:
    """`pattern` is absolute, without the root. Hadoop's `{a,b}` works too."""
    found = (entry for one in alternatives(pattern) for entry in _walk(filesystem, root, one.split("/")[1:]))
    return sorted(set(found), key=lambda entry: entry.path)


def alternatives(pattern: str) -> list[str]:
    """The patterns that `{a,b}` stands for."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [one for choice in braces[1].split(",") for one in alternatives(before + choice + after)]


def _walk(filesystem: FileSystem, path: str, parts: list[str]) -> Iterator[Entry]:
    if parts and not set(parts[0]) & set("*?["):
        yield from _walk(filesystem, f"{path}/{parts[0]}", parts[1:])
        return
    entry = filesystem.stat(path)
    if entry and not parts:
        yield entry
    if not (entry and entry.is_folder and parts):
        return
    part, rest = parts[0], parts[1:]
    if part == "**":
        yield from _walk(filesystem, path, rest)
    for child in filesystem.children(path):
        if not fnmatchcase(child.name, part) or (child.name.startswith(".") and not part.startswith(".")):
            continue
        if not rest:
            yield child
        elif child.is_folder:
            yield from _walk(filesystem, child.path, parts if part == "**" else rest)
