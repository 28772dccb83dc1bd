"""Tells what the input files hold, reading no more of them than that takes."""

import sys
import time
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import Any

from uniques.engines.engine import Engine
from uniques.formats.reading import Reading
from uniques.fs.pipes import STANDARD_INPUT
from uniques.passwords import without_password
from uniques.plan.own_options import with_own
from uniques.read.files.each_file import each_file
from uniques.read.files.listing import InputFile
from uniques.read.files.own_options import by_options
from uniques.read.files.partitions import folders_of
from uniques.store.ingest import fingerprints
from uniques.store.ingest.fingerprints import HEAD_DIGITS
from uniques.store.table.manifest import Manifest, Source
from uniques.values.columns import fold

# A file can change twice within one tick of its file system's clock.
_AT_REST_NS = 2_000_000_000
_FEW_FILES = 16


@dataclass(eq=False)
class Content:
    """A file, or one member of an archive."""

    file: InputFile
    order: int
    # Resolved, with `!member` after an archive's.
    path: str
    digest: str
    size: int = 0
    ends_line: bool = True
    lines: str = ""
    head: str = ""
    # The digests of other contents that this one starts with.
    prefixes: set[str] = field(default_factory=set)
    # What its `key=value` folders add to its records. The same bytes in another such folder are other records.
    folders: str = ""


def known_digests(manifest: Manifest) -> dict[str, Source]:
    return {digest: source for source in manifest.sources for digest in (*source.earlier, source.digest)}


def place_of(file: InputFile) -> str:
    return STANDARD_INPUT if file.pipe else without_password(file.filesystem.resolve(file.entry.path))


def stamp_of(file: InputFile, reading: Reading) -> str | None:
    """What changes whenever the listed file does, or None if it is too fresh to tell."""
    entry, reading = file.entry, with_own(reading, file.own)
    is_at_rest = not file.pipe and time.time_ns() - entry.changed_ns > _AT_REST_NS
    chosen = "!".join(filter(None, (reading.member, reading.sheet)))
    return f"{entry.size} {entry.modified_ns} {entry.changed_ns} {chosen}" if is_at_rest else None


def read_digests(engine: Engine, files: Sequence[InputFile], reading: Reading) -> list[list[Content]]:
    answers: dict[InputFile, Any] = {}
    for own, alike in by_options(files).items():
        work = partial(fingerprints.digests, with_own(reading, own))
        answers.update(zip(alike, each_file(engine, alike, work), strict=True))
    return [
        [
            Content(file, order, place_of(file) + (f"!{name}" if name else ""), *facts)
            for order, (name, *facts) in enumerate(answers[file])
        ]
        for file in files
    ]


def survey(
    engine: Engine,
    files: Sequence[InputFile],
    reading: Reading,
    columns: Sequence[str],
    manifest: Manifest,
    known: Container[str],
) -> tuple[list[Content], dict[str, list[str]]]:
    """Every content in input order, the new ones with head and prefixes; and what to add to the manifest's `seen`.

    Contents count as new unless their digests are `known`.
    """
    loaded = known_digests(manifest)
    stamps = {file: stamp_of(file, reading) for file in files}
    found: dict[InputFile, list[Content]] = {}
    for file, stamp in stamps.items():
        before, *digests = manifest.seen.get(place := place_of(file), [""])
        if before == stamp and all(digest in known for digest in digests):
            found[file] = [Content(file, order, place, digest) for order, digest in enumerate(digests)]
    unread = [file for file in files if file not in found]
    found.update(zip(unread, read_digests(engine, unread, reading), strict=True))
    contents = [content for file in files for content in found[file]]
    for content in (content for file in unread for content in found[file] if content.digest not in loaded):
        content.folders = _folder_values(content.file, columns)
        content.digest = _in_folders(content.digest, content.folders)

    new = list({c.digest: c for c in reversed(contents) if c.digest not in known}.values())[::-1]
    alike = {own: [each for each in new if each.file.own == own] for own in by_options(files_of(new))}
    for own, some in alike.items():
        _add_heads(engine, some, with_own(reading, own), columns)
    for own, some in alike.items():
        _add_prefixes(engine, some, [*manifest.sources, *new], with_own(reading, own).member)
    seen = {place_of(file): [stamp, *(c.digest for c in found[file])] for file in unread if (stamp := stamps[file])}
    return contents, seen


def find_lines(engine: Engine, content: Content, reading: Reading, marks: Collection[str]) -> set[str]:
    member = with_own(reading, content.file.own).member
    (found,) = each_file(engine, [content.file], partial(fingerprints.marked_lines, member, content.order, marks))
    return set(found)


def have_changed(engine: Engine, contents: Sequence[Content], reading: Reading) -> bool:
    """Whether the bytes that were listed are no longer those that were surveyed. Growth leaves them as they were."""
    files = files_of(contents)
    touched = [file for file in files if not is_as_listed(file)]
    now = {(c.file, c.order): c.digest for members in read_digests(engine, touched, reading) for c in members}
    reread = set(touched)
    return any(_in_folders(now.get((c.file, c.order), ""), c.folders) != c.digest for c in contents if c.file in reread)


def is_as_listed(file: InputFile) -> bool:
    return file.filesystem.stat(file.entry.path) == file.entry


def was_rotated(file: InputFile) -> bool:
    """Whether it was moved, replaced or rewritten since it was listed, rather than added to."""
    listed, now = file.entry, file.filesystem.stat(file.entry.path)
    return now is None or now.identity != listed.identity or (now != listed and now.size <= listed.size)


def files_of(contents: Iterable[Content]) -> list[InputFile]:
    return list(dict.fromkeys(content.file for content in contents))


def _folder_values(file: InputFile, columns: Sequence[str]) -> str:
    folders = folders_of(file.name)
    return "".join(f"/{key}={folders[key].value!r}" for key in sorted(folders.keys() & set(map(fold, columns))))


def _in_folders(digest: str, folders: str) -> str:
    return sha256(f"{digest}{folders}".encode()).hexdigest() if folders else digest


def _add_heads(engine: Engine, contents: Sequence[Content], reading: Reading, columns: Sequence[str]) -> None:
    orders: dict[str, set[int]] = defaultdict(set)
    for content in contents:
        orders[content.file.entry.path].add(content.order)
    files, work = files_of(contents), partial(fingerprints.heads, reading, columns, dict(orders))
    # A head takes only the start of a file, so the size of a few files is no reason for a job.
    are_few = len(files) <= _FEW_FILES and all(content.order == 0 for content in contents)
    found = each_file(engine, files, work, sys.maxsize) if are_few else each_file(engine, files, work)
    answers = dict(zip(files, found, strict=True))
    for content in contents:
        content.head = answers[content.file][str(content.order)]


def _add_prefixes(
    engine: Engine, new: Sequence[Content], everything: Sequence[Content | Source], pattern: str | None
) -> None:
    """Only a content with the same first record can be a prefix, or one whose only record may be half written."""
    sizes_by_start: dict[str, set[int]] = defaultdict(set)
    for other in (other for other in everything if other.head):
        is_whole = other.ends_line or len(other.head) > HEAD_DIGITS
        sizes_by_start[other.head[:HEAD_DIGITS] if is_whole else "any"].add(other.size)
    digests = {other.digest for other in everything if other.head}
    longer, sizes = [], defaultdict[str, dict[int, set[int]]](dict)
    for content in new:
        alike = sizes_by_start[content.head[:HEAD_DIGITS]] | sizes_by_start["any"]
        if shorter := {size for size in alike if size < content.size}:
            longer.append(content)
            sizes[content.file.entry.path][content.order] = shorter
    files, work = files_of(longer), partial(fingerprints.prefixes, pattern, dict(sizes))
    answers = dict(zip(files, each_file(engine, files, work), strict=True))
    for content in longer:
        found = answers[content.file][str(content.order)]
        content.prefixes = {*found, *(_in_folders(digest, content.folders) for digest in found)} & digests
