"""Adds the tasks' accounts up, file by file, and decides whether the run may go on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from uniques.errors import DataError, UnknownColumn
from uniques.formats.records import HAS_LISTS, Shape
from uniques.ledger import SKIP_REASONS, Ledger, describe_reject
from uniques.read.account import Account
from uniques.read.task import MAX_SAMPLES
from uniques.values.columns import unknown_column
from uniques.values.epochs import refuse_doubtful_epochs
from uniques.values.marks import columns_with_commas
from uniques.values.rules import LIST_CURE
from uniques.values.written import refuse_doubtful_escapes

LISTS_NOTE = f"records have a list where one value is wanted. {LIST_CURE}"
_LEDGER_SAMPLES = 20
_LIKELY_CAUSES = {
    "field_count": "rows have another number of fields than the header or format; check --format, --sep, --log-format",
    "bad_value": "a value is not of the kind needed, such as a plain number (1234.5) or a time; check the column",
    "bad_time": "times are missing or in an unknown form, such as day numbers; check --time, or give --time-format",
    "bad_encoding": "the file has another encoding; give --encoding",
    "bad_json": "lines are not one JSON object each; check --format",
    "bad_xml": "rows are not well-formed XML",
    "total_row": "totals and subtotals are no records",
}


@dataclass
class FileAccount:
    """One file, or one member of an archive."""

    # The file's index in the input.
    file: int
    path: str
    shape: Shape
    counts: Counter[str] = field(default_factory=Counter)
    samples: list[dict[str, Any]] = field(default_factory=list)
    span: list[int] = field(default_factory=list)
    has_clock: bool = False
    has_lists: bool = False
    evidence: Counter[str] = field(default_factory=Counter)
    lines: int = 0
    folder_keys: list[str] = field(default_factory=list)
    own_keys: set[str] = field(default_factory=set)
    folder: str = ""

    @property
    def rejected(self) -> int:
        return sum(count for reason, count in self.counts.items() if reason not in ("kept", *SKIP_REASONS))

    @property
    def records(self) -> int:
        """Less headers and blank rows."""
        return self.counts.total() - self.counts["header"] - self.counts["blank"]

    def add_sample(self, line: int, reason: str, record: str) -> None:
        self.samples.append({"path": self.path, "line": line, "reason": reason, "record": record})
        self.samples = sorted(self.samples, key=lambda sample: sample["line"])[:MAX_SAMPLES]

    def add(self, part: Account) -> None:
        self.counts.update(part.counts)
        self.evidence.update(part.evidence)
        for line, reason, record in part.samples:
            self.add_sample(self.lines + line, reason, record)
        self.shape.note_columns(part.shape.columns if not self.shape.separator else ())
        self.folder_keys, self.folder = part.folder_keys or self.folder_keys, part.folder or self.folder
        if ends := self.span + part.span:
            self.span = [min(ends), max(ends)]
        self.own_keys.update(part.own_keys)
        self.has_clock |= part.has_clock
        self.has_lists |= HAS_LISTS in part.shape.tallies
        self.shape.unseen = [column for column in self.shape.unseen if column in part.shape.unseen]
        self.lines += part.lines


@dataclass
class Audit:
    files: list[FileAccount] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    # For each split and member: its file, and the lines of that file before it.
    parts: dict[tuple[int, int], tuple[FileAccount, int]] = field(default_factory=dict)
    # The `key=value` folders that were not opened.
    pruned: int = 0
    tallies: Counter[str] = field(default_factory=Counter)
    # Files with a cut in the middle of a record. What their later splits said does not count.
    miscut: set[int] = field(default_factory=set)
    nanosecond_columns: list[str] = field(default_factory=list)
    # What the tasks have handed to Spark.
    rows: int = 0
    bytes: int = 0

    def extend(self, other: "Audit") -> int:
        """Add the accounts of a later source. Returns the number by which its splits are shifted."""
        shift = max((split for split, _ in self.parts), default=0) + 2
        self.parts |= {(split + shift, order): part for (split, order), part in other.parts.items()}
        for name in ("files", "passed_over", "pruned", "tallies", "nanosecond_columns", "rows", "bytes"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        return shift

    def ledger(self) -> Ledger:
        ledger = Ledger()
        for reason, count in sum((file.counts for file in self.files), Counter[str]()).items():
            ledger.add(reason, count)
        ledger["files"] = [{"path": file.path, "read": file.counts.total()} for file in self.files]
        if samples := [sample for file in self.files for sample in file.samples]:
            # A ledger is passed on more freely than the data, so it holds no record's text.
            places = ({key: sample[key] for key in ("path", "line", "reason")} for sample in samples)
            ledger["reject_samples"] = list(islice(places, _LEDGER_SAMPLES))
        if self.passed_over:
            ledger["passed_over"] = self.passed_over
        if self.pruned:
            ledger["pruned"] = self.pruned
        return ledger


def add_up(accounts: Iterable[Account]) -> Audit:
    """Raises the first fault in input order. Each cut is proven by the split before it having ended at a record."""
    audit = Audit()
    for account in sorted(accounts, key=lambda account: (account.split, account.order)):
        if account.file in audit.miscut:
            continue
        goes_on = bool(audit.files) and audit.files[-1].file == account.file
        if account.starts_file or (account.starts_file is None and not goes_on):
            audit.files.append(FileAccount(account.file, account.path, account.shape))
        elif not goes_on:
            # The task that had this file's start stopped at a fault in a miscut file. The next scan will reach it.
            continue
        file = audit.files[-1]
        if account.fault and not audit.miscut:
            raise account.fault.error(file.path, file.lines)
        audit.parts[account.split, account.order] = file, file.lines
        audit.tallies.update(account.shape.tallies)
        file.add(account)
        audit.nanosecond_columns += account.nanosecond_columns
        audit.rows += account.rows
        audit.bytes += account.bytes
        audit.passed_over += account.passed_over
        if not account.ended_at_boundary:
            audit.miscut.add(account.file)
    return audit


def is_too_many(rejected: int, records: int, limit: str | None) -> bool:
    if limit is None:
        return 2 * rejected > records or (rejected > 10 and 20 * rejected > records)
    return 100 * rejected > float(limit[:-1]) * records if limit.endswith("%") else rejected > int(limit)


def weigh_evidence(files: Sequence[FileAccount]) -> frozenset[tuple[str, str]]:
    """The paths and columns to read again with a decimal comma. Raises where a file leaves its values in doubt."""
    for file in files:
        refuse_doubtful_epochs(file.path, file.evidence)
        refuse_doubtful_escapes(file.path, file.evidence)
    return frozenset((file.path, column) for file in files for column in columns_with_commas(file.path, file.evidence))


def check_rejects(files: Sequence[FileAccount], limit: str | None) -> None:
    total = sum(file.rejected for file in files)
    if limit and not limit.endswith("%"):
        # A count is for the whole run.
        over = [max(files, key=lambda file: file.rejected)] if total > int(limit) else []
    else:
        # A report may have any number of subtotals, and is read right all the same.
        pairs = ((file, 0 if limit else file.counts["total_row"]) for file in files)
        over = [file for file, totals in pairs if is_too_many(file.rejected - totals, file.records - totals, limit)]
    for file in over:
        in_all = f", and {total:,} in all," if total > file.rejected else ""
        raise too_many_rejects(file, f"{file.rejected:,} of {file.records:,} records{in_all}", limit)


def too_many_rejects(file: FileAccount, share: str, limit: str | None) -> DataError:
    rule = f"more than --max-rejects {limit}" if limit else "more than half, or more than 5% and more than ten"
    cure = "To go on without them give --max-rejects N or P%, and --rejects DIR to save them."
    return rejects_error(file, f"{share} are rejected: {rule}.", cure)


def rejects_error(file: FileAccount, what: str, cure: str) -> DataError:
    reason = max((reason for reason in file.counts if reason in _LIKELY_CAUSES), key=file.counts.__getitem__)
    samples = (f"  {describe_reject(sample)}" for sample in file.samples[:3])
    cause = LISTS_NOTE if reason == "bad_value" and file.has_lists else f"{_LIKELY_CAUSES[reason]}."
    return DataError("\n".join([f"{file.path}: {what}", *samples, f"Likely cause: {cause}", cure]))


def check_columns_occur(files: Sequence[FileAccount], columns: Sequence[str]) -> None:
    """A mistyped JSON key or XML attribute would otherwise count as missing in every record."""
    filled = [file for file in files if file.records]
    for column in columns:
        if filled and all(column in file.shape.unseen for file in filled):
            known = list(dict.fromkeys(name for file in filled for name in file.shape.columns))
            raise UnknownColumn(f"{filled[0].path}: {unknown_column(column, known)}", column)
