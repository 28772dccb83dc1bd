"""Every kind of derived column, in one row each. Where two give the same name, the later one wins.

`each.Each` is not here, since only some jobs take it.
"""

from collections.abc import Mapping
from typing import Any

from uniques.options import parse
from uniques.plan.derived.computed import Computed
from uniques.plan.derived.kind import Derived
from uniques.plan.derived.lookups import Lookup
from uniques.plan.derived.places import Places

KINDS: tuple[type[Derived], ...] = (
    Places,
    Lookup,
    Computed,
)
OPTION_GROUPS = tuple(kind.Options for kind in KINDS)


def declared(given: Mapping[str, Any]) -> tuple[Derived, ...]:
    return tuple(each for kind in KINDS for each in kind.declared(parse(kind.Options, given)))
