"""Tells twins, which are deliveries of the same events, from files that only have some records in common by chance."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from uniques.errors import DataError
from uniques.store.options import LoadOptions
from uniques.store.repeats.deliveries import CUT_OVERLAP, Delivery, Pair, rivals
from uniques.store.repeats.lines import Lines
from uniques.store.repeats.overlaps import Overlap, deliveries_in, is_by_date, overlaps
from uniques.store.repeats.pages import are_pages, may_be_pages
from uniques.store.table.draft import Draft
from uniques.values.times import SECOND

# A file with fewer records has lines that are among both its first and its last.
_TELLING_RECORDS = 16


@dataclass(frozen=True)
class Twins:
    draft: Draft
    lines: Lines
    options: LoadOptions

    def among(self, pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
        """The twins, and those of them that are pages. A page corrects nothing by what it lacks."""
        measured = overlaps(self.draft, pairs, lambda pair: may_be_pages(pair, self.lines))
        pages = [pair for pair, overlap in measured.items() if self._are_pages(pair, overlap)]
        found = [pair for pair, overlap in measured.items() if pair in pages or self._are_twins(pair, overlap)]
        rest = {pair: overlap for pair, overlap in measured.items() if pair not in found}
        found += _through_others(rest, found)
        found += self._split_anew([pair for pair, each in rest.items() if _is_piecemeal(each, pair, found)])
        for pair, overlap in rest.items():
            if pair not in found and not self.options.add:
                self._refuse_shared_hours(pair, overlap)
        return found, pages

    def _are_pages(self, pair: Pair, overlap: Overlap) -> bool:
        is_corrected = self.options.replace and self._are_twins(pair, overlap)
        if not is_corrected and not self.options.add:
            self._refuse_pages_of_one_date(pair, overlap)
        return not is_corrected and are_pages(pair, overlap, self.lines)

    def _refuse_pages_of_one_date(self, pair: Pair, overlap: Overlap) -> None:
        """An id that is in both may have the same record there, or another one."""
        later, earlier = pair
        is_one_date = is_by_date(pair) and len({*later.span, *earlier.span}) == 1
        if is_one_date and not overlap.later.is_contained and self.lines.has_one_end(pair):
            raise DataError(
                f"{later.name}: it has the lines at one end of {earlier.name}, as an overlapping page has. With "
                "only one date for a time, nothing tells which other records are repeats. Nothing was loaded.\n"
                "Export the whole day as one file, or in pages that do not overlap."
            )

    def _refuse_shared_hours(self, pair: Pair, overlap: Overlap) -> None:
        """Exports of dates that share some hours of one day are unlike in most of it. Their lines show the repeat."""
        later, earlier = pair
        if later.has_clock or not later.has_moved_on_from(earlier) or later.span[0] != earlier.span[1]:
            return
        # Where most records match anyway, or there are few, the last lines may match by chance.
        is_telling = (
            earlier.records >= _TELLING_RECORDS and 2 * overlap.earlier.shared_records < overlap.earlier.records
        )
        # Half of the marked lines are the last ones.
        if is_telling and (self.lines.share(pair) or 0) >= 0.5:
            raise DataError(
                f"{later.name}: it has the last lines of {earlier.name}, but only a part of that day. With times that "
                "are only dates, nothing tells which records are repeats. Nothing was loaded.\n"
                "Export it again from the start of its first day, or give --add if these are other records."
            )

    def _are_twins(self, pair: Pair, overlap: Overlap) -> bool:
        """Most ids of one have the same records in the other, during the time that they share."""
        later, earlier = pair
        # An export that was taken in the middle of a day has only some of that date's records.
        has_grown = overlap.earlier.is_contained and later.span_beside(earlier)[1] > earlier.span_beside(later)[1]
        is_corrected = self.options.replace and not (later.is_log or later.has_moved_on_from(earlier))
        shares_half = 2 * overlap.later.shared_records >= min(overlap.later.records, overlap.earlier.records)
        # The user's word is worth some doubt.
        may_correct = is_corrected and (overlap.likeness >= 0.5 if later.has_clock else shares_half)
        if not (overlap.likeness > 0.5 or has_grown or may_correct):
            return False
        if overlap.later.shared_ids == 1 and not (is_corrected or self._is_one_id_enough(pair, overlap)):
            return False
        return is_corrected or later.has_clock or later.span != earlier.span or self._have_the_same_lines(pair)

    def _is_one_id_enough(self, pair: Pair, overlap: Overlap) -> bool:
        """It may be a health check, or a visitor whose requests in one second lie on both sides of a cut."""
        later, earlier = pair
        if overlap.later.shared_records > 1 and max(overlap.later.ids, overlap.earlier.ids) > 1:
            return False
        # A visitor who is in one minute or day of both files may well have come twice.
        if later.grain_with(earlier) > SECOND and overlap.later.shared_records == 1:
            return False
        first, last = later.shared_span(earlier)
        is_staggered = later.has_moved_on_from(earlier) or earlier.has_moved_on_from(later)
        if is_staggered and last - first <= CUT_OVERLAP:
            return not later.is_log and self.lines.share(pair) != 0
        return True

    def _have_the_same_lines(self, pair: Pair) -> bool:
        """Where the time is only a date, two parts of a day may differ only in columns that the store does not keep."""
        later, earlier = pair
        if (share := self.lines.share(pair)) is None or share >= 0.5:
            return True
        are_parts = later.folder == earlier.folder and (earlier.is_new or "=" in later.folder.rpartition("/")[2])
        if are_parts or self.options.add:
            return False
        raise DataError(
            f"{later.name}: it has the same days, ids and groups as {earlier.name}, in other lines. Nothing was "
            "loaded.\nGive --add if these are other records, or --replace if they are the same ones, written anew."
        )

    def _split_anew(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Records that were dealt out again leave no two files alike. The folders that they are in still are."""
        members: dict[tuple[bool, str], list[Delivery]] = defaultdict(list)
        for delivery in deliveries_in((earlier, later) for later, earlier in pairs):
            members[delivery.is_new, delivery.folder].append(delivery)
        folders = {
            Delivery([source for delivery in each for source in delivery.sources], is_new): each
            for (is_new, _), each in sorted(members.items(), key=lambda item: item[0][0])
        }
        wholes = [(a, b) for a, b in rivals(list(folders)) if folders[a][1:] or folders[b][1:]]
        alike = [pair for pair, overlap in overlaps(self.draft, wholes).items() if overlap.likeness > 0.5]
        return [
            (x, y)
            for x, y in pairs
            if any(x in folders[a] and y in folders[b] for pair in alike for a, b in (pair, pair[::-1]))
        ]


def _through_others(rest: Mapping[Pair, Overlap], twins: Sequence[Pair]) -> list[Pair]:
    """A loaded file is compared by the records that it was the first to bring, which may be too few to tell by."""
    found: dict[Delivery, set[int]] = defaultdict(set)
    for later, earlier in twins:
        found[later].add(earlier.sources[0].delivery)
    return [
        (later, earlier)
        for (later, earlier), overlap in rest.items()
        if overlap.earlier.is_contained and found[later].intersection(earlier.sources[0].twins)
    ]


def _is_piecemeal(overlap: Overlap, pair: Pair, twins: Sequence[Pair]) -> bool:
    return overlap.later.shared_ids > 1 and overlap.likeness <= 0.5 and pair not in twins


def streams(twins: Sequence[Pair]) -> dict[Delivery, int]:
    """A number for each delivery, which it shares with its twins, with theirs, and so on."""
    groups = {delivery: {delivery} for delivery in deliveries_in(twins)}
    for one, other in twins:
        if groups[one] is not groups[other]:
            both = groups[one] | groups[other]
            groups |= dict.fromkeys(both, both)
    return {delivery: min(member.number for member in group) for delivery, group in groups.items()}
