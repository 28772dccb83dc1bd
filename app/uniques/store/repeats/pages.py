"""Tells pages: parts of one export that overlap, and were cut by something other than time, such as the id.

Each has many records for the shared time that the other lacks, so they look like the logs of two servers.
"""

from uniques.store.repeats.deliveries import CUT_OVERLAP, Pair
from uniques.store.repeats.lines import END_LINES, Lines, have_a_seam
from uniques.store.repeats.overlaps import Overlap, is_by_date

# Without their lines, it takes so many ids to tell, and so much agreement. The ids at the cuts may disagree.
_TELLING_IDS, _AGREED = 10, 0.8
# In fewer minutes or days than this, an id that is in both files is in the same one by chance.
_TELLING_TICKS = 20
# A health check has so many times the records of a visitor.
_BUSY = 4


def may_be_pages(pair: Pair, lines: Lines, shared: int = 0) -> bool:
    """By their lines, which show an overlap that is too small for a sample. They share so many records, or more."""
    later, earlier = pair
    first, last = later.shared_span(earlier)
    is_long = all(2 * (last - first) >= each.span[1] - each.span[0] for each in pair)
    if later.is_log or not is_long:
        return False
    return (shared <= END_LINES and not is_by_date(pair) and have_a_seam(pair)) or lines.has_one_end(pair)


def are_pages(pair: Pair, overlap: Overlap, lines: Lines) -> bool:
    later, earlier = pair
    first, last = later.shared_span(earlier)
    if later.is_log or last - first <= CUT_OVERLAP or _is_a_health_check(overlap):
        return False
    shared = overlap.later.shared_records
    if overlap.likeness > 0.5:
        # A correction is as alike. So is the next window, whose other lines lie outside the shared time.
        is_same_time = earlier.records - overlap.earlier.records < END_LINES
        return is_same_time and not overlap.later.is_contained and may_be_pages(pair, lines, shared)
    is_telling = last - first >= _TELLING_TICKS * max(later.grain, earlier.grain)
    agree = is_telling and overlap.later.shared_ids >= _TELLING_IDS and overlap.agreement >= _AGREED
    return agree or may_be_pages(pair, lines, shared)


def _is_a_health_check(overlap: Overlap) -> bool:
    """Whether the ids that they share are far busier than the others."""
    each = overlap.later.shared_records / overlap.later.shared_ids
    sides = overlap.later, overlap.earlier
    records, ids = sum(s.records - s.shared_records for s in sides), sum(s.ids - s.shared_ids for s in sides)
    return each > END_LINES and each * ids > _BUSY * records
