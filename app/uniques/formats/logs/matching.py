"""Takes the values of variables out of lines, trying several layouts in turn."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.hollow import HollowAttempt
from uniques.formats.logs.language import MORE_FIELDS, Layout
from uniques.formats.logs.patterns import Patterns
from uniques.formats.logs.variables import Variable
from uniques.values.arrays import Flags, Ints, flags, from_flags, from_numbers, lengths, matches, may_hold, without

# Makes each repetition as short as it can be.
_SHORTEST = "(?U)"
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class _Attempt:
    pattern: str
    # Each wanted variable that the layout has, with its place there.
    places: tuple[tuple[str, int], ...]
    careful: bool
    unless: Callable[[Any], Any] | None

    def run(self, lines: pa.Array) -> tuple[dict[str, pa.Array], Flags, Flags]:
        """The values, which lines fit, and which of those can be read in one way alone."""
        groups = pc.extract_regex(lines, self.pattern)
        fits = flags(groups.is_valid())
        if self.unless and fits.any():
            fits = fits & ~self.unless(lines)
        sure = fits
        if self.careful and fits.any():
            shortest = pc.extract_regex(lines, _SHORTEST + self.pattern)
            for group in groups.type:
                sure = sure & (lengths(groups.field(group.name)) == lengths(shortest.field(group.name)))
        return {name: groups.field(f"v{place}") for name, place in self.places}, fits, sure


# A folder may hold thousands of small logs, all alike.
@lru_cache(maxsize=64)
def _attempts(layouts: tuple[Layout, ...], wanted: tuple[str, ...]) -> list[_Attempt]:
    """Every quick pattern, then every careful one. Layouts that differ only where nothing is read share theirs."""
    # A layout that lets unknown fields follow cannot say that a variable is absent.
    usable = [
        patterns
        for patterns in (Patterns(layout, wanted) for layout in layouts)
        if not (patterns.lacks_some and patterns.layout.end == MORE_FIELDS)
    ]
    attempts = (
        _Attempt(pattern, tuple(patterns.places.items()), careful, patterns.layout.unless)
        for careful in (False, True)
        for patterns in usable
        if (pattern := patterns.careful() if careful else patterns.quick())
    )
    return list(dict.fromkeys(attempts))


@lru_cache(maxsize=64)
def _shortcuts(layout: Layout, wanted: tuple[str, ...]) -> list[HollowAttempt]:
    """They take some of the lines that the first pattern would take, and give the same values."""
    found = HollowAttempt.of(layout, wanted) if _attempts((layout,), wanted) else None
    return [found] if found else []


class Matcher:
    def __init__(self, layouts: Sequence[Layout], wanted: Collection[str]) -> None:
        self.wanted = tuple(dict.fromkeys(wanted))
        self.attempts = _attempts(tuple(layouts), self.wanted)
        self.shortcuts = _shortcuts(layouts[0], self.wanted)
        self.in_quotes = {
            part.name
            for layout in layouts
            for part in layout.parts
            if isinstance(part, Variable) and part.kind.may_be_quoted
        }

    def read(self, lines: pa.Array, skipped: Flags | None = None) -> tuple[dict[str, pa.Array], Flags]:
        """Each wanted variable's values, and which lines have been read. The other lines' values are null."""
        left = np.arange(len(lines)) if skipped is None else np.flatnonzero(~skipped)
        pieces: list[dict[str, pa.Array]] = []
        # Where each line's values are among the pieces, end to end.
        sources: Ints = np.full(len(lines), -1)
        offset = 0
        attempts: list[HollowAttempt | _Attempt] = [*self.shortcuts, *self.attempts]
        for attempt in attempts:
            if not len(left):
                break
            values, fits, sure = attempt.run(lines if len(left) == len(lines) else lines.take(from_numbers(left)))
            if sure.any():
                pieces.append({name: values.get(name, pa.nulls(len(left), pa.binary())) for name in self.wanted})
                sources[left[sure]] = offset + np.flatnonzero(sure)
                offset += len(left)
            left = left[~fits]
        was_read = sources >= 0
        rows = None if len(pieces) == 1 and was_read.all() else without(from_numbers(sources), ~was_read)
        found = {}
        for name in self.wanted:
            arrays = [piece[name] for piece in pieces] or [pa.array([], pa.binary())]
            column = arrays[0] if rows is None else pa.concat_arrays(arrays).take(rows)
            found[name] = _unquoted(column) if name in self.in_quotes else column
        return found, was_read

    def count(self, lines: pa.Array) -> int:
        return int(self.read(lines)[1].sum())


def _unquoted(values: pa.Array) -> pa.Array:
    if not may_hold(values, b'"'):
        return values
    inner = pc.replace_substring(pc.binary_slice(values, 1, -1), '""', '"')
    return pc.if_else(from_flags(matches(values, r'^"(?:[^"]|"")*"$')), inner, values)


def misfit(layout: Layout, line: bytes) -> str:
    """Where and why a line cannot be read by a layout, for a message."""
    patterns, lines = Patterns(layout, layout.names), pa.array([line], pa.binary())
    shown = f"\n  {_shown(line[:_SHOWN_CHARACTERS])}{'…' * (len(line) > _SHOWN_CHARACTERS)}\n"
    if matches(lines, patterns.careful())[0]:
        return (
            f"it can be read in several ways, since values that a visitor writes have no quotes around them:{shown}"
            "Put those variables in double quotes in the server's format."
        )
    fitting, expected = b"", "the end of the line"
    for stop, part in enumerate(layout.parts, 1):
        # A visitor's text takes as little as it can, so that the place is where the next part should have been.
        mode = _SHORTEST if isinstance(part, str) and part.strip(" ") else ""
        if not (found := pc.extract_regex(lines, mode + patterns.up_to(stop))[0].as_py()):
            expected = repr(part) if isinstance(part, str) else f"${part.name}"
            break
        fitting = found["fitting"]
    place, rest = len(fitting.decode(errors="replace")) + 1, line[len(fitting) :]
    has = _shown(rest[:30]) if rest else "ended"
    return f"at character {place} the format has {expected}, and the line has {has}:{shown}"


def _shown(text: bytes) -> str:
    return repr(text.decode(errors="replace"))
