"""Spark or Sail? The choice is a pure function of the options, what the run needs, and its surroundings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from uniques.engines.machine import sail_memory
from uniques.engines.options import EngineOptions
from uniques.engines.surroundings import SAIL, SPARK, Surroundings
from uniques.errors import UsageError

if TYPE_CHECKING:
    from uniques.sql.expression import Expression

# A join, a window or a sort holds about so many copies of its input.
_HELD_COPIES = 4
# A table to look up in has narrow rows, each of which also takes a place in a hash table.
_JOINED_COPIES = 10
# Among the connectors: the run writes a table of the catalog, which must outlast the process.
WAREHOUSE = "warehouse"


@dataclass(frozen=True)
class Needs:
    """What a run asks of its engine."""

    # Some path is not on this machine, or only a running Spark can tell.
    remote_paths: bool = False
    # The kinds of table that only Spark's connectors open: "catalog", "delta" or "iceberg".
    connectors: frozenset[str] = frozenset()
    rdds: bool = False
    estimates: bool = False
    # The first option whose SQL only Spark is known to compute rightly.
    spark_sql: str | None = None
    # About how many bytes the input has, unpacked.
    size: int = 0
    # The run only groups and sorts. Every engine can do that on disk.
    only_aggregates: bool = False
    # As `size`, of the inputs that records are looked up in. Of such a join, an engine holds only that side.
    joined_size: int = 0

    def __or__(self, other: "Needs") -> "Needs":
        """Both. Only the first, which is the job's, can tell whether the run only aggregates."""
        return Needs(
            self.remote_paths or other.remote_paths,
            self.connectors | other.connectors,
            self.rdds or other.rdds,
            self.estimates or other.estimates,
            self.spark_sql or other.spark_sql,
            self.size + other.size,
            self.only_aggregates,
            self.joined_size + other.joined_size,
        )

    def with_sql(self, expressions: Sequence[tuple[str, "Expression"]]) -> "Needs":
        """Each expression comes with its option."""
        unproven = (option for option, expression in expressions if not expression.runs_on(SAIL))
        return replace(self, spark_sql=self.spark_sql or next(unproven, None))


@dataclass(frozen=True)
class Choice:
    engine: str
    # Finishes the sentence "It runs on this engine, since …".
    reason: str
    # The user would not expect it, so standard error gives the reason.
    is_surprising: bool = False
    # Nobody asked for this engine, so Spark takes its place if it gives up.
    may_fall_back: bool = False
    # The input may not fit in Sail's memory.
    may_spill: bool = False
    # It may well fit, and no later run will share the engine.
    is_roomy: bool = False

    @property
    def starts_slowly(self) -> bool:
        """If so, it is worth looking for mistakes in the input first."""
        return self.engine == SPARK

    def __str__(self) -> str:
        return f"{self.engine.capitalize()}, since {self.reason}"


def choose(options: EngineOptions, needs: Needs, around: Surroundings) -> Choice:
    room = sail_memory(options.memory, around.memory) - _JOINED_COPIES * needs.joined_size
    may_spill = _HELD_COPIES * needs.size > room
    # A join must then be held, whatever the job itself does.
    needs = needs if room >= 0 else replace(needs, only_aggregates=False)
    choice = _settled(options, around) or _by_needs(needs, around, may_spill)
    choice = replace(choice, may_spill=may_spill, is_roomy=around.is_command and needs.size <= room)
    if needs.rdds and (choice.engine == SAIL or options.remote or around.is_connect):
        raise UsageError("--api rdd needs classic Spark: Spark Connect and Sail have no RDDs. Use --api dataframe.")
    return choice


def _settled(options: EngineOptions, around: Surroundings) -> Choice | None:
    """Where the run's needs have no say."""
    if around.session:
        return Choice(around.session, "this process has such a session already")
    if around.under_spark_submit:
        return Choice(SPARK, "spark-submit started the run")
    if options.engine in (SPARK, SAIL):
        return Choice(options.engine, "--engine or UNIQUES_ENGINE says so")
    if not around.is_command:
        return Choice(SPARK, "that is the default from Python")
    if options.master or options.remote or options.conf or around.has_cluster_settings or around.has_remote_setting:
        return Choice(SPARK, "the options or the environment configure it")
    if not around.has_tested_sail:
        return Choice(SPARK, "the extra `sail` is not installed")
    return None


def _by_needs(needs: Needs, around: Surroundings, may_spill: bool) -> Choice:
    if needs.remote_paths or "catalog" in needs.connectors:
        return Choice(SPARK, "only Spark reaches one of the inputs or outputs")
    if needs.rdds:
        return Choice(SPARK, "Sail has no RDDs")
    may_not_fit = may_spill and not needs.only_aggregates
    obstacles = {
        "a table has features that only Spark's connector reads": needs.connectors,
        "Sail's estimates differ from Spark's": needs.estimates,
        f"the SQL of {needs.spark_sql} is not known to give the same values on Sail": needs.spark_sql,
        "this input may not fit in Sail's memory, and its joins and windows do not spill to disk": may_not_fit,
        "Sail cannot spell the path in TMPDIR": not around.has_plain_temporary_folder,
    }
    if reason := next((reason for reason, holds in obstacles.items() if holds), None):
        return Choice(SPARK, reason, is_surprising=True)
    return Choice(SAIL, "it starts at once, and can do all that this run needs", may_fall_back=True)
