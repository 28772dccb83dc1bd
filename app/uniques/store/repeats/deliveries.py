"""What is compared for repeated records: a file, or the part files that one job wrote together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from uniques.formats.logs.formats import LOG_FORMATS
from uniques.store.table.manifest import Source
from uniques.values.times import DAY, SECOND

# A part's folder, and the rest of its name after the number. Spark, Hadoop and Hive name parts so in any folder.
_PART = re.compile(r"(.*[/!])(?:part-(?:[mr]-)?\d{5,}|\d{6}_\d+)(\D[^/]*)?")
# In a `key=value` folder, a plainer number is a part's too.
_PART_OF_A_PARTITION = re.compile(r"(.*=[^/]*/)(?:part|data)?[-_]?\d{1,5}(\D[^/]*)?")
# A log's lines are not quite in order of time, so the two sides of a cut may overlap by so much.
CUT_OVERLAP = 600 * SECOND
# Fewer records may all be on the hour by chance.
_TELLING_RECORDS = 16
# The first and last instant of some time, both included.
Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Delivery:
    sources: Sequence[Source]
    is_new: bool

    @cached_property
    def number(self) -> int:
        """No other delivery of the comparison has it."""
        return self.sources[0].number

    @cached_property
    def span(self) -> Span:
        return min(source.span[0] for source in self.sources), max(source.span[1] for source in self.sources)

    @cached_property
    def job(self) -> str | None:
        return job_of(self.sources[0].path)

    @property
    def name(self) -> str:
        more = len(self.sources) - 1
        return self.sources[0].path + (f" and {more:,} more part{'s' * (more > 1)}" if more else "")

    @property
    def folder(self) -> str:
        return self.sources[0].path.rpartition("/")[0]

    @property
    def records(self) -> int:
        return sum(source.counts.get("kept", 0) for source in self.sources)

    @cached_property
    def has_clock(self) -> bool:
        return any(source.has_clock for source in self.sources)

    @cached_property
    def grain(self) -> int:
        """How exactly it gives its times. One instant does not tell, and a web log always has the seconds."""
        if not self.has_clock:
            return DAY
        is_telling = sum(sum(source.counts.values()) for source in self.sources) >= _TELLING_RECORDS
        most = SECOND if self.is_log or self.span[0] == self.span[1] else DAY if is_telling else 60 * SECOND
        return min(most, self._whole_in)

    @cached_property
    def _whole_in(self) -> int:
        return min(source.grain for source in self.sources) if self.has_clock else DAY

    @cached_property
    def _steady_in(self) -> int:
        """Times that are all at half past some minute come from a schedule, and are no finer than whole minutes."""
        return max(self._whole_in, min(source.pace for source in self.sources))

    @property
    def is_log(self) -> bool:
        return self.sources[0].format in LOG_FORMATS

    @cached_property
    def day_range(self) -> tuple[int, int]:
        """The first and last day of its records, counted or not."""
        days = [day for source in self.sources for day in (*source.days, *source.repeat_days, *source.lost_days)]
        return min(days), max(days)

    def grain_with(self, other: "Delivery") -> int:
        """What the times of both are cut to, to be compared. 1 leaves them as they are."""
        are_timed = self.sources[0].has_instants and other.sources[0].has_instants
        coarser = max(self.grain, other.grain)
        return coarser if are_timed and min(self._steady_in, other._steady_in) < coarser else 1

    def span_beside(self, other: "Delivery") -> Span:
        """Its span, cut to the grain in which the two are compared."""
        grain = self.grain_with(other)
        first, last = self.day_range if grain == DAY else (end // grain for end in self.span)
        return first * grain, last * grain

    def shared_span(self, other: "Delivery") -> Span:
        """It ends before it starts if they share no time."""
        ours, theirs = self.span_beside(other), other.span_beside(self)
        return max(ours[0], theirs[0]), min(ours[1], theirs[1])

    def meets(self, other: "Delivery") -> bool:
        first, last = self.shared_span(other)
        return first <= last

    def has_moved_on_from(self, other: "Delivery") -> bool:
        """As tonight's export of the last seven days has from last night's."""
        ours, theirs = self.span_beside(other), other.span_beside(self)
        return ours[0] > theirs[0] and ours[1] > theirs[1]


# A new delivery, and one that came before it.
Pair = tuple[Delivery, Delivery]


def job_of(path: str) -> str | None:
    """What the names of all the part files of one job have in common. None for any other file."""
    found = _PART.fullmatch(path) or _PART_OF_A_PARTITION.fullmatch(path)
    return f"{found[1]}*{found[2] or ''}" if found else None


def as_deliveries(sources: Iterable[Source], new: Collection[int], apart: Collection[int]) -> list[Delivery]:
    """The loaded ones first, then the new ones by their last day, and else as given.

    Sources that are `apart` have been written over, and so are not one delivery with the parts that still stand.
    """
    grouped: dict[tuple[int, bool], list[Source]] = defaultdict(list)
    for source in sources:
        if source.span and source.days:
            grouped[source.delivery, source.number in apart].append(source)
    found = [Delivery(members, members[0].number in new) for members in grouped.values()]
    return sorted(found, key=lambda delivery: (delivery.is_new, delivery.span[1] // DAY))


def rivals(deliveries: Sequence[Delivery]) -> Iterator[Pair]:
    """The pairs that could repeat each other. Most nights there is none."""
    for place, later in enumerate(deliveries):
        if later.is_new:
            for earlier in deliveries[:place]:
                if later.meets(earlier) and not (later.job and later.job == earlier.job):
                    yield later, earlier


def joined(spans: Iterable[Span]) -> list[Span]:
    """The same time, in spans that do not overlap."""
    found: list[Span] = []
    for first, last in sorted(spans):
        if found and first <= found[-1][1]:
            found[-1] = found[-1][0], max(last, found[-1][1])
        else:
            found.append((first, last))
    return found
