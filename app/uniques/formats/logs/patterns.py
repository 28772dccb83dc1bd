"""A layout as a pattern for RE2, which reads a line only as far as the wanted variables call for.

Servers escape quotes and control characters in values, so where a layout has one it is a sure boundary. Between two
such boundaries lies a stretch, in which a visitor's text can imitate the separators. A stretch is always read to its
end. The quick pattern takes only lines with no separator inside a value, which can be read in one way alone. The
careful pattern takes the others, and is tried with the shortest values and with the longest, which must agree.
"""

import re
from collections.abc import Collection
from itertools import accumulate

from uniques.formats.logs.language import MORE_FIELDS, Layout
from uniques.formats.logs.variables import ANY_TEXT, ANY_WORD, FORWARDED, TEXT, Kind, Variable

# Their values show whether they are in the right place. For any other, only the number of fields in the line can.
_TELLING = re.compile(r"remote_addr|time_\w+|msec|request|status|(body_)?bytes_sent")
# A log that was truncated while its server ran starts with NULs.
_CAREFUL_START = r"\A(?-U:[ \t\x00]*)"


class Patterns:
    """A wanted variable's group is named `v` and its place in the layout. The text before it is `before` and that."""

    def __init__(self, layout: Layout, wanted: Collection[str], to_the_end: bool = False) -> None:
        self.layout, self.parts = layout, layout.parts
        literals = "".join(part for part in self.parts if isinstance(part, str))
        self.sure = {'"', *re.findall(r"[\x00-\x1f]", literals)} if layout.escapes else set()
        ends_stretch = [isinstance(part, str) and not self.sure.isdisjoint(part) for part in self.parts]
        self.stretches = list(accumulate(ends_stretch, initial=0))[:-1]
        self.places: dict[str, int] = {}
        for place, part in enumerate(self.parts):
            if isinstance(part, Variable) and part.name in wanted:
                self.places.setdefault(part.name, place)
        self.last_wanted = max(self.places.values(), default=0)

        # What a layout lacks is missing only in a line that ends where the layout does.
        self.lacks_some = len(self.places) < len(set(wanted))
        counts_fields = layout.end != MORE_FIELDS and any(
            self.stretches[place] and not _TELLING.fullmatch(name) for name, place in self.places.items()
        )
        stops = [place + 1 for place, ends in enumerate(ends_stretch) if ends and place >= self.last_wanted]
        self.stop = len(self.parts) if to_the_end or self.lacks_some or counts_fields or not stops else stops[0]

    def quoted_texts(self) -> list[int]:
        """The places of the variables that have a pair of quotes to themselves, and may hold any text."""
        places = (place for place, part in enumerate(self.parts) if isinstance(part, Variable) and self.sure == {'"'})
        return [place for place in places if self._is_quoted(place) and self._kind(place) == TEXT]

    def quick(self) -> str | None:
        """None if the layout has nothing to end a visitor's text with."""
        for part, following in zip(self.parts[: self.stop], self.parts[1:], strict=False):
            if isinstance(part, Variable) and part.kind.is_open and isinstance(following, Variable):
                return None
        return r"\A" + self._join([self._piece(place, quick=True) for place in range(self.stop)], False)

    def careful(self) -> str:
        return _CAREFUL_START + self._join([self._piece(place, quick=False) for place in range(self.stop)], True)

    def up_to(self, stop: int) -> str:
        """The first parts alone, with as little as they can take in the group `fitting`."""
        pieces = "".join(self._piece(place, quick=False) for place in range(stop))
        return f"(?P<fitting>{_CAREFUL_START}{pieces})"

    def _join(self, pieces: list[str], with_places: bool) -> str:
        pattern, start = "", 0
        for place in sorted(self.places.values()):
            before = "".join(pieces[start:place])
            pattern += (f"(?P<before{place}>{before})" if with_places else before) + f"(?P<v{place}>{pieces[place]})"
            start = place + 1
        rest = self._end() if self.stop == len(self.parts) else ""
        for place in reversed(range(start, self.stop)):
            # A line that is cut inside a later quoted value has lost nothing that is wanted.
            may_be_cut = self.layout.escapes and not self.lacks_some and self._is_quoted(place)
            rest = pieces[place] + (rf"(?:{rest}|\z)" if may_be_cut else rest)
        return pattern + rest

    def _end(self) -> str:
        last = self.parts[-1]
        if isinstance(last, Variable) and self._kind(len(self.parts) - 1) == TEXT:
            # A space cannot end a text that may hold spaces.
            return r'(?:"|\z)' if self.layout.end == MORE_FIELDS else r"\z"
        return self.layout.end

    def _piece(self, place: int, quick: bool) -> str:
        part = self.parts[place]
        if isinstance(part, str):
            return _literal(part) if quick else self._loose_literal(part, place)
        kind = self._kind(place)
        pattern = (quick and kind.usual) or kind.pattern
        barred = self.sure | self._separators(place) if quick else self.sure
        pattern = pattern.replace(ANY_TEXT, self._run(barred)).replace(ANY_WORD, self._run(barred | {" "}))
        if part.name == "remote_user" and self.layout.escapes and not quick:
            # Apache writes this for an empty name.
            pattern += '|""'
        return f"(?:{pattern})" + "?" * (not kind.is_open and (self.layout.leaves_empty or self._is_quoted(place)))

    def _kind(self, place: int) -> Kind:
        part = self.parts[place]
        assert isinstance(part, Variable)
        stretch = self._stretch_of(place)
        texts = [other for other, variable in stretch.items() if variable.kind.is_open]
        if part.kind.between_texts and texts and texts[0] < place < texts[-1]:
            return Kind(part.kind.between_texts)
        # With its stretch to itself, a header needs no shape to tell where it ends.
        return TEXT if part.kind == FORWARDED and len(stretch) == 1 else part.kind

    def _stretch_of(self, place: int) -> dict[int, Variable]:
        return {
            other: part
            for other, part in enumerate(self.parts)
            if isinstance(part, Variable) and self.stretches[other] == self.stretches[place]
        }

    def _separators(self, place: int) -> set[str]:
        following = (part for other in self._stretch_of(place) for part in self.parts[other + 1 : other + 2])
        return {chr(part.encode(errors="surrogateescape")[0]) for part in following if isinstance(part, str)}

    def _run(self, barred: set[str]) -> str:
        characters = "".join(rf"\x{ord(character):02x}" for character in sorted(barred))
        if not self.layout.escapes:
            return f"[^{characters}]*" if barred else ".*"
        # A backslash takes the next character with it, but for a separator.
        separators = "".join(rf"\x{ord(character):02x}" for character in sorted(barred - {'"'}))
        return rf"(?:[^{characters}\\]|\\[^\n{separators}])*"

    def _is_quoted(self, place: int) -> bool:
        if not 0 < place < len(self.parts) - 1:
            return False
        before, after = self.parts[place - 1], self.parts[place + 1]
        return isinstance(before, str) and isinstance(after, str) and before[-1] == after[0] == '"'

    def _loose_literal(self, text: str, place: int) -> str:
        """Spaces may be doubled, except beside a value that could own them."""

        def is_open(other: int) -> bool:
            part = self.parts[other] if 0 <= other < len(self.parts) else ""
            return isinstance(part, Variable) and (part.kind.is_open or self.layout.leaves_empty)

        exact = {0} if is_open(place - 1) else set()
        exact |= {len(text) - 1} if is_open(place + 1) else set()
        return "".join(
            " +" if character == " " and index not in exact else _literal(character)
            for index, character in enumerate(text)
        )


def _literal(text: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in text.encode(errors="surrogateescape"))
