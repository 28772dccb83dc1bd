"""Puts the report in place whole or not at all, and replaces nothing but an earlier report."""

from uniques.errors import UsageError
from uniques.report.page.render import GENERATOR
from uniques.write.publish import ResultFolder


class ReportFile(ResultFolder):
    def check(self) -> bool:
        entry = self.filesystem.stat(self.path)
        if self.given.endswith("/") or (entry and entry.is_folder):
            raise UsageError(f"-o {self.given} is a folder. A report is one file, such as report.html.")
        if entry is None:
            return False
        with self.filesystem.open(self.path) as file:
            if GENERATOR.encode() not in file.read(256):
                raise UsageError(f"{self.given} exists and is no report, so it is left alone. Choose another name.")
        if not self.filesystem.atomic_rename:
            raise UsageError(f"{self.given} exists, and an object store cannot replace it. Choose another name.")
        if not self.overwrite:
            raise UsageError(f"{self.given} exists. Choose another name, or give --overwrite to replace that report.")
        return True

    def publish(self, staging: str, page: bytes) -> None:
        draft = f"{staging}/report.html"
        self.filesystem.write(draft, page)
        if self.check():
            # The swap that replaces a result folder works on files too.
            self.filesystem.replace_folder(draft, self.path)
        else:
            self.filesystem.rename(draft, self.path)
