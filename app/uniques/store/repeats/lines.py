"""Looks for a file's first and last lines in a new one. They show what ids and times alone cannot."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from uniques.store.repeats.deliveries import Delivery, Pair
from uniques.store.table.manifest import Source

# Which of these marks, each the checksum of a line, a new file has.
FindLines = Callable[[Source, Collection[str]], set[str]]
_A_RECORD_A_LINE = ("delimited", "jsonl", "track-log", "products")
_DIGITS = 8
# So many marks at each end of a file are sure to be of records.
END_LINES = 7


@dataclass(frozen=True)
class Lines:
    find: FindLines
    # All that may be asked about, so that a new file is read once for all its rivals.
    pairs: Sequence[Pair]
    _found: dict[Delivery, set[str]] = field(default_factory=dict)

    def share(self, pair: Pair) -> float | None:
        """Which share of the earlier one's marked lines the later has. None unless they are written alike."""
        hits = self._hits(pair)
        return sum(hits) / len(hits) if hits else None

    def has_one_end(self, pair: Pair) -> bool:
        """Whether the later has the lines at one end of the earlier, and none of those at the other."""
        (our_start, our_end), (their_start, their_end) = map(_ends, pair)
        if not (their_start and our_start.isdisjoint(their_start) and our_end.isdisjoint(their_end)):
            return False
        hits = self._hits(pair)
        return {sum(hits[:END_LINES]), sum(hits[-END_LINES:])} == {0, END_LINES}

    def _hits(self, pair: Pair) -> list[bool]:
        later, earlier = pair
        if not _are_written_alike(pair):
            return []
        if later not in self._found:
            wanted = {mark for one, other in self.pairs if one is later for mark in _marks(other)}
            self._found[later] = self.find(later.sources[0], wanted)
        return [mark in self._found[later] for mark in _marks(earlier)]


def have_a_seam(pair: Pair) -> bool:
    """Whether the last line of one is among the first of the other. That takes no reading."""
    return _are_written_alike(pair) and any(_marks(a)[-1] in _ends(b)[0] for a, b in (pair, pair[::-1]))


def _are_written_alike(pair: Pair) -> bool:
    return all(map(_marks, pair)) and pair[0].sources[0].layout == pair[1].sources[0].layout


def _marks(delivery: Delivery) -> list[str]:
    source, *more = delivery.sources
    if more or source.format not in _A_RECORD_A_LINE:
        return []
    # Any but a JSON file's first line may be its header.
    start = 0 if source.format == "jsonl" else _DIGITS
    return [source.lines[place : place + _DIGITS] for place in range(start, len(source.lines), _DIGITS)]


def _ends(delivery: Delivery) -> tuple[set[str], set[str]]:
    """Both are empty if it is too short to have two ends."""
    marks = _marks(delivery)
    return (set(marks[:END_LINES]), set(marks[-END_LINES:])) if len(marks) > 2 * END_LINES else (set(), set())
