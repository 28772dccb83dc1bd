"""Apache's `%{…}t`, with which a format may write one time in several pieces. Nothing here loads Arrow."""

import re
from dataclasses import dataclass

from uniques.formats.logs.variables import Kind, Variable

# The variable with a time's first piece, which has the year.
FORMATTED_TIME = "time_formatted"
# Each unit of a time, in order: the strftime codes that give it, and the mark in front of it.
_UNITS = {
    "year": ("YGygFDxs", ""),
    "month": ("mbBhjFDxs", "-"),
    "day": ("dejFDxs", "-"),
    "hour": ("HIklTXRs", " "),
    "minute": ("MTXRs", ":"),
    "second": ("STXs", ":"),
    "fraction": ("", "."),
    "half": ("pPs", " "),
    "offset": ("zs", " "),
    "zone": ("Zs", " "),
}
# The variables with its other pieces, named by their first unit, and the mark that joins each to those before.
LATER_PIECES = {f"time_{unit}": mark for unit, (_, mark) in _UNITS.items()}
_PATTERNS = {"YGs": r"\d+", "CdHIjmMSuUVwWyg": r"\d\d?\d?", "ekl": r" ?\d\d?", "aAbBhpPZ": "[A-Za-z]+"}
_PATTERNS |= {"z": r"[+-]\d\d:?\d\d", "F": r"\d{4}-\d\d-\d\d", "TX": r"\d\d:\d\d:\d\d", "R": r"\d\d:\d\d"}
_PATTERNS |= {"Dx": r"\d\d/\d\d/\d\d"}
_WITHIN_A_TIME = ("", " ", ".", ",", ":", "T", "/", "-")


@dataclass(frozen=True)
class TimePiece:
    pattern: str
    # Each unit that it gives, by its place in the order.
    units: frozenset[int]


def add_piece(parts: list[str | Variable | TimePiece], strftime: str) -> None:
    """One that only continues the piece before it, as in `%{%F %T}t.%{msec_frac}t`, becomes a part of that."""
    piece, before, between = _piece(strftime), parts[-2] if len(parts) > 1 else "", parts[-1]
    if isinstance(before, TimePiece) and between in _WITHIN_A_TIME and before.units.isdisjoint(piece.units):
        piece = TimePiece(before.pattern + re.escape(str(between)) + piece.pattern, before.units | piece.units)
        del parts[-2:]
    parts.append(piece)


def with_pieces_named(parts: list[str | Variable | TimePiece]) -> list[str | Variable]:
    """A piece that repeats a unit belongs to a second time, such as the request's end."""
    pieces = {place: part.units for place, part in enumerate(parts) if isinstance(part, TimePiece)}
    names: dict[int, str] = {}
    given: set[int] = set()
    for place, units in sorted(pieces.items(), key=lambda item: (min(item[1], default=len(_UNITS)), -len(item[1]))):
        if units and given.isdisjoint(units):
            names[place] = list(LATER_PIECES)[min(units)] if given else FORMATTED_TIME
            given |= units
    return [
        Variable(names.get(place, "time_other"), Kind(part.pattern)) if isinstance(part, TimePiece) else part
        for place, part in enumerate(parts)
    ]


def _piece(strftime: str) -> TimePiece:
    if found := re.fullmatch(r"([mu]?)sec(_frac)?", strftime):
        pattern, codes, has_fraction = r"\d+", "" if found[2] else "s", bool(found[1])
    else:
        pattern, codes = re.sub(r"(?s)%?.", _pattern, strftime), "".join(re.findall("%(.)", strftime))
        has_fraction = False
    gives = (has_fraction if unit == "fraction" else set(own) & set(codes) for unit, (own, _) in _UNITS.items())
    return TimePiece(pattern, frozenset(place for place, is_given in enumerate(gives) if is_given))


def _pattern(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return "".join(rf"\x{byte:02x}" for byte in found[0].encode())
    for codes, pattern in _PATTERNS.items():
        if found[0][1] in codes:
            return pattern
    raise ValueError(f"the time code {found[0]} cannot be read")
