"""Leaves out the records that only the engine can judge, and enters them in the ledger. One pass counts them all."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import TYPE_CHECKING

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.ledger import Ledger
from uniques.plan.columns import WHERE, Columns
from uniques.plan.derived.kind import Joined
from uniques.plan.wanted import FILE, TEXT_KINDS, bad_flag, names
from uniques.read.audit import FileAccount, is_too_many, too_many_rejects
from uniques.read.compute import value_of
from uniques.read.scan import Scan
from uniques.transforms.elements import records_meeting

if TYPE_CHECKING:
    from uniques.sql.expression import Expression


def sift(
    rows: DataFrame, columns: Columns, ledger: Ledger, files: Sequence[FileAccount], notes: list[str]
) -> DataFrame:
    """The rows that have an id and meet `--where`."""
    wanted, present = columns.wanted, rows.columns
    needed = [reduce(or_, (F.col(name).isNotNull() for name in group)) for group in columns.late_required]
    needed += [F.coalesce(F.expr(wanted.required_sql), F.lit(False))] if wanted.required_sql else []
    has_id = reduce(and_, needed, F.lit(True))
    is_kept = has_id if wanted.where is None else has_id & F.col(WHERE)
    unreadable = {option: is_kept & flag for option, flag in _lenient_flags(columns, present).items()}
    unmatched = [is_kept & F.col(flag) for flag in unmatched_flags(columns).values()]
    if not (needed or unreadable or unmatched or wanted.where is not None):
        return rows

    counted = [F.lit(True), has_id, is_kept, *unreadable.values(), *unmatched]
    by_file, sums = [FILE] if FILE in present else [], [0] * len(counted)
    for row in records_meeting(rows, counted, by_file).collect():
        found = row[len(by_file) :]
        sums, missing = [so_far + more for so_far, more in zip(sums, found, strict=True)], found[0] - found[1]
        # A load keeps each file's own account.
        if by_file or len(files) == 1:
            files[row[0] if by_file else 0].counts.update(kept=-missing, missing_id=missing)
    every, with_id, kept, *others = sums
    ledger.set_aside("missing_id", every - with_id)
    ledger.set_aside("filtered", with_id - kept)
    enter_lookups(ledger, columns, others[len(unreadable) :], notes)
    totals = dict(zip(unreadable, others, strict=False))
    for option in (option for option in unreadable if totals[option]):
        said = f"{option}: {totals[option]:,} of {ledger.kept:,} records have a value that its SQL cannot read"
        if is_too_many(totals[option], ledger.kept, columns.rules.max_rejects):
            raise DataError(f"{said}. Check the column, or give --max-rejects to leave them out of that count.")
        ledger.setdefault("unreadable", {})[option] = totals[option]
        notes.append(f"{said}, and are left out of that count")
    return rows.where(is_kept)


def unmatched_flags(columns: Columns) -> dict[str, str]:
    """By lookup, the column that is true where it has found no match."""
    return {step.derived.name: step.unmatched for step in columns.steps if isinstance(step.derived, Joined)}


def enter_lookups(ledger: Ledger, columns: Columns, unmatched: Sequence[int], notes: list[str]) -> None:
    """`unmatched` has a count for each of `unmatched_flags`."""
    tables = [step.table for step in columns.steps if step.table]
    for name, table, count in zip(unmatched_flags(columns), tables, unmatched, strict=True):
        ledger.setdefault("lookups", {})[name] = Ledger({**table.ledger, "unmatched": count})
        notes += [f"lookup {name}: {note}" for note in table.notes]


def check_rejects_among_wanted(scan: Scan, columns: Columns, engine: Engine) -> None:
    """The records that `--where` leaves out must not hide that most of the others are rejected."""
    limit, files = columns.rules.max_rejects, scan.audit.files
    if not (columns.where and scan.doubted and _may_be_too_many(scan, limit)):
        return
    where, meets = columns.where.expression, F.col(columns.where.name)
    # Which rejects count, and among which other records.
    shares = [(meets, meets)]
    # If the bad value is one that `--where` itself reads, only its parts on text can tell whom the user meant.
    if on_text := _parts_on_text(columns):
        is_meant = reduce(and_, (value_of(part, engine) for part in on_text))
        shares.append((is_meant & F.coalesce(value_of(where, engine), F.lit(True)), is_meant))
    rejected = records_meeting(scan.doubted, [which for which, _ in shares]).collect()[0]
    others = records_meeting(scan.rows, [which for _, which in shares]).collect()[0] if any(rejected) else rejected
    for count, rest in zip(rejected, others, strict=True):
        if count and is_too_many(count, count + rest, limit):
            worst = max(files, key=lambda file: file.counts["bad_value"] + file.counts["bad_time"])
            raise too_many_rejects(worst, f"{count:,} of the {count + rest:,} records that --where asks for", limit)


def needs_every_row(scan: Scan, columns: Columns) -> bool:
    """Whether `check_rejects_among_wanted` will count records that a sieve has dropped."""
    on_text = _parts_on_text(columns)
    has_others = columns.where is not None and len(on_text) < len(columns.where.expression.conjuncts)
    return bool(on_text) and has_others and _may_be_too_many(scan, columns.rules.max_rejects)


def _may_be_too_many(scan: Scan, limit: str | None) -> bool:
    """A limit that is a count holds for the whole run, and so cannot be diluted."""
    has_bad_values = any(file.counts["bad_value"] or file.counts["bad_time"] for file in scan.audit.files)
    return has_bad_values and (limit is None or limit.endswith("%"))


def _parts_on_text(columns: Columns) -> list["Expression"]:
    parts = columns.where.expression.conjuncts if columns.where else ()
    return [part for part in parts if all(use.kind in TEXT_KINDS for use in part.uses)]


def _lenient_flags(columns: Columns, present: Sequence[str]) -> dict[str, Column]:
    """By option, where its SQL met a value that it could not read."""
    lenient = set(names([field for field in columns.wanted.fields if field.is_lenient]))
    given = [(step.derived.option, step.inputs, lenient.intersection(names(step.outputs))) for step in columns.steps]
    given += [(test.option, test.inputs, {test.name}) for test in columns.tests if test.is_lenient]
    given += [(each.aggregate.option, each.inputs, {each.aggregate.name}) for each in columns.operands]
    unbounded = {field for each in columns.operands for field in each.unbounded_inputs}
    flags: dict[str, list[Column]] = {}
    for option, inputs, outputs in given:
        # SQL that reads only text finds no bad value, and is not worth a pass.
        if outputs and any(bad_flag(field.name) in present or field in unbounded for field in inputs):
            flags.setdefault(option, []).extend(F.col(bad_flag(name)) for name in outputs)
    return {option: reduce(or_, found) for option, found in flags.items()}
