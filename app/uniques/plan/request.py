"""What a job asks for, before anything is opened. Nothing here loads Spark or Arrow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from uniques.formats.reading import Reading
from uniques.formats.registry import time_column
from uniques.options import options_of, parse
from uniques.plan.derived.kind import Derived, Joined
from uniques.plan.derived.registry import OPTION_GROUPS, declared
from uniques.plan.own_options import Own, own_options, with_own, without_options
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
    # With the own options that all the paths have.
    reading: Reading
    rules: Rules
    derived: Sequence[Derived] = ()
    # For each path, its other own options.
    own: Sequence[Own] = ()
    # The inputs that derived columns are taken from.
    joined: Mapping[Joined, "Input"] = field(default_factory=dict)
    # Make each lookup, for the ledger, even if none of its columns is wanted.
    counts_unmatched: bool = False

    @classmethod
    def of(cls, paths: Sequence[Any], wanted: Wanted, given: Mapping[str, Any], **reading: Any) -> "Input":
        """`given` holds any of INPUT_OPTIONS. `reading` are the job's own defaults, such as its format."""
        shared, own = own_options(paths)
        how, rules, derived = with_own(parse(Reading, given), shared), parse(Rules, given), declared(given)
        how = replace(how, **{name: getattr(how, name) or value for name, value in reading.items()})
        # SQL always compares the time column as a time. Any file could turn out to be a web log.
        time = wanted.time_column or time_column(how.format or "access-log")
        # What the run's values mean holds for a lookup too. How the run's files are written says nothing of its file.
        of_values = {name: given.get(name) for name in options_of(Rules)}
        joined = {each: cls.of(each.paths, Wanted(()), of_values) for each in derived if isinstance(each, Joined)}
        names = tuple(map(without_options, paths))
        return cls(names, replace(wanted, time_column=time), how, with_own(rules, shared), derived, own, joined)

    @property
    def has_null_texts(self) -> bool:
        """Whether `--null` applies to any of it."""
        return bool(self.rules.null) or any("null" in dict(own) for own in self.own)

    def wanting(self, **changes: Any) -> "Input":
        return replace(self, wanted=replace(self.wanted, **changes))


def with_joined(inputs: Sequence[Input]) -> list[Input]:
    """Each input, after those that its derived columns are taken from."""
    return [each for given in inputs for each in (*given.joined.values(), given)]
