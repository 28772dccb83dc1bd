"""Makes the manifest's entry for each parsed file, with what it inherits from its loaded version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from uniques.store.ingest.contents import Content
from uniques.store.ingest.identity import ADDED, GROWN, Arrival, judge_paths
from uniques.store.options import LoadOptions
from uniques.store.repeats.deliveries import job_of
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import Source


@dataclass
class Entrant:
    """A parsed file or table."""

    source: Source
    outcome: str = ADDED
    # The loaded versions that it is a longer form of. It has the number of the first, unless --from is given.
    extends: list[Source] = field(default_factory=list)
    # The loaded files that it has been written over.
    overwrites: list[Source] = field(default_factory=list)


def entrants_of(
    draft: Draft, arrivals: Sequence[Arrival], measured: Sequence[Mapping[str, Any]], options: LoadOptions
) -> list[Entrant]:
    """`measured` is what parsing has told of each arrival."""
    start, sources = draft.base.next_source, []
    jobs: dict[str | int, int] = {}
    for number, (arrival, facts) in enumerate(zip(arrivals, measured, strict=True), start):
        content = arrival.content
        identity = (content.path, content.digest, content.size, content.head, content.ends_line)
        delivery = jobs.setdefault(job_of(content.path) or number, number)
        source = Source(number, *identity, since=draft.version, delivery=delivery, lines=content.lines, **facts)
        sources.append(_inheriting(source, arrival, options, draft.version))
    draft.update(next_source=start + len(arrivals))
    if not options.replace_days:
        judge_paths(arrivals, sources, draft.manifest, options, _is_there)
    return [Entrant(s, a.outcome, a.extends, a.overwrites) for s, a in zip(sources, arrivals, strict=True)]


def _inheriting(source: Source, arrival: Arrival, options: LoadOptions, version: int) -> Source:
    old = next(iter(arrival.extends), None)
    # Days that --add brings back still count once.
    is_added = options.add and not (old and old.lost_days and arrival.outcome != GROWN)
    source = replace(source, added_in=version if is_added else old.added_in if old else 0)
    if options.from_:
        return source
    digests = [*(digest for each in arrival.extends for digest in (*each.earlier, each.digest)), *arrival.outdates]
    source = replace(source, earlier=[digest for digest in dict.fromkeys(digests) if digest != source.digest])
    if old is None:
        return source
    if arrival.outcome != GROWN or options.replace_days:
        return replace(source, number=old.number)
    return replace(source, number=old.number, since=old.since, lost_days=old.lost_days, replaced=old.replaced)


def _is_there(beside: Content, path: str) -> bool:
    """A member of an archive is taken to be."""
    return "!" in path or beside.file.filesystem.stat(path) is not None
