"""The plan of a run: what it reads of each input, and which engine does the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from uniques.engines.choice import Choice, Needs, choose
from uniques.engines.options import EngineOptions
from uniques.engines.surroundings import Surroundings
from uniques.plan.columns import Columns, Context, NeedsEngine, plan_columns
from uniques.plan.request import Input


class Seen(Protocol):
    """What a look at an input tells with no engine."""

    @property
    def size(self) -> int:
        """About how many bytes its records take, unpacked."""

    @property
    def connectors(self) -> frozenset[str]:
        """The kinds of table in it that only a connector opens. Their columns' types are not known yet."""

    def type_of(self, column: str) -> str | None:
        """The Spark type of a column that has one other than text."""


@dataclass(frozen=True)
class Plan:
    # An input that only an engine can look at is not here. It is planned when it is read, in the same way.
    columns: Mapping[Input, Columns]
    context: Context
    needs: Needs
    choice: Choice


def make_plan(
    inputs: Sequence[Input],
    seen: Mapping[Input, Seen],
    needs: Needs,
    options: EngineOptions,
    around: Surroundings,
    context: Context,
) -> Plan:
    """`needs` are those that the job knows of. The inputs add theirs."""
    planned: dict[Input, Columns] = {}
    for given in inputs:
        for table in map(seen.get, given.joined.values()):
            needs |= Needs(joined_size=table.size, connectors=table.connectors) if table else Needs(remote_paths=True)
        if (source := seen.get(given)) is None:
            needs |= Needs(remote_paths=True)
            continue
        needs |= Needs(size=source.size, connectors=source.connectors)
        if source.connectors:
            continue
        try:
            planned[given] = plan_columns(given, source.type_of, context)
            needs = needs.with_sql([*planned[given].expressions, *planned[given].finish.expressions])
        except NeedsEngine as unknown:
            needs |= Needs(spark_sql=str(unknown))
    return Plan(planned, context, needs, choose(options, needs, around))
