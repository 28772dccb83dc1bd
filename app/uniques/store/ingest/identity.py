"""Decides what each input is to the store: a copy, a grown file, a rotation, a correction or a new one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from uniques.errors import DataError
from uniques.store.ingest.contents import Content, known_digests
from uniques.store.ingest.fingerprints import HEAD_DIGITS, HEAD_RECORDS
from uniques.store.options import LoadOptions
from uniques.store.table.manifest import Manifest, Source
from uniques.values.times import DAY, SECOND

ADDED, GROWN, ROTATED, CORRECTED, RELOADED = "added", "grown", "rotated", "corrected", "reloaded"
LOADED_BEFORE = "loaded before"
_ROTATION_OVERLAP = 600 * SECOND


@dataclass(eq=False)
class Arrival:
    """A content that is to be parsed."""

    content: Content
    outcome: str = ADDED
    # The loaded versions that it is a longer form of, and those that it corrects.
    extends: list[Source] = field(default_factory=list)
    corrects: list[Source] = field(default_factory=list)
    # The digests of versions that came with it, and lost to it.
    outdates: list[str] = field(default_factory=list)


@dataclass
class Plan:
    arrivals: list[Arrival] = field(default_factory=list)
    # Each skipped path, with why.
    skipped: list[tuple[str, str]] = field(default_factory=list)


def plan_load(contents: Sequence[Content], manifest: Manifest, options: LoadOptions) -> Plan:
    """All that can be told before parsing. `judge_paths` and `repeats` do the rest, which takes the records.

    With `--replace-days` a loaded file is parsed again, since its records are among those that are to stand.
    """
    plan, known = Plan(), {} if options.replace_days else known_digests(manifest)
    new: dict[str, Content] = {}
    for content in contents:
        if source := known.get(content.digest):
            version = "a copy" if source.digest == content.digest else "an earlier version"
            is_itself = source.digest == content.digest and source.path.startswith(content.path)
            plan.skipped.append((content.path, LOADED_BEFORE if is_itself else f"{version} of {source.path}"))
        elif (first := new.setdefault(content.digest, content)) is not content:
            plan.skipped.append((content.path, f"a copy of {first.path}"))

    longer = {digest: content for content in sorted(new.values(), key=lambda c: c.size) for digest in content.prefixes}
    loaded = {source.digest: source for source in manifest.sources}
    for content in new.values():
        if content.digest in longer:
            plan.skipped.append((content.path, f"an earlier version of {longer[content.digest].path}"))
            continue
        own = sorted(digest for digest in content.prefixes if longer[digest] is content)
        extends = [loaded[digest] for digest in (content.digest, *own) if digest in loaded]
        outdates = [digest for digest in own if digest not in loaded]
        outcome = RELOADED if content.digest in loaded else GROWN if extends else ADDED
        plan.arrivals.append(Arrival(content, outcome, extends, outdates=outdates))
    if not options.add:
        _judge_heads(plan, [] if options.replace_days else manifest.sources, options.replace)
    return plan


def judge_paths(
    arrivals: Sequence[Arrival], parsed: Sequence[Source], manifest: Manifest, options: LoadOptions
) -> None:
    """New content at a loaded path is a rotation, or needs the user's word. `parsed` describes each arrival."""
    loaded = {source.number: source for source in manifest.sources}
    successors = {
        old.number: new
        for arrival, new in zip(arrivals, parsed, strict=True)
        for old in (*arrival.extends, *arrival.corrects)
    }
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
        elif options.replace:
            arrival.outcome, arrival.corrects, successors[old.number] = CORRECTED, [old], new
        else:
            raise in_doubt(new.path, "another file was loaded from this path, and this one does not follow it in time")


def is_rotation(old: Source, new: Source) -> bool:
    if old.head[:HEAD_DIGITS] == new.head[:HEAD_DIGITS]:
        return False
    if not old.span or not new.span:
        # One of them has nothing that could be counted twice.
        return not old.span
    if old.has_clock and new.has_clock:
        return new.span[0] > old.span[0] and new.span[0] >= old.span[1] - _ROTATION_OVERLAP
    return new.span[0] // DAY > old.span[1] // DAY


def _judge_heads(plan: Plan, loaded: Sequence[Source], may_replace: bool) -> None:
    """Of files that start with the same records, only one may stay: with `--replace`, the last to come."""
    extended = {source.number for arrival in plan.arrivals for source in arrival.extends}
    starts: dict[str, list[Source | Arrival]] = defaultdict(list)
    for source in loaded:
        if source.number not in extended:
            starts[source.head[:HEAD_DIGITS]].append(source)
    # Grown files first: they stand for loaded ones, and are in no doubt themselves.
    for arrival in sorted(plan.arrivals, key=lambda arrival: not arrival.extends):
        content = arrival.content
        alike = starts[content.head[:HEAD_DIGITS]]
        for rival in list(alike) if content.head and not (arrival.extends or content.folders) else ():
            other = rival.content if isinstance(rival, Arrival) else rival
            if not _start_alike(content, other):
                continue
            if not may_replace:
                raise in_doubt(content.path, f"it starts with the same records as {other.path}, but is another file")
            if 2 * content.size <= other.size and content.path != other.path:
                # It may be only a part of the other. Their records tell whether the load has the rest.
                continue
            alike.remove(rival)
            arrival.outcome = CORRECTED
            if isinstance(rival, Arrival):
                arrival.corrects += [*rival.extends, *rival.corrects]
                arrival.outdates += [*rival.outdates, other.digest]
                plan.arrivals.remove(rival)
                plan.skipped.append((other.path, f"replaced by {content.path}"))
            else:
                arrival.corrects.append(rival)
        alike.append(arrival)


def _start_alike(one: Content, other: Content | Source) -> bool:
    """Over as many records as both have, less a last line that may be half written."""
    length = min(_whole_records(one), _whole_records(other))
    return one.head[:length] == other.head[:length]


def _whole_records(file: Content | Source) -> int:
    may_be_cut = not file.ends_line and HEAD_DIGITS < len(file.head) < HEAD_RECORDS * HEAD_DIGITS
    return len(file.head) - HEAD_DIGITS * may_be_cut


def in_doubt(path: str, why: str) -> DataError:
    return DataError(
        f"{path}: {why}. Nothing was loaded.\n"
        "Give --replace if it corrects that file, or --add if the records of both are to count."
    )
