"""Lists an input whose paths have different options of their own."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from uniques.errors import UsageError
from uniques.fs.locate import FileSystems
from uniques.plan.own_options import Own, with_own
from uniques.plan.request import Input
from uniques.read.files.listing import InputFile, Listing
from uniques.values.columns import fold


def listing_of(given: Input, filesystems: FileSystems) -> Listing:
    """Each file has its path's options."""
    if not any(given.own):
        return Listing.of(given.paths, filesystems)
    whole = Listing()
    for own, pairs in groupby(zip(given.paths, given.own, strict=True), itemgetter(1)):
        part = Listing.of([path for path, _ in pairs], filesystems)
        if not part.is_all_files:
            raise UsageError("an input with a table or a frame in it is read in one way. Give the options to the run.")
        whole.inputs += [replace(file, own=own) for file in part.files]
        whole.passed_over += part.passed_over
        whole.places |= part.places
    return replace(whole, inputs=_each_once(whole, given))


def _each_once(listing: Listing, given: Input) -> list[InputFile]:
    """A file that is named twice is read once, with its own options if it has any. Two of its sheets are two inputs."""
    found: dict[Hashable, InputFile] = {}
    named_whole: dict[Hashable, bool] = {}
    for item in listing.files:
        reading = with_own(given.reading, item.own)
        part = (reading.sheet and fold(reading.sheet), reading.member)
        if named_whole.setdefault(item.entry.identity, not any(part)) == any(part):
            raise UsageError(
                f"{item.entry.path} is named with a sheet or member, and also without. Name one each time."
            )
        before = found.setdefault((item.entry.identity, *part), item)
        if item.own and before.own and item.own != before.own:
            raise UsageError(f"{item.name} is named twice, with different options. Name it once.")
        found[(item.entry.identity, *part)] = item if item.own else before
    return list(found.values())


def by_options(files: Iterable[InputFile]) -> dict[Own, list[InputFile]]:
    found: dict[Own, list[InputFile]] = {}
    for file in files:
        found.setdefault(file.own, []).append(file)
    return found
