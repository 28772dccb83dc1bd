"""No record counts twice: decides what becomes of files of which most records are in others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from uniques.errors import DataError
from uniques.store.ingest.overlaps import Overlaps
from uniques.store.table.manifest import Source


@dataclass(frozen=True)
class Replacement:
    old: Source
    # Of the files that take its place, the one that has most of its records.
    heir: Source
    # How many of its records none of them has.
    lost: int


def judge_repeats(overlaps: Overlaps, sources: Sequence[Source], may_replace: bool) -> list[Replacement]:
    """The sources that must go. `sources` are the loaded ones, and then the new ones in input order."""
    if not (sizes := overlaps.repeated):
        return []
    by_number = {source.number: source for source in sources}
    if not may_replace:
        number = next(source.number for source in reversed(sources) if source.number in sizes)
        raise _refusal(by_number[number], sizes[number], overlaps.partners([number])[number], by_number, overlaps)

    # A file gives way to those that come after it, as if they were loaded one by one. A grown one never does.
    order = sorted(by_number, key=lambda number: number in overlaps.before)
    rank, partners = {number: place for place, number in enumerate(order)}, overlaps.partners(sizes)
    replaced: dict[int, Replacement] = {}
    for number in (number for number in reversed(order) if number in sizes and number not in overlaps.before):
        later = Counter({n: c for n, c in partners[number].items() if rank[n] > rank[number] and n not in replaced})
        if 2 * later.total() > sizes[number]:
            heir, lost = by_number[later.most_common(1)[0][0]], max(0, sizes[number] - later.total())
            replaced[number] = Replacement(by_number[number], heir, lost)
    for number in (number for number in order if number in sizes and number in overlaps.new and number not in replaced):
        staying = Counter({other: count for other, count in partners[number].items() if other not in replaced})
        if 2 * staying.total() > sizes[number]:
            raise DataError(
                f"{by_number[number].path}: it is only a part of {_named(staying, by_number)}, whose other records "
                "--replace would drop. Nothing was loaded.\n"
                "Leave this file out, unload the larger one first, or give --replace-days if it has its days whole."
            )
    return list(replaced.values())


def _refusal(
    source: Source, size: int, partners: Counter[int], by_number: Mapping[int, Source], overlaps: Overlaps
) -> DataError:
    shared, others = f"{min(size, partners.total()):,} of", _named(partners, by_number)
    if source.number not in overlaps.new:
        what = f"{others}: it repeats {shared} the {size:,} records of {source.path}"
    else:
        own = "new records" if source.number in overlaps.before else "records"
        what = f"{source.path}: {shared} its {size:,} {own} are also in {others}"
    both = (source, by_number[partners.most_common(1)[0][0]])
    if not all(each.has_clock for each in both):
        how = "The times are only dates, so another server's log with the same visitors looks like this too."
    elif not all(each.has_instants for each in both):
        how = "The loaded file is from before the store kept instants, so only days, ids and groups were compared."
    else:
        how = "They have the same instant, id and groups."
    return DataError(
        f"{what}. {how} Nothing was loaded.\n"
        "Give --replace if the later file is to take the earlier one's place, or --add if both are to count."
    )


def _named(partners: Counter[int], by_number: Mapping[int, Source]) -> str:
    (most, _), *rest = (+partners).most_common()
    return by_number[most].path + (f" and {len(rest):,} more" if rest else "")
