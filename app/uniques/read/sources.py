"""From what the user names to one source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from typing import Any

from uniques.engines.engine import Engine
from uniques.formats.reading import Reading
from uniques.options import is_in_memory
from uniques.plan.columns import Columns
from uniques.read.files.listing import InputFile, Listing
from uniques.read.files.source import FileSource
from uniques.read.frames import FrameSource
from uniques.read.scan import Scan, Source
from uniques.read.tables.snapshot import Snapshot
from uniques.read.tables.source import table_source
from uniques.read.task import Task


@dataclass(frozen=True)
class InTurn(Source):
    """Several sources, one after the other."""

    sources: Sequence[Source]

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    @property
    def connectors(self) -> frozenset[str]:
        return frozenset(kind for source in self.sources for kind in source.connectors)

    def opened(self, engine: Engine) -> Source:
        return InTurn([source.opened(engine) for source in self.sources])

    def type_of(self, column: str) -> str | None:
        kinds = {source.type_of(column) for source in self.sources}
        return None if len(kinds) > 1 else kinds.pop()

    def preview(self, task: Task) -> None:
        self.sources[0].preview(task)

    def pruned(self, engine: Engine, columns: Columns) -> Source:
        return InTurn([source.pruned(engine, columns) for source in self.sources])

    def scan(self, engine: Engine, task: Task) -> Scan:
        return reduce(Scan.then, (source.scan(engine, task) for source in self.sources))


def source_of(listing: Listing, reading: Reading) -> Source:
    sources: list[Source] = []
    passed_over = listing.passed_over
    for (are_files, layout), alike in groupby(listing.inputs, _kind):
        items: list[Any] = list(alike)
        if are_files:
            sources.append(FileSource(items, replace(reading, result=layout), passed_over))
            passed_over = []
        else:
            sources += map(_whole_source, items)
    return InTurn(sources) if sources[1:] else sources[0]


def _whole_source(item: Any) -> Source:
    if isinstance(item, Source):
        return item
    if isinstance(item, Snapshot):
        return table_source(item)
    if is_in_memory(item):
        from uniques.read.memory import MemorySource  # noqa: PLC0415 - loads pandas

        return MemorySource(item)
    return FrameSource(item)


def _kind(item: Any) -> tuple[bool, Any]:
    """Files that are read in the same way form one source."""
    return (True, item.result) if isinstance(item, InputFile) else (False, None)
