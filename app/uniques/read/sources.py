"""From what the user names to one source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby
from typing import Any

from uniques.formats.reading import Reading
from uniques.fs.locate import FileSystems
from uniques.read.files.listing import InputFile, Listing
from uniques.read.files.source import FileSource
from uniques.read.frames import FrameSource
from uniques.read.plan import Plan
from uniques.read.scan import Scan, Source
from uniques.read.tables.snapshot import Snapshot
from uniques.read.tables.source import table_source
from uniques.read.task import Task


@dataclass(frozen=True)
class InTurn:
    """Several sources, one after the other."""

    sources: Sequence[Source]
    reading: Reading

    def type_of(self, column: str) -> str | None:
        kinds = {source.type_of(column) for source in self.sources}
        return None if len(kinds) > 1 else kinds.pop()

    def preview(self, task: Task) -> None:
        self.sources[0].preview(task)

    def pruned(self, plan: Plan) -> "InTurn":
        return replace(self, sources=[source.pruned(plan) for source in self.sources])

    def scan(self, task: Task) -> Scan:
        return reduce(Scan.then, (source.scan(task) for source in self.sources))


def open_source(
    inputs: Sequence[Any], reading: Reading, filesystems: FileSystems, protect: Callable[[set[str]], None]
) -> Source:
    """`protect` is given every file and folder of the input, to refuse an output that would touch one."""
    listing, session = Listing.of(inputs, filesystems), filesystems.session
    protect(listing.places)
    sources: list[Source] = []
    passed_over = listing.passed_over
    for are_files, alike in groupby(listing.inputs, lambda each: isinstance(each, InputFile)):
        items: list[Any] = list(alike)
        if are_files:
            sources.append(FileSource(session, items, reading, passed_over))
            passed_over = []
            continue
        for item in items:
            if isinstance(item, Snapshot):
                sources.append(table_source(session, item, reading))
            else:
                sources.append(FrameSource(session, partial(lambda frame: frame, item), reading))
    return InTurn(sources, reading) if sources[1:] else sources[0]
