"""What a job asks for, before anything is opened. Nothing here loads Spark or Arrow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from uniques.formats.reading import Reading
from uniques.formats.registry import time_column
from uniques.options import parse
from uniques.plan.derived.kind import Derived
from uniques.plan.derived.registry import OPTION_GROUPS, declared
from uniques.plan.rules import Rules
from uniques.plan.wanted import Wanted

# The options that say how an input is read.
INPUT_OPTIONS = (Reading, Rules, *OPTION_GROUPS)


@dataclass(frozen=True, eq=False)
class Input:
    """Some records, how to read them, and what is wanted of them."""

    # Paths and frames.
    paths: Sequence[Any]
    wanted: Wanted
    reading: Reading
    rules: Rules
    derived: Sequence[Derived] = ()

    @classmethod
    def of(cls, paths: Sequence[Any], wanted: Wanted, given: Mapping[str, Any], **reading: Any) -> "Input":
        """`given` holds any of INPUT_OPTIONS. `reading` are the job's own defaults, such as its format."""
        how = parse(Reading, given)
        how = replace(how, **{name: getattr(how, name) or value for name, value in reading.items()})
        # SQL always compares the time column as a time. Any file could turn out to be a web log.
        time = wanted.time_column or time_column(how.format or "access-log")
        return cls(tuple(paths), replace(wanted, time_column=time), how, parse(Rules, given), declared(given))

    def wanting(self, **changes: Any) -> "Input":
        return replace(self, wanted=replace(self.wanted, **changes))
