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
from uniques.plan.own_options import Own, with_own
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


@dataclass(frozen=True)
class WithOwnRules(Source):
    """Files whose values are read by other rules than the rest of the input's."""

    source: Source
    own: Own

    @property
    def size(self) -> int:
        return self.source.size

    def type_of(self, column: str) -> str | None:
        return self.source.type_of(column)

    def preview(self, task: Task) -> None:
        self.source.preview(self._task(task))

    def pruned(self, engine: Engine, columns: Columns) -> Source:
        return replace(
            self, source=self.source.pruned(engine, replace(columns, rules=with_own(columns.rules, self.own)))
        )

    def scan(self, engine: Engine, task: Task) -> Scan:
        return self.source.scan(engine, self._task(task))

    def _task(self, task: Task) -> Task:
        rules = with_own(task.rules, self.own)
        return replace(task, rules=rules, sieve=task.sieve and replace(task.sieve, rules=rules))


def source_of(listing: Listing, reading: Reading) -> Source:
    sources: list[Source] = []
    passed_over = listing.passed_over
    for (are_files, layout, own), alike in groupby(listing.inputs, _kind):
        items: list[Any] = list(alike)
        if are_files:
            sources.append(with_own_options(FileSource(items, replace(reading, result=layout), passed_over), own))
            passed_over = []
        else:
            sources += map(_whole_source, items)
    return in_turn(sources)


def in_turn(sources: Sequence[Source]) -> Source:
    return InTurn(sources) if sources[1:] else sources[0]


def with_own_options(source: FileSource, own: Own) -> Source:
    return WithOwnRules(replace(source, reading=with_own(source.reading, own)), own) if own else source


def _whole_source(item: Any) -> Source:
    if isinstance(item, Source):
        return item
    if isinstance(item, Snapshot):
        return table_source(item)
    if is_in_memory(item):
        from uniques.read.memory import MemorySource  # noqa: PLC0415 - loads pandas

        return MemorySource(item)
    return FrameSource(item)


def _kind(item: Any) -> tuple[bool, Any, Own]:
    """Files that are read in the same way form one source."""
    return (True, item.result, item.own) if isinstance(item, InputFile) else (False, None, ())
