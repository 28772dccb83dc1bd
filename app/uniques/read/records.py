"""The one door for input: `read` takes a source and the plan of its columns, and gives the kept records and ledger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import UsageError
from uniques.formats.logs.formats import LOG_FORMATS
from uniques.formats.logs.notes import notes
from uniques.formats.reading import Reading
from uniques.formats.records import FIRST_REJECTED, Shape
from uniques.ledger import Ledger
from uniques.plan.columns import Columns
from uniques.plan.derived.kind import BAD_VALUE, LATE_REASON
from uniques.plan.finish import FinishPlan
from uniques.plan.wanted import FILE, FOLDER, PLACE, RECORD, asking_for_the_time, bad_flag, names
from uniques.read.audit import LISTS_NOTE, FileAccount, check_columns_occur, check_rejects, weigh_evidence
from uniques.read.compute import check_sql, computed
from uniques.read.scan import Scan, Source
from uniques.read.sieve import Sieve
from uniques.read.sift import check_rejects_among_wanted, needs_every_row, sift, unmatched_flags
from uniques.read.task import Task
from uniques.transforms.elements import records_meeting, standing_for_records
from uniques.values.rules import RECORD_ID, WEIGHT
from uniques.write.answer import Answer

_SMALL_ROWS, _SMALL_BYTES = 200_000, 32 << 20


@dataclass(frozen=True)
class Records:
    # The wanted fields and conditions of the kept records, and WEIGHT.
    frame: DataFrame
    ledger: Ledger
    files: list[FileAccount]
    rejects: Callable[[], DataFrame]
    notes: list[str]
    engine: Engine
    # One task can take all the records, so nothing needs a shuffle.
    is_small: bool
    # The plan of `Wanted.finish`.
    finish: FinishPlan = field(default_factory=FinishPlan)
    # As `Columns.of_elements`.
    of_elements: frozenset[str] = frozenset()
    # By lookup, the frame's column that is true where it has found no match.
    unmatched: Mapping[str, str] = field(default_factory=dict)

    @property
    def shapes(self) -> dict[str, Shape]:
        """By path, of the files that have records or a header."""
        return {file.path: file.shape for file in self.files if file.records or file.shape.header}

    def only(self, some: DataFrame, reason: str) -> "Records":
        """Some of the frame's rows, computed once. The others are entered in the ledger under the reason."""
        held = self.engine.hold(some)
        self.enter_only(held, reason)
        return replace(self, frame=held)

    def enter_only(self, some: DataFrame, reason: str, *conditions: Column) -> list[int]:
        """Enter the records that have none of these rows under the reason. Counts those that meet each condition."""
        counted = [F.lit(True), *conditions, *map(F.col, self.unmatched.values())]
        kept, *counts = records_meeting(some, counted).collect()[0]
        self.ledger.set_aside(reason, self.ledger.kept - kept)
        for name, count in zip(self.unmatched, counts[len(conditions) :], strict=True):
            self.ledger["lookups"][name]["unmatched"] = count
        return counts[: len(conditions)]

    def by_range(self, columns: Sequence[str]) -> DataFrame:
        """The frame, dealt out so that grouping and then sorting by these columns share one shuffle."""
        return self.frame if self.is_small else self.engine.by_range(self.frame, columns)

    def answer(self, frame: DataFrame, **more: Any) -> Answer:
        return Answer(frame, self.ledger, self.rejects, self.notes, **more)


def preview(source: Source, columns: Columns) -> None:
    """Raises what the start of the input shows with no engine, such as a wrong column."""
    with asking_for_the_time(columns.wanted):
        source.preview(Task(columns.scanned, columns.rules))


def read(engine: Engine, source: Source, columns: Columns, reading: Reading) -> Records:
    """Raises if the source is at fault, or has too many rejects."""
    check_sql(engine, columns)
    with asking_for_the_time(columns.wanted):
        scan = _scanned(engine, source.pruned(engine, columns), columns, Sieve.of(columns))
    audit, wanted = scan.audit, columns.wanted
    _refuse_idle_log_options(reading, audit.files)
    check_rejects(audit.files, columns.rules.max_rejects)
    check_rejects_among_wanted(scan, columns, engine)
    for step in columns.steps:
        step.derived.check(scan.rows, step)

    is_small = audit.rows < _SMALL_ROWS and audit.bytes < _SMALL_BYTES and (engine.options.partitions or 1) == 1
    ledger, remarks = audit.ledger(), notes(audit.tallies)
    if exact := ", ".join(sorted(set(audit.nanosecond_columns))):
        remarks.append(f"{exact}: written as text, since Spark's timestamps cannot hold the nanoseconds")
    remarks += [f"some {LISTS_NOTE}"] * any(file.has_lists for file in audit.files)
    kept = sift(scan.rows.coalesce(1) if is_small else scan.rows, columns, ledger, audit.files, remarks)
    given = {*names(wanted.fields), *(each.name for each in wanted.conditions), RECORD, FOLDER, PLACE, FILE, WEIGHT}
    given |= {operand.aggregate.name for operand in columns.operands}
    unmatched = unmatched_flags(columns)
    given |= {RECORD_ID, *unmatched.values(), *(bad_flag(each.name) for each in wanted.fields if each.is_lenient)}
    frame = kept if wanted.as_cells else kept.select(*(name for name in scan.rows.columns if name in given))
    records = Records(frame, ledger, audit.files, scan.sorted_rejects, remarks, engine, is_small, columns.finish)
    return replace(records, of_elements=columns.of_elements, unmatched=unmatched)


def _scanned(engine: Engine, source: Source, columns: Columns, sieve: Sieve | None = None) -> Scan:
    """With the derived columns and conditions, and without the records that those reject."""
    task = Task(columns.scanned, columns.rules, bool(columns.where), sieve, folds_widely=not engine.runs_tasks_here)
    scan = source.scan(engine, task)
    if scan.audit.nanosecond_columns:
        scan = source.scan(engine, replace(task, exact_times=frozenset(scan.audit.nanosecond_columns)))
    if columns.wanted.columns_must_occur:
        check_columns_occur(scan.audit.files, columns.scanned.columns)
    if commas := weigh_evidence(scan.audit.files):
        return _scanned(engine, source, replace(columns, rules=replace(columns.rules, commas=commas)))
    if sieve and needs_every_row(scan, columns):
        return _scanned(engine, source, columns)
    engine.size_shuffles(scan.audit.rows)
    rows, doubted = computed(scan.rows, columns, engine), scan.doubted and computed(scan.doubted, columns, engine)
    if not columns.may_reject_late:
        return replace(scan, rows=rows, doubted=doubted)
    scan, is_rejected = (
        replace(scan, rows=engine.hold(rows), doubted=doubted),
        F.col(LATE_REASON) >= FIRST_REJECTED.value,
    )
    if not scan.rows.where(is_rejected).count():
        return scan
    if not columns.scanned.with_origin:
        # Folding has lost where those records are. Only an input that has such pays for a second reading.
        return _scanned(engine, source, replace(columns, scanned=replace(columns.scanned, with_origin=True)))
    if columns.repeats_records:
        # A bad value in one element rejects the whole record, once.
        scan = replace(scan, rows=standing_for_records(scan.rows, is_rejected, [LATE_REASON, BAD_VALUE]))
    return scan.rejecting(is_rejected, F.col(LATE_REASON), F.col(BAD_VALUE))


def _refuse_idle_log_options(reading: Reading, files: Sequence[FileAccount]) -> None:
    """On other input they would do nothing, and a proxy would be counted as the visitor."""
    other = next((file for file in files if file.records and file.shape.format not in LOG_FORMATS), None)
    if other and (reading.trust_proxy or reading.log_format):
        option = "--trust-proxy" if reading.trust_proxy else "--log-format"
        raise UsageError(
            f"{other.path}: {option} is for web logs, and this is read as {other.shape.format}. Leave it out."
        )
