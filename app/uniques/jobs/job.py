"""What a job is. It declares what it reads and needs; once that is planned and an engine runs, it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import getdoc
from typing import TYPE_CHECKING, Any

from uniques.engines.choice import Needs
from uniques.engines.options import EngineOptions
from uniques.fs.locate import FileSystems
from uniques.options import option, parse
from uniques.plan.columns import Context
from uniques.plan.finish import Finish, FinishPlan, plan_finish
from uniques.plan.own_options import own_format
from uniques.plan.request import INPUT_OPTIONS, Input
from uniques.plan.rules import Rules
from uniques.plan.wanted import Wanted
from uniques.write.answer import Answer
from uniques.write.options import Accounting, Writing

if TYPE_CHECKING:
    from uniques.read.run import Run

READS_RECORDS = (*INPUT_OPTIONS, Writing, Accounting, EngineOptions)
# Of a job that only groups and sorts.
AGGREGATES = Needs(only_aggregates=True)


@dataclass(frozen=True)
class Call:
    """What the user gave, beside the job's own options."""

    paths: Sequence[Any]
    # The options that jobs share, as keyword arguments.
    shared: Mapping[str, Any]
    # With no engine yet. A store's commands look at its manifest.
    filesystems: FileSystems
    context: Context
    # The job's own format, and its table of a Stack Exchange site, unless the user names others.
    format: str | None = None
    site_table: str | None = None

    def of(self, format_name: str, site_table: str | None = None) -> "Call":
        return replace(self, format=format_name, site_table=site_table)

    def on(self, paths: Sequence[Any]) -> "Call":
        return replace(self, paths=paths)

    @property
    def format_name(self) -> str | None:
        return own_format(self.paths) or str(self.shared.get("format") or "").lower() or self.format

    def input(self, wanted: Wanted, paths: Sequence[Any] | None = None) -> Input:
        """The job's own input, whose rejects `--rejects` saves; or another, at `paths`."""
        wanted = replace(wanted, with_rejects=paths is None and bool(self.shared.get("rejects")))
        given = Input.of(paths or self.paths, wanted, self.shared, format=self.format, site_table=self.site_table)
        return replace(given, counts_unmatched=paths is None)

    def planned(self, finish: Finish) -> FinishPlan:
        """For measures that use only a row's own columns. Those on records are planned with them: `Wanted.finish`."""
        tz = parse(Rules, self.shared).tz
        return plan_finish(finish, tz=tz, now=self.context.now, has_session=self.context.has_session)


@dataclass(frozen=True)
class Request:
    answer: Callable[["Run"], Answer]
    inputs: Sequence[Input] = ()
    # Beside those of the inputs and outputs.
    needs: Needs = Needs()  # noqa: RUF009 - it is immutable
    # Whether a fault at the start of the first file is one of the run. A load may skip that file.
    previews: bool = True
    # Where to save `Answer.duplicates`.
    duplicates: str | None = None
    # The answer's rows and the names of its columns, if known already. A command prints those with no engine.
    known: tuple[Sequence[tuple[str, ...]], Sequence[str]] | None = None


@dataclass(frozen=True)
class Job:
    # Takes a `Call` and the job's own options. The first line of its docstring is the job's summary in help.
    declare: Callable[[Call, Any], Request]
    options: type[Any]
    example: str
    # The own options that must be given.
    required: tuple[str, ...] = ()
    # As in help: each word is one path, and a last word with dots is one or more.
    paths: str = "INPUT..."
    shared: tuple[type[Any], ...] = READS_RECORDS

    @property
    def summary(self) -> str:
        return (getdoc(self.declare) or "").partition("\n")[0]


def job(options: type[Any], example: str, **more: Any) -> Callable[[Callable[[Call, Any], Request]], Job]:
    return lambda declare: Job(declare, options, example, **more)


@dataclass(frozen=True)
class ApiOption:
    """The jobs that replace the Hadoop programs run on either API."""

    api: str = option("the Spark API that computes the answer", "API", "dataframe", choices=("dataframe", "rdd"))

    @property
    def needs(self) -> Needs:
        return replace(AGGREGATES, rdds=self.api == "rdd")
