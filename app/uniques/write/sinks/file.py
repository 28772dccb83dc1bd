"""What the formats of a single file share: it is written out of sight, and put in place in one step."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from uniques.engines.engine import Engine
from uniques.errors import UsageError
from uniques.write.answer import Answer
from uniques.write.publish import ResultFile
from uniques.write.sinks.kind import Publish, Sink


class FileSink(Sink):
    # The endings of the names that it takes. Each is the name of a format.
    endings: ClassVar[tuple[str, ...]]

    @classmethod
    def takes(cls, given: str) -> bool:
        return given.lower().endswith(tuple(f".{ending}" for ending in cls.endings))

    def __str__(self) -> str:
        return f"the file {self.given}"

    @property
    def output_format(self) -> str:
        return self.given.rpartition(".")[2].lower()

    def check_options(self) -> None:
        if self.writing.output_format not in (None, self.output_format):
            raise UsageError(
                f"-o {self.given} is one {self.output_format} file, so it does not go with --output-format "
                f"{self.writing.output_format}. Change its ending, or add a final / for a folder."
            )
        if self.writing.bom and self.output_format not in ("csv", "tsv"):
            raise UsageError(f"--bom is for text that Excel opens, so it does not go with {self.given}.")

    def check(self) -> None:
        self._file.check()

    @abstractmethod
    def write(self, engine: Engine, answer: Answer, path: Path) -> None:
        """Make a local file. The same rows must give the same bytes."""

    @contextmanager
    def staged(self, engine: Engine, answer: Answer) -> Iterator[Publish]:
        file = self._file
        with file.draft(engine.scratch) as (draft, publish):
            self.write(engine, answer, draft)
            if answer.ledger.had_no_records and file.holds_other_than(draft):
                raise self.no_records()
            yield lambda _: publish()

    @property
    def _file(self) -> ResultFile:
        return ResultFile(self.filesystems.of(self.given), self.given, self.writing.overwrite)
