"""Erases ids and their visits."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.engines.scratch import clear_abandoned
from uniques.errors import UsageError
from uniques.fs.locate import FileSystems
from uniques.plan.wanted import names
from uniques.store.options import ForgetOptions
from uniques.store.questions.history import days_frame
from uniques.store.table.draft import Draft
from uniques.store.table.keys import salted, salted_id
from uniques.store.table.manifest import BY_DAY, DAY, FIRSTS, IDS, INSTANTS, KEY, SOURCE, VISITS
from uniques.store.table.respelling import due
from uniques.store.table.snapshot import unmatched
from uniques.values.text import clean, normalized
from uniques.write.answer import Answer

_Id = Sequence[str | None]


def given_ids(options: ForgetOptions, filesystems: FileSystems) -> list[str]:
    if not options.id_file:
        return list(options.id)
    with filesystems.of(options.id_file).open(options.id_file) as file:
        try:
            text = file.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            text = "\0"
    if "\0" in text:
        raise UsageError(f"--id-file: {options.id_file} is not UTF-8 text. Save it as UTF-8, with one id a line.")
    lines = [line for line in text.replace("\r", "\n").split("\n") if line.strip()]
    if not (lines or options.id):
        raise UsageError(f"--id-file: {options.id_file} holds no id.")
    return [*options.id, *lines]


def forget(values: Sequence[str], draft: Draft) -> Answer:
    """Ids that the store does not hold are skipped by later loads all the same."""
    # Killed runs may have left the ids in the temporary folder.
    clear_abandoned()
    manifest, has_parts = draft.manifest, bool(draft.ids[1:])
    hashes = _hashes(draft, _checked(draft, [_cells(value) if has_parts else [value] for value in values]))
    others = [[] if has_parts else _as_a_list(draft, value) for value in values]
    keys = _keys(draft, {*hashes, *(found for parts in others for found in parts)})
    for place, (whole, parts) in enumerate(zip(hashes, others, strict=True), 1):
        if whole not in keys and any(part in keys for part in parts):
            raise UsageError(
                f"{'the value' if len(values) == 1 else f'value {place:,}'} is no id of the store, but it holds some "
                "between its commas or quotes. Nothing was erased. Repeat --id for each id, or give --id-file."
            )
    if erased := {key for found in hashes for key in keys.get(found, ())}:
        _erase(draft, erased)
    # Committed even if nothing was found: that makes rubbish of what killed runs have left, which may hold the id.
    draft.update(forgotten=sorted({*manifest.forgotten, *hashes}), retired={})
    draft.record("forget")
    found, given = len(keys.keys() & hashes), len(set(hashes))
    rest = "; the store did not hold the rest" * (found < given)
    note = (
        f"erased {found:,} of {given:,} id{'s' * (given != 1)}{rest}. Later loads skip {'them' if given > 1 else 'it'}."
    )
    return Answer(days_frame(draft, []), notes=[note])


def _cells(value: str) -> list[str]:
    return [cell for row in csv.reader(io.StringIO(value, newline=""), skipinitialspace=True) for cell in row]


def _as_a_list(draft: Draft, value: str) -> list[str]:
    """The hashes of what a value would name if it were a list of ids, or stood in a spreadsheet's quotes."""
    cells = _cells(value.replace("，", ","))
    return [] if cells == [value] else _hashes(draft, _spelt(draft, [[cell] for cell in cells]))


def _checked(draft: Draft, rows: Sequence[Sequence[str]]) -> list[_Id]:
    columns = [field.column for field in draft.ids]
    if any(len(row) != len(columns) for row in rows):
        raise UsageError(f"--id: this store's ids have {len(columns)} parts. Give {','.join(columns)} as a CSV row.")
    ids = _spelt(draft, rows)
    if not all(map(any, ids)):
        raise UsageError("--id: a value is blank or means a missing id, and the store keeps no such id.")
    return ids


def _spelt(draft: Draft, rows: Sequence[Sequence[str]]) -> list[_Id]:
    """As a load would have stored them."""
    definitions = draft.manifest.definitions
    columns = (clean(pa.array(column, pa.string()), definitions["null"]) for column in zip(*rows, strict=True))
    return list(
        zip(*(normalized(column, definitions.get("normalize") or ()).to_pylist() for column in columns), strict=True)
    )


def _hashes(draft: Draft, ids: Sequence[_Id]) -> list[str]:
    return [salted_id(draft.manifest.salt, parts) for parts in ids]


def _keys(draft: Draft, hashes: Collection[str]) -> dict[str, set[int]]:
    """By hash, so that an id's text gets into no plan, and so into none of Spark's logs."""
    columns, salt = [F.col(name) for name in names(draft.ids)], draft.manifest.salt
    spellings = (columns, *([rule.as_new(part) for part in columns] for rule in due(draft.manifest)))
    stored = draft.read(IDS).select(
        F.explode(F.array(*(salted(salt, parts) for parts in spellings))).alias("hash"), KEY
    )
    found: dict[str, set[int]] = {}
    for digest, key in draft.small_table([(each,) for each in hashes], "hash string").join(stored, "hash").collect():
        found.setdefault(digest, set()).add(key)
    return found


def _erase(draft: Draft, keys: Collection[int]) -> None:
    theirs = draft.small_table([(key,) for key in keys], "erased bigint")
    is_theirs = F.col(KEY) == F.col("erased")

    def source_days(visits: DataFrame) -> set[tuple[int, int]]:
        return {(row[0], row[1]) for row in visits.select(SOURCE, DAY).distinct().collect()}

    visited = source_days(theirs.join(draft.read(VISITS, draft.manifest.holding(VISITS, KEY, keys)), is_theirs))
    numbers, days = (sorted({pair[side] for pair in visited}) for side in (0, 1))
    for table in (*BY_DAY, FIRSTS, IDS):
        parts = draft.manifest.holding(table, KEY, keys)
        if table in (VISITS, INSTANTS):
            parts = [part for part in parts if part.reaches_any(SOURCE, numbers) and part.reaches_any(DAY, days)]
        draft.rewrite(table, parts, lambda rows: unmatched(rows, theirs, is_theirs))

    # A day that was loaded only through these ids is no longer loaded.
    emptied: dict[int, set[int]] = defaultdict(set)
    for number, day in visited - source_days(draft.read(VISITS, draft.manifest.holding(VISITS, DAY, days))):
        emptied[number].add(day)
    draft.update(sources=[source.without(emptied[source.number]) for source in draft.manifest.sources])
