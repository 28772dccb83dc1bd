"""The places that one run writes to."""

from itertools import combinations

from uniques.errors import UsageError
from uniques.fs.locate import FileSystems
from uniques.options import flag
from uniques.write.options import Accounting, Writing
from uniques.write.publish import LedgerFile, ResultFolder, overlaps, refuse_overlap


class Outputs:
    def __init__(self, filesystems: FileSystems, writing: Writing, accounting: Accounting) -> None:
        self.filesystems, self.writing = filesystems, writing
        self.ledger = LedgerFile(filesystems.of(accounting.ledger), accounting.ledger) if accounting.ledger else None
        # By option.
        self.folders: dict[str, ResultFolder] = {}
        self.add_folder("rejects", accounting.rejects)
        self.add_folder("output", writing.output)

    def add_folder(self, option: str, path: str | None) -> None:
        if path:
            self.folders[option] = ResultFolder(self.filesystems.of(path), path, self.writing.overwrite)

    def keep_clear_of(self, inputs: set[str]) -> None:
        """Refuse outputs that are taken, or that touch each other or any of these resolved paths."""
        outputs: dict[str, ResultFolder | LedgerFile] = {
            **self.folders,
            **({"ledger": self.ledger} if self.ledger else {}),
        }
        for name, output in outputs.items():
            refuse_overlap(flag(name), output.given, output.path, inputs)
        for one, other in combinations(outputs, 2):
            if overlaps(outputs[one].path, outputs[other].path):
                raise UsageError(f"{flag(one)} and {flag(other)} overlap. Give each a place of its own.")
        for output in outputs.values():
            output.check()
