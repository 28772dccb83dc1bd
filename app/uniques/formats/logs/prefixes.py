"""What syslog, Docker and Compose put in front of a server's lines."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.language import Layout
from uniques.formats.logs.matching import Matcher
from uniques.formats.logs.variables import ISO_TIME, Kind, Variable
from uniques.values.arrays import matches

_COLOUR = r"(?:\x1b\[[\d;]*m)*"
_SYSLOG = rf"(?:<\d+>)?(?:[A-Z][a-z][a-z] +\d\d? \d\d:\d\d:\d\d(?:\.\d+)?|{ISO_TIME}) (?:\S+ )?\S+: +"
_SYSLOG_5424 = r"<\d+>1 \S+ \S+ \S+ \S+ \S+ (?:-|(?:\[[^\]]*\])+) +"
_DOCKER = rf"{ISO_TIME} (?:std(?:out|err) F )?"
_COMPOSE = rf"{_COLOUR}[\w.@-]+ +\|{_COLOUR} +{_COLOUR}(?:{_DOCKER})?"
_PREFIX = f"(?-U:{_SYSLOG}|{_SYSLOG_5424}|{_COMPOSE}|{_DOCKER})"
PREFIX = Variable("log_prefix", Kind(_PREFIX))


def without_prefixes(lines: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(lines, rf"\A{_PREFIX}", "", max_replacements=1)


def prefixed_if_need_be(layouts: Sequence[Layout], lines: pa.Array, variables: Sequence[str]) -> Sequence[Layout]:
    """The layouts behind a prefix, unless these variables can be read from more of the lines without one."""
    with_prefix = int(matches(lines, rf"\A{_PREFIX}").sum())
    if not with_prefix:
        return layouts
    prefixed = [replace(layout, parts=(PREFIX, *layout.parts)) for layout in layouts]
    behind, plain = (Matcher(each, variables).count(lines) for each in (prefixed, layouts))
    # Where neither fits, the choice decides only where a message says that they stop fitting.
    return prefixed if behind >= plain and (behind or 2 * with_prefix > len(lines)) else layouts
