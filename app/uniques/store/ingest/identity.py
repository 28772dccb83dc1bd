"""Decides by its bytes and path what each input is to the store: a copy, a grown file, a rotation or a new one."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from uniques.errors import DataError
from uniques.store.ingest.contents import Content, known_digests
from uniques.store.ingest.fingerprints import HEAD_DIGITS
from uniques.store.options import LoadOptions
from uniques.store.repeats.deliveries import CUT_OVERLAP, job_of
from uniques.store.table.days import runs, span_text
from uniques.store.table.manifest import Manifest, Source
from uniques.values.times import DAY

ADDED, GROWN, ROTATED, RELOADED = "added", "grown", "rotated", "reloaded"
LOADED_BEFORE = "loaded before"
_NAMED_RUNS = 3


@dataclass(eq=False)
class Arrival:
    """A content that is to be parsed."""

    content: Content
    outcome: str = ADDED
    # The loaded versions that it is a longer form of, and the other loaded files that it has been written over.
    extends: list[Source] = field(default_factory=list)
    overwrites: list[Source] = field(default_factory=list)
    # The digests of shorter versions that came with it.
    outdates: list[str] = field(default_factory=list)


@dataclass
class Plan:
    arrivals: list[Arrival] = field(default_factory=list)
    # Each skipped path, with why.
    skipped: list[tuple[str, str]] = field(default_factory=list)


def skippable(manifest: Manifest, options: LoadOptions) -> dict[str, Source]:
    """By digest, the loaded files that this load has no use for.

    With --replace-days a loaded file's records are among those that are to stand. --add brings back the days that a
    file has lost, and lets one count that was taken for a repeat from end to end.
    """
    if options.replace_days:
        return {}
    known = known_digests(manifest)
    wanting = (s for s in known.values() if s.lost_days or (s.repeat_days and not s.days)) if options.add else ()
    wanted = {source.digest for source in wanting}
    return {digest: source for digest, source in known.items() if digest not in wanted}


def plan_load(contents: Sequence[Content], manifest: Manifest, known: Mapping[str, Source]) -> Plan:
    """All that can be told before parsing. `judge_paths` and the package `repeats` do the rest."""
    plan = Plan()
    new: dict[str, Content] = {}
    for content in contents:
        if source := known.get(content.digest):
            plan.skipped.append((content.path, _why_skipped(content, source)))
        elif (first := new.setdefault(content.digest, content)) is not content:
            plan.skipped.append((content.path, f"a copy of {first.path}"))

    longer = {digest: content for content in sorted(new.values(), key=lambda c: c.size) for digest in content.prefixes}
    loaded: dict[str, list[Source]] = defaultdict(list)
    for source in reversed(manifest.sources):
        loaded[source.digest].append(source)
    for content in new.values():
        if content.digest in longer:
            plan.skipped.append((content.path, f"an earlier version of {longer[content.digest].path}"))
            continue
        own = sorted(digest for digest in content.prefixes if longer[digest] is content)
        extends = [source for digest in (content.digest, *own) for source in loaded[digest]]
        outdates = [digest for digest in own if not loaded[digest]]
        outcome = RELOADED if loaded[content.digest] else GROWN if extends else ADDED
        plan.arrivals.append(Arrival(content, outcome, extends, outdates=outdates))
    return plan


def judge_paths(
    arrivals: Sequence[Arrival],
    parsed: Sequence[Source],
    manifest: Manifest,
    options: LoadOptions,
    is_there: Callable[[Content, str], bool],
) -> None:
    """New content at a loaded path is a rotation, or has been written over the old. `parsed` describes each arrival."""
    loaded = {source.number: source for source in manifest.sources}
    successors = {old.number: new for arrival, new in zip(arrivals, parsed, strict=True) for old in arrival.extends}
    jobs = set()
    for arrival, new in zip(arrivals, parsed, strict=True):
        old = loaded.get(manifest.paths.get(new.path, -1))
        if old is None or arrival.outcome != ADDED or not new.head:
            continue
        if is_rotation(successors.get(old.number, old), new):
            arrival.outcome = ROTATED
        elif options.add:
            continue
        elif old.number in successors:
            raise DataError(
                f"{new.path}: the file that was loaded from there goes on as {successors[old.number].path}, and this "
                "one does not follow it in time. Give --add to count both; --replace has nothing to replace."
            )
        else:
            arrival.overwrites = [old]
            # A job that is run again may write fewer parts.
            if (job := job_of(new.path)) and job not in jobs:
                jobs.add(job)
                parts = (loaded[number] for path, number in manifest.paths.items() if job_of(path) == job)
                arrival.overwrites += [part for part in parts if not is_there(arrival.content, part.path)]


def is_rotation(old: Source, new: Source) -> bool:
    if old.head[:HEAD_DIGITS] == new.head[:HEAD_DIGITS]:
        return False
    if not old.span or not new.span:
        # One of them has nothing that could be counted twice.
        return not old.span
    if old.has_clock and new.has_clock:
        return new.span[0] > old.span[0] and new.span[0] >= old.span[1] - CUT_OVERLAP
    return new.span[0] // DAY > old.span[1] // DAY


def _why_skipped(content: Content, source: Source) -> str:
    if source.digest != content.digest:
        return f"an earlier version of {source.path}"
    why = LOADED_BEFORE if source.path.startswith(content.path) else f"a copy of {source.path}"
    if not source.lost_days:
        return why
    lost = [span_text(*ends) for ends in runs(source.lost_days)]
    days = ", ".join(lost[:_NAMED_RUNS]) + (" and more" if lost[_NAMED_RUNS:] else "")
    return f"{why}, but its records of {days} were replaced, unloaded or left out. --add brings them back"
