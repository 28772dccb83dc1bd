"""Runs a scan without Spark: the same plan, tasks and audit, one task after another."""

import json
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pytest

from support import totals
from uniques.errors import UniquesError
from uniques.formats import opening
from uniques.formats.reading import Reading
from uniques.formats.stream import Blocks
from uniques.ledger import Ledger
from uniques.plan.rules import Rules
from uniques.plan.wanted import RECORD, Field, Wanted
from uniques.read.account import Account
from uniques.read.audit import Audit, check_columns_occur, check_rejects, weigh_evidence
from uniques.read.files.cuts import with_proven_cuts
from uniques.read.files.splits import plan_tasks
from uniques.read.files.task import FileTask
from uniques.read.files.window import in_windows
from uniques.read.task import ACCOUNTS, REJECTS, ROWS, Task
from uniques.values.rules import WEIGHT


@dataclass
class Outcome:
    # The kept records' fields, in input order.
    rows: list[tuple]
    # Path, line, reason and record.
    rejects: list[tuple]
    ledger: Ledger
    audit: Audit

    @property
    def values(self):
        return [row[0] for row in self.rows]

    @property
    def counts(self):
        return totals(self.ledger)


def read_files(paths, columns, *, tasks=1, block=None, record_type=None, **options):
    """`columns` is as in `--id`, with `name=kind` for a field that is not text. Options go to the three groups."""
    given = dict(options)
    chosen = [Field(f"f{n}", *column.split("=")) for n, column in enumerate(filter(None, columns.split(",")))]
    reading, rules = (_taken(group, options) for group in (Reading, Rules))
    wanted = Wanted(tuple(chosen), **{"with_place": True, "with_rejects": True, **options})
    task = FileTask(Task(wanted, rules, record_type=record_type or pa.string()), reading)
    sized = [(str(path), Path(path).stat().st_size) for path in paths]

    def inspect(index):
        with open(paths[index], "rb") as stream:
            return task.inspect(str(paths[index]), stream)

    def read(inspect, amendments):
        plan = plan_tasks(sized, tasks, inspect)
        amended = replace(task, amendments=amendments)
        tables = [table for splits in plan for table in in_windows(amended, splits)]
        reports = (table[0][0].as_py() for kind, table in tables if kind == ACCOUNTS)
        return tables, [Account.from_dict(found) for text in reports for found in json.loads(text)]

    with mock.patch.object(opening, "Blocks", _in_blocks_of(block)) if block else nullcontext():
        tables, audit = with_proven_cuts([path for path, _ in sized], inspect, read)
    if commas := weigh_evidence(audit.files):
        return read_files(paths, columns, tasks=tasks, block=block, record_type=record_type, commas=commas, **given)
    check_rejects(audit.files, rules.max_rejects)
    if wanted.columns_must_occur:
        check_columns_occur(audit.files, wanted.columns)
    rows, rejects = (
        [row for kind, table in tables if kind == asked for row in table.to_pylist()] for asked in (ROWS, REJECTS)
    )
    shown = [field.name for field in chosen] + [RECORD] * wanted.with_record
    places = {part: (Path(file.path).name, lines) for part, (file, lines) in audit.parts.items()}
    return Outcome(
        [tuple(row[name] for name in shown) for row in rows for _ in range(row[WEIGHT])],
        [
            (path, lines + reject["line"], reject["reason"], reject[RECORD])
            for reject in rejects
            for path, lines in [places[reject["split"], reject["order"]]]
        ],
        audit.ledger(),
        audit,
    )


def read(content, columns, name="a.csv", **options):
    """One file, or a dict of files by name. Paths in the ledger and in messages come without their folder."""
    with tempfile.TemporaryDirectory() as folder:
        files = content if isinstance(content, dict) else {name: content}
        for file, data in files.items():
            Path(folder, file).write_bytes(data.encode() if isinstance(data, str) else data)
        try:
            outcome = read_files([Path(folder, file) for file in files], columns, **options)
        except UniquesError as error:
            raise type(error)(str(error).replace(folder + "/", "")) from error
    ledger = outcome.ledger
    for entry in ledger["files"] + ledger.get("reject_samples", []):
        entry["path"] = entry["path"].removeprefix(folder + "/")
    ledger["passed_over"] = [path.removeprefix(folder + "/") for path in ledger.get("passed_over", [])]
    return outcome


def refusal(content, columns, name="a.csv", **options):
    """The message with which the run fails."""
    with pytest.raises(UniquesError) as failure:
        read(content, columns, name, **options)
    return str(failure.value)


def _taken(group, options):
    return group(**{field.name: options.pop(field.name) for field in fields(group) if field.name in options})


def _in_blocks_of(size):
    class SmallBlocks(Blocks):
        def __init__(self, chunks, *others):
            data = b"".join(chunks)
            super().__init__((data[start : start + size] for start in range(0, len(data), size)), *others)

    return SmallBlocks
