"""Takes the records of loaded files out of the store."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.fs.filesystem import FileSystem
from uniques.fs.locate import FileSystems
from uniques.passwords import without_password
from uniques.read.files.listing import InputFile
from uniques.store.ingest.contents import read_digests
from uniques.store.options import UnloadOptions
from uniques.store.questions.history import changed_days, day_counts, days_frame, first_few
from uniques.store.repeats.once import hand_over
from uniques.store.table.days import day_number, day_text
from uniques.store.table.draft import Draft
from uniques.store.table.firsts import take_back_first_days
from uniques.store.table.instants import remove_rows
from uniques.store.table.keys import drop_unused_ids
from uniques.store.table.manifest import BY_DAY, DAY, SOURCE, Manifest, Part, Source
from uniques.write.answer import Answer

UNLOADED = "unloaded"
_DIGEST_DIGITS = 12


def unload(given: Sequence[str], options: UnloadOptions, filesystems: FileSystems, draft: Draft) -> Answer:
    draft.update(retired={})
    if options.from_ and options.to:
        return _unload_days(draft, day_number(options.from_), day_number(options.to))
    pattern = options.member or draft.manifest.definitions["member"]
    named = (source for name in given for source in _named(draft, filesystems.of(name), name, pattern))
    sources = list({source.number: source for source in named}.values())
    places = [_place(filesystems.of(name), name) for name in given]
    shorter = _release_shorter(draft, places, sources)
    if not (sources or shorter):
        return Answer(days_frame(draft, []), notes=["unloaded before"])
    take_out(draft, sources)
    drop_unused_ids(draft)
    days = {day for source in sources for day in source.days}
    files = [{"path": source.path, "outcome": UNLOADED, "digest": source.digest} for source in sources]
    files += [{"path": path, "outcome": UNLOADED, "digest": ""} for path in shorter]
    change = draft.record("unload", files=files, days=changed_days(day_counts(draft, days), days))
    notes = [f"unloaded {source.path}" for source in sources] + [
        f"unloaded {path}" + f"; its records stay, since {longer.path} has them too" * (longer not in sources)
        for path, longer in shorter.items()
    ]
    return Answer(days_frame(draft, change.days), notes=first_few(notes))


def take_out(draft: Draft, removed: Sequence[Source], regrown: Sequence[Source] = ()) -> None:
    """Remove sources and their rows. One that is `regrown` comes back longer, so the first days that it gave stand."""
    sources = [*removed, *regrown]
    numbers = {source.number for source in sources}
    days = sorted({day for source in sources for day in (*source.days, *source.repeat_days)})
    hand_over(draft, sources)
    for table in BY_DAY:
        holding = [part for part in draft.manifest.holding(table, SOURCE, numbers) if part.reaches_any(DAY, days)]
        remove_rows(draft, table, holding, SOURCE, numbers)
    take_back_first_days(draft, removed)
    draft.update(
        sources=[source for source in draft.manifest.sources if source.number not in numbers],
        paths={path: number for path, number in draft.manifest.paths.items() if number not in numbers},
    )


def clear_days(draft: Draft, days: set[int], sparing: Collection[Part] = ()) -> None:
    """Remove these days from every source, but for the rows in `sparing`. The files stay known."""
    spared = {part.name for part in sparing}
    for table in BY_DAY:
        holding = [part for part in draft.manifest.holding(table, DAY, days) if part.name not in spared]
        remove_rows(draft, table, holding, DAY, days)

    def cleared(source: Source) -> Source:
        if not (lost := days.intersection([*source.days, *source.repeat_days])):
            return source
        repeat_days = [day for day in source.repeat_days if day not in days]
        return replace(source.without(days), repeat_days=repeat_days, lost_days=sorted(lost.union(source.lost_days)))

    sources = map(cleared, draft.manifest.sources)
    # Nothing tells a table that has been loaded before, so one that has no day left need not be remembered.
    draft.update(sources=[source for source in sources if source.digest or source.days])


def keep_clear(draft: Draft, ranges: Sequence[tuple[int, int]]) -> None:
    """Files that are loaded now get no visits on these days when they grow."""
    standing = [old for old in draft.manifest.cleared if not any(a <= old[0] and old[1] <= b for a, b in ranges)]
    may_grow = min((source.since for source in draft.manifest.sources if source.digest), default=draft.version)
    cleared = [*standing, *([first, last, draft.version] for first, last in ranges)]
    draft.update(cleared=[days for days in cleared if days[2] > may_grow])


def _unload_days(draft: Draft, first: int, last: int) -> Answer:
    horizon = draft.manifest.horizon
    if horizon is not None and first < horizon:
        raise DataError(
            f"`compact --before` has dropped the days before {day_text(horizon)}, and the first days that they gave "
            "cannot be taken back. Give a later --from."
        )
    days = {day for day in draft.manifest.loaded_days if first <= day <= last}
    clear_days(draft, days)
    keep_clear(draft, [(first, last)])
    drop_unused_ids(draft)
    change = draft.record("unload", days=changed_days(day_counts(draft, days), days))
    return Answer(days_frame(draft, change.days), notes=[f"unloaded {len(days):,} day{'s' * (len(days) != 1)}"])


def _shorter_files(manifest: Manifest) -> dict[str, Source]:
    """By path, the loaded files whose records count through a longer file of another name.

    A rotated log's old path is not among them once the next log has been loaded from it.
    """
    sources = {source.number: source for source in manifest.sources}
    return {path: sources[number] for path, number in manifest.paths.items() if sources[number].path != path}


def _release_shorter(draft: Draft, places: Sequence[str], leaving: Collection[Source]) -> dict[str, Source]:
    """Forgets the shorter files at these places, and returns them. Raises if any other would lose its records."""
    shorter = _shorter_files(draft.manifest)
    named = {path: longer for path, longer in shorter.items() if any(_is_at(path, place) for place in places)}
    if others := [path for path, longer in shorter.items() if longer in leaving and path not in named]:
        raise DataError(
            f"{shorter[others[0]].path} has taken the place of {others[0]}, whose records would go with it. Nothing "
            "was unloaded.\nTake out days with --from and --to. Or name these files too, and then load again those "
            "that are to stay:" + "".join(f"\n  {path}" for path in others)
        )
    draft.update(paths={path: number for path, number in draft.manifest.paths.items() if path not in named})
    return named


def _place(filesystem: FileSystem, name: str) -> str:
    return without_password(filesystem.resolve(name))


def _is_at(path: str, place: str) -> bool:
    return path == place or path.startswith(f"{place}!")


def _named(draft: Draft, filesystem: FileSystem, name: str, pattern: str | None) -> list[Source]:
    """By content if the file is still there, else by the path that it was loaded from, else by its digest."""
    manifest = draft.manifest
    entry, place = filesystem.stat(name), _place(filesystem, name)
    unloaded = [file for change in manifest.history for file in change.files if file["outcome"] == UNLOADED]
    if entry and not entry.is_folder:
        digests = _digests(draft, InputFile(entry, filesystem), pattern)
        if found := [source for source in manifest.sources if source.digest in digests and source.head]:
            return found
        if any(file["digest"] in digests for file in unloaded):
            return []

    def is_meant(path: str, digest: str) -> bool:
        return _is_at(path, place) or (len(name) >= _DIGEST_DIGITS and digest.startswith(name))

    # Files that rotation has put at its path before it are not meant.
    if any(_is_at(path, place) for path in _shorter_files(manifest)):
        return [source for source in manifest.sources if source.path.startswith(f"{place}!")]
    found = [source for source in manifest.sources if is_meant(source.path, source.digest)]
    # An empty file, as a rotation leaves it, is meant only if nothing else is.
    found = [source for source in found if source.head] or found
    # Likewise one that has been replaced whole.
    found = [source for source in found if source.days or source.repeat_days] or found[-1:]
    if not found and not any(is_meant(file["path"], file["digest"]) for file in unloaded):
        raise DataError(f"{name}: no such file is loaded. `uniques history` lists those that are.")
    if len({source.path if "!" in source.path else "" for source in found}) < len(found):
        raise DataError(f"{name}: several files were loaded from there. Name one by its digest:\n{_choices(found)}")
    return found


def _digests(draft: Draft, file: InputFile, pattern: str | None) -> set[str]:
    try:
        return {content.digest for content in read_digests(draft.engine, [file], Reading(member=pattern))[0]}
    except DataError:
        # A file that has been damaged since is still known by its path.
        return set()


def _choices(sources: Sequence[Source]) -> str:
    spans = ((s, f"{day_text(s.days[0])} to {day_text(s.days[-1])}" if s.days else "no day") for s in sources[-20:])
    return "\n".join(f"  {source.digest[:_DIGEST_DIGITS]}  {span}" for source, span in spans)
