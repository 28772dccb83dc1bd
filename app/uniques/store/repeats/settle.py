"""Decides what becomes of the records that a load's files share with each other and with loaded ones."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from uniques.errors import DataError
from uniques.store.options import LoadOptions
from uniques.store.repeats.corrections import Corrections, Covered, may_share_a_cut
from uniques.store.repeats.deliveries import Delivery, Pair, as_deliveries, joined, rivals
from uniques.store.repeats.lines import FindLines, Lines
from uniques.store.repeats.once import count_once
from uniques.store.repeats.ticks import by_grain
from uniques.store.repeats.twins import Twins
from uniques.store.repeats.untimed import Untimed
from uniques.store.table.days import day_text
from uniques.store.table.draft import Draft
from uniques.store.table.firsts import take_back_first_days
from uniques.store.table.instants import less_spans, restate
from uniques.store.table.manifest import DAY, INSTANTS, REPEATS, SOURCE, Source


@dataclass(frozen=True)
class Newcomers:
    """The sources of a load, by number. The draft holds them and their instants, and they have no visits yet."""

    numbers: Collection[int]
    find_lines: FindLines
    # The loaded version of each file that has grown or is loaded again.
    before: Mapping[int, Source]
    # The loaded files that each has been written over.
    overwrites: Mapping[int, Collection[int]]


@dataclass
class Outcome:
    twins: list[Pair] = field(default_factory=list)
    replaced: list[Covered] = field(default_factory=list)

    @property
    def replaces_new_files(self) -> bool:
        return any(each.earlier.is_new for each in self.replaced)


def settle(draft: Draft, new: Newcomers, options: LoadOptions) -> Outcome:
    """Raises if that takes the user's word."""
    may_replace = options.replace
    sources = [source for source in draft.manifest.sources if source.number in new.numbers or not options.replace_days]
    order = as_deliveries(sources, new.numbers, {n for each in new.overwrites.values() for n in each})
    same_path = _at_the_same_path(order, new)
    pairs = [pair for pair in dict.fromkeys([*same_path, *rivals(order)]) if not _were_added(pair)]
    timed = [pair for pair in pairs if pair[1].sources[0].has_instants and pair[0].meets(pair[1])]
    twins, pages = Twins(draft, Lines(new.find_lines, timed), options).among(timed)
    same_path = [pair for pair in same_path if pair not in pages]
    if not may_replace:
        _refuse_overwritten(same_path, twins)
    twins += [pair for pair in same_path if pair[1].sources[0].has_instants and pair not in twins]

    overwritten = {earlier for _, earlier in same_path}
    doubtful = [pair for pair in twins if not (pair in pages or _may_lack_records(draft, pair, new, may_replace))]
    corrected = [
        each
        for grain, some in by_grain(doubtful).items()
        for each in Corrections(draft, some, order, overwritten, grain).found(may_replace)
    ]
    if corrected and not may_replace:
        raise _refusal(corrected, order)
    _give_way(draft, corrected, new.numbers)
    for untimed in _untimed(draft, [pair for pair in pairs if not pair[1].sources[0].has_instants], new):
        if not (may_replace or options.add):
            untimed.refuse_repeats()
        elif may_replace and ((is_overwritten := untimed.earlier in overwritten) or untimed.likeness >= 0.5):
            corrected.append(untimed.give_way(is_overwritten))
    _book(draft, corrected)

    parted = {(one, each.earlier) for each in corrected for one in each.later if not may_share_a_cut(one, each.earlier)}
    if twins := [pair for pair in twins if pair not in parted]:
        count_once(draft, twins, order)
    return Outcome(twins, corrected)


def _at_the_same_path(order: Sequence[Delivery], new: Newcomers) -> list[Pair]:
    holders = {source.number: delivery for delivery in order for source in delivery.sources}
    links = ((number, old) for number, olds in new.overwrites.items() for old in olds)
    return list(dict.fromkeys((holders[a], holders[b]) for a, b in links if a in holders and b in holders))


def _were_added(pair: Pair) -> bool:
    """Whether --add has let both count. That holds when one of them grows."""
    one, other = (delivery.sources[0] for delivery in pair)
    return any(ours.added_in and theirs.since <= ours.added_in for ours, theirs in ((one, other), (other, one)))


def _may_lack_records(draft: Draft, pair: Pair, new: Newcomers, may_replace: bool) -> bool:
    """An older export cannot have the records that came late. Nor is a file that the store knows a correction."""
    later, earlier = pair
    if old := new.before.get(later.number):
        theirs = next((s for s in draft.base.sources if s.number == earlier.number), earlier.sources[0])
        if old.digest == later.sources[0].digest or theirs.delivery in old.twins or old.delivery in theirs.twins:
            return True
    return not may_replace and earlier.has_moved_on_from(later)


def _refuse_overwritten(same_path: Sequence[Pair], twins: Collection[Pair]) -> None:
    """New content at a loaded path needs the user's word, unless it is the next of a series of exports."""
    for later, earlier in same_path:
        is_twin = (later, earlier) in twins
        if is_twin and later.span_beside(earlier)[0] > earlier.span_beside(later)[0]:
            continue
        is_staggered = later.has_moved_on_from(earlier) or earlier.has_moved_on_from(later)
        is_same_time = later.meets(earlier) and not is_staggered
        is_unknown = not earlier.sources[0].has_instants and later.meets(earlier)
        corrects = (
            is_twin or is_unknown or (not later.is_log and (is_same_time or later.day_range == earlier.day_range))
        )
        cures = ["--replace if it corrects that file", "--add if the records of both are to count"]
        raise DataError(
            f"{later.name}: another file was loaded from this path, and this one does not follow it in time. "
            f"Nothing was loaded.\nGive {', or '.join(cures if corrects else reversed(cures))}."
        )


def _refusal(corrected: Sequence[Covered], order: Sequence[Delivery]) -> DataError:
    covered = max(corrected, key=lambda each: each.lacking)
    later, earlier = covered.later[-1], covered.earlier
    cure = _cure_for_a_cut_day(later, corrected, order) or (
        "Give --replace if it corrects that file, whose other days then stay; or --add if all records of both are to "
        "count. If it is only a part of that file, leave it out."
    )
    return DataError(
        f"{later.name}: it repeats {earlier.name}, but lacks {covered.lacking:,} of the {covered.records:,} records "
        f"that this has for the same time. Nothing was loaded.\n{cure}"
    )


def _cure_for_a_cut_day(later: Delivery, corrected: Sequence[Covered], order: Sequence[Delivery]) -> str | None:
    """Dates cannot tell an export that starts at noon from a correction, and --replace would drop that morning."""
    first, last = later.day_range
    repeated = [each.earlier for each in corrected]
    lacking_days = {day for each in corrected for day in each.lacking_days}
    if later.has_clock or lacking_days != {first} or not any(map(later.has_moved_on_from, repeated)):
        return None
    # --replace-days must drop no other file's records, and the first day must be whole without the new file.
    others = [each for each in order if each is not later and (each.is_new or each.meets(later))]
    is_alone = all(each in repeated and not each.is_new for each in others)
    if is_alone and any(each.day_range[1] > first for each in repeated):
        cure = f"load it with --replace-days --from {day_text(first + 1)} --to {day_text(last)}"
    else:
        cure = "export it again from that day's start"
    return (
        f"All that it lacks is of its first day, {day_text(first)}. If it starts in the middle of that day, {cure}. "
        "If those records are to be dropped, give --replace."
    )


def _give_way(draft: Draft, corrected: Sequence[Covered], new: Collection[int]) -> None:
    spans = [(source.number, *span) for each in corrected for source in each.earlier.sources for span in each.spans]
    numbers = {number for number, *_ in spans}
    days = sorted({day + shift for each in corrected for day in _days_covered(each) for shift in (-1, 0, 1)})
    for table in (INSTANTS, REPEATS):
        parts = [part for part in draft.manifest.holding(table, SOURCE, numbers) if part.reaches_any(DAY, days)]
        draft.rewrite(table, parts, lambda rows: less_spans(draft, rows, spans))
    restate(draft, numbers.difference(new))


def _days_covered(covered: Covered) -> set[int]:
    return covered.days.union(*(range(each.day_range[0], each.day_range[1] + 1) for each in covered.later))


def _untimed(draft: Draft, pairs: Sequence[Pair], new: Newcomers) -> list[Untimed]:
    later: dict[Delivery, list[Delivery]] = defaultdict(list)
    for one, earlier in pairs:
        later[earlier].append(one)
    found = []
    for earlier, ones in later.items():
        olds = [new.before[s.number] for one in ones for s in one.sources if s.number in new.before]
        found.append(Untimed(draft, earlier, ones, [(old.span[0], old.span[1]) for old in olds if old.span]))
    return found


def _book(draft: Draft, corrected: Sequence[Covered]) -> None:
    """A replaced file stays known, and gets no records in the replaced time when it grows."""
    covers: dict[int, list[Covered]] = defaultdict(list)
    heirs: dict[int, list[int]] = defaultdict(list)
    for each in corrected:
        for source in each.earlier.sources:
            covers[source.number].append(each)
        heirs[each.earlier.sources[0].delivery] += [later.sources[0].delivery for later in each.later]
        take_back_first_days(draft, each.earlier.sources, _days_covered(each))

    def booked(source: Source) -> Source:
        for each in covers[source.number]:
            had = next(old for old in each.earlier.sources if old.number == source.number)
            lost = {*source.lost_days, *_days_covered(each).intersection([*had.days, *had.repeat_days])}
            spans = joined([*each.spans, *((first, last) for first, last in source.replaced)])
            source = replace(source, lost_days=sorted(lost), replaced=[list(span) for span in spans])
        # What it repeats of the replaced file, it repeats of the correction.
        twins = {*source.twins, *(heir for twin in source.twins for heir in heirs.get(twin, ()))}
        return replace(source, twins=sorted(twins))

    if corrected:
        draft.update(sources=list(map(booked, draft.manifest.sources)))
