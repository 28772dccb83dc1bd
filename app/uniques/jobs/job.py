"""What a job is, and what it is given to work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from inspect import getdoc
from typing import TYPE_CHECKING, Any

from uniques.engines.options import EngineOptions
from uniques.formats.reading import Reading
from uniques.formats.registry import time_column
from uniques.options import option
from uniques.read.rules import Rules
from uniques.read.wanted import Wanted
from uniques.write.answer import Answer
from uniques.write.options import Accounting, Writing

if TYPE_CHECKING:
    from uniques.engines.session import Session
    from uniques.read.records import Records
    from uniques.read.scan import Source
    from uniques.write.outputs import Outputs

READS_RECORDS = (Reading, Rules, Writing, Accounting, EngineOptions)


@dataclass(frozen=True)
class Run:
    """One call of a job: its inputs, how they are to be read, and the outputs that must keep clear of them."""

    inputs: Sequence[Any]
    reading: Reading
    rules: Rules
    outputs: "Outputs"
    # Whether the records will be joined to those of another input.
    has_join: bool = False

    def of(self, format_name: str, site_table: str | None = None) -> "Run":
        """The same run, on the job's own format unless the user names another."""
        reading = replace(self.reading, format=self.reading.format or format_name, site_table=site_table)
        return replace(self, reading=reading)

    def read(self, wanted: Wanted) -> "Records":
        from uniques.read.records import read

        if not (wanted.with_place or wanted.conditions or self.has_join):
            self.outputs.filesystems.session.choice.only_aggregates = True
        return read(*self._opened(replace(wanted, with_rejects="rejects" in self.outputs.folders)))

    def read_later(self, wanted: Wanted) -> Callable[[], "Records"]:
        """Checks now what can be checked without Spark. The rejects of such an input are counted, but not saved."""
        from uniques.read.records import previewed, read

        opened = self._opened(wanted)
        previewed(*opened)
        return lambda: read(*opened)

    def _opened(self, wanted: Wanted) -> tuple["Session", "Source", Wanted, Rules]:
        from uniques.read.sources import open_source

        filesystems = self.outputs.filesystems
        source = open_source(self.inputs, self.reading, filesystems, self.outputs.keep_clear_of)
        time = wanted.time_column or time_column(self.reading.format or "access-log")
        return filesystems.session, source, replace(wanted, time_column=time), self.rules


@dataclass(frozen=True)
class Job:
    # Takes a `Run` and the job's own options. The first line of its docstring is the job's summary in help.
    answer: Callable[[Run, Any], Answer]
    options: type[Any]
    example: str
    # The own options that must be given.
    needs: tuple[str, ...] = ()
    # As in help: each word is one path, and a last word with dots is one or more.
    paths: str = "INPUT..."
    shared: tuple[type[Any], ...] = READS_RECORDS

    @property
    def summary(self) -> str:
        return (getdoc(self.answer) or "").partition("\n")[0]


def job(options: type[Any], example: str, **more: Any) -> Callable[[Callable[[Run, Any], Answer]], Job]:
    return lambda answer: Job(answer, options, example, **more)


@dataclass(frozen=True)
class ApiOption:
    """The jobs that replace the Hadoop programs run on either API."""

    api: str = option("the Spark API that computes the answer", "API", "dataframe", choices=("dataframe", "rdd"))
