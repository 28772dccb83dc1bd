"""The one door for input: `read` takes a source and the wanted fields, and gives the kept records and their ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine, total
from uniques.engines.session import Session
from uniques.errors import DataError, UsageError
from uniques.formats.logs.formats import LOG_FORMATS
from uniques.formats.logs.notes import notes
from uniques.formats.reading import Reading
from uniques.formats.records import FIRST_REJECTED, Reason, Shape
from uniques.ledger import Ledger
from uniques.read.audit import FileAccount, check_columns_occur, check_evidence, check_rejects, is_too_many
from uniques.read.compute import BAD_VALUE, LATE_REASON, computed
from uniques.read.geoip import places_for_tasks
from uniques.read.plan import WHERE, Plan, weigh_sql
from uniques.read.rules import Rules
from uniques.read.scan import Source
from uniques.read.task import Task
from uniques.read.wanted import FILE, FOLDER, PLACE, RECORD, Wanted, bad_flag, names
from uniques.values.rules import WEIGHT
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

    @property
    def shapes(self) -> dict[str, Shape]:
        """By path, of the files that have records or a header."""
        return {file.path: file.shape for file in self.files if file.records or file.shape.header}

    def keep(self, holds: Column, reason: str = "filtered") -> "Records":
        """Those for which the condition holds. The others are counted, and entered in the ledger."""
        self.ledger.set_aside(reason, _count(self.frame, ~F.coalesce(holds, F.lit(False))))
        return replace(self, frame=self.frame.where(holds))

    def only(self, some: DataFrame, reason: str) -> "Records":
        """As `keep`, for some of the frame's rows that cost a join to find. They are computed once."""
        held = self.engine.hold(some)
        self.ledger.set_aside(reason, self.ledger.kept - _count(held, F.lit(True)))
        return replace(self, frame=held)

    def by_range(self, columns: Sequence[str]) -> DataFrame:
        """The frame, dealt out so that grouping and then sorting by these columns share one shuffle."""
        return self.frame if self.is_small else self.engine.by_range(self.frame, columns)

    def answer(self, frame: DataFrame, **more: Any) -> Answer:
        return Answer(frame, self.ledger, self.rejects, self.notes, **more)


def previewed(session: Session, source: Source, wanted: Wanted, rules: Rules) -> Plan:
    """Raises what can be told before Spark starts, such as wrong SQL or a wrong column."""
    # Only an engine can tell the types of a table's columns.
    weigh_sql(session, wanted, rules, (lambda _: None) if session.needs else source.type_of)
    plan = Plan(session, wanted, rules, source.reading, source.type_of)
    if session.started is None and not source.reading.geoip:
        source.preview(Task(plan.scanned, rules))
    return plan


def read(session: Session, source: Source, wanted: Wanted, rules: Rules) -> Records:
    """Raises if the source is at fault, or has too many rejects."""
    plan = previewed(session, source, wanted, rules)
    plan.check()
    look_up = places_for_tasks(session, source.reading)
    scan = source.pruned(plan).scan(Task(plan.scanned, rules, look_up))
    if wanted.columns_must_occur:
        check_columns_occur(scan.audit.files, plan.scanned.columns)

    _refuse_idle_log_options(source.reading, scan.audit.files)

    audit, engine = scan.audit, session.engine
    engine.size_shuffles(audit.rows)
    if plan.columns or plan.conditions:
        scan = replace(scan, rows=computed(scan.rows, plan, look_up))
    if plan.may_reject_late:
        scan = replace(scan, rows=engine.hold(scan.rows))
        if _count(scan.rows, is_rejected := F.col(LATE_REASON) >= FIRST_REJECTED.value):
            if not wanted.with_origin:
                # Folding has lost where those records are. Only an input that has such pays for a second reading.
                return read(session, source, replace(wanted, with_origin=True), rules)
            scan = scan.rejecting(is_rejected, F.col(LATE_REASON), F.col(BAD_VALUE))
    check_evidence(audit.files)
    check_rejects(audit.files, rules.max_rejects)

    is_small = audit.rows < _SMALL_ROWS and audit.bytes < _SMALL_BYTES and (session.options.partitions or 1) == 1
    frame = scan.rows.coalesce(1) if is_small else scan.rows
    records = Records(frame, audit.ledger(), audit.files, scan.sorted_rejects, notes(audit.tallies), engine, is_small)
    if plan.late_required:
        records = _with_computed_id(records)
    if wanted.required_sql:
        records = records.keep(F.expr(wanted.required_sql), "missing_id")
    if wanted.where is not None:
        records = records.keep(F.col(WHERE))
    _check_lenient(records, plan)
    given = {*names(wanted.fields), *(each.name for each in wanted.conditions), RECORD, FOLDER, PLACE, FILE, WEIGHT}
    return replace(records, frame=records.frame.select(*(name for name in frame.columns if name in given)))


def _with_computed_id(records: Records) -> Records:
    """Where it is known which file a record is from, as in a load, that file's account is corrected too."""
    has_id, frame = F.col(LATE_REASON) != Reason.MISSING_ID.value, records.frame
    if FILE not in frame.columns and len(records.files) != 1:
        return records.keep(has_id, "missing_id")
    frame = frame if FILE in frame.columns else frame.withColumn(FILE, F.lit(0))
    for index, count in frame.where(~has_id).groupBy(FILE).agg(total(WEIGHT)).collect():
        records.files[index].counts.update(kept=-count, missing_id=count)
        records.ledger.set_aside("missing_id", count)
    return replace(records, frame=records.frame.where(has_id))


def _refuse_idle_log_options(reading: Reading, files: Sequence[FileAccount]) -> None:
    """On other input they would do nothing, and a proxy would be counted as the visitor."""
    other = next((file for file in files if file.records and file.shape.format not in LOG_FORMATS), None)
    if other and (reading.trust_proxy or reading.log_format):
        option = "--trust-proxy" if reading.trust_proxy else "--log-format"
        raise UsageError(
            f"{other.path}: {option} is for web logs, and this is read as {other.shape.format}. Leave it out."
        )


def _count(rows: DataFrame, which: Column) -> int:
    return int(rows.where(which).agg(total(WEIGHT)).collect()[0][0])


def _check_lenient(records: Records, plan: Plan) -> None:
    """What lenient SQL could not read is said, and too much of it fails the run as rejects would."""
    lenient = {each.name for each in plan.wanted.conditions if each.is_lenient}
    lenient |= {each.name for each in plan.wanted.fields if each.is_lenient}
    # SQL that reads only text finds no bad value, and is not worth a pass.
    flags = {
        step.option: bad_flag(name)
        for step in (*plan.columns, *plan.conditions)
        if any(bad_flag(field.name) in records.frame.columns for field in step.inputs)
        for name in lenient.intersection((step.name, *names(step.outputs)))
    }
    sums = [F.sum(F.when(F.col(flag), F.col(WEIGHT))) for flag in flags.values()]
    for option, count in zip(flags, records.frame.agg(*sums).collect()[0] if sums else (), strict=True):
        share = f"{count or 0:,} of {records.ledger.kept:,} records"
        said = f"{option}: {share} have a value that its SQL cannot read"
        if is_too_many(count or 0, records.ledger.kept, plan.rules.max_rejects):
            raise DataError(f"{said}. Check the column, or give --max-rejects to leave them out of that count.")
        if count:
            records.ledger.setdefault("unreadable", {})[option] = count
            records.notes.append(f"{said}, and are left out of that count")
