"""The format language of nginx and Apache, as it stands in their configurations. Nothing here loads Arrow."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from uniques.formats.logs.apache import apache_parts
from uniques.formats.logs.variables import Kind, Variable, variable

# What may follow a layout's last part: nothing, or fields that do not matter.
LINE_END, MORE_FIELDS = r"[ \t]*\z", r"(?:\s|\z)"

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_GAP = r"(?:\s|\\\n|\#[^\n]*(?:\n|$))"
_DIRECTIVE = re.compile(
    rf"""{_GAP}*(?P<keyword>log_format\s+\S+|LogFormat|CustomLog\s+(?:{_STRING}|\S+)|[\w-]+(?=\s+(?:'|escape=)))?
    {_GAP}*(?:escape=(?P<escape>\w+){_GAP}+)?
    (?P<strings>(?:(?:{_STRING}){_GAP}*)+|(?<=\s)[^\s;'"]+)
    (?:[\w-]+\s*)?(?:(?:env|expr)=.*)?(?P<semicolon>;)?{_GAP}*""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "\n": "", '"': '"', "'": "'", "\\": "\\"}
# The query follows the path with nothing between, so only the two together have a sure end.
_PATH_AND_QUERY = r"%U%q|\$(?:document_)?uri\$is_args\$(?:args|query_string)\b"


@dataclass(frozen=True)
class Layout:
    """One way to write a line: literal text and variables."""

    parts: tuple[str | Variable, ...]
    # Whether the server escapes quotes and control characters in values.
    escapes: bool = True
    # Whether a variable with no value is left empty, and not written as a dash.
    leaves_empty: bool = False
    end: str = LINE_END
    # Takes an array of lines that fit, and flags those that are not to be read this way all the same.
    unless: Callable[[Any], Any] | None = None

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts if isinstance(part, Variable)]

    def with_kinds(self, kinds: Mapping[str, Kind]) -> "Layout":
        parts = (
            Variable(part.name, kinds.get(part.name, part.kind)) if isinstance(part, Variable) else part
            for part in self.parts
        )
        return replace(self, parts=tuple(parts))


def parse_format(text: str) -> Layout:
    """A format, with or without the directive around it. Raises ValueError, with the cure, if it is none."""
    body, escape = _unwrapped(text.replace("\r\n", "\n").strip())
    body = re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), body).strip(" \n")
    if "\n" in body:
        raise ValueError("it has a line break outside the configuration's quotes. Paste one directive as it stands")
    layout = layout_of(body)
    if not layout.names:
        raise ValueError(
            "it has no variable, such as $remote_addr or %h. Give the format itself, not its name, "
            "and in single quotes, so that the shell leaves each $ alone"
        )
    return replace(layout, escapes=escape != "none", leaves_empty=escape != "default")


def layout_of(body: str) -> Layout:
    """A bare format, in either server's language."""
    if re.search(r"\$\{?[A-Za-z_]", body):
        parts = _nginx_parts(re.sub(_PATH_AND_QUERY, "${uri}", body))
    else:
        parts = apache_parts(re.sub(_PATH_AND_QUERY, "%U", body))
    joined: list[str | Variable] = []
    for is_text, run in groupby(filter(None, parts), lambda part: isinstance(part, str)):
        alike = list(run)
        joined += ["".join(map(str, alike))] if is_text else alike
    return Layout(tuple(joined))


def _nginx_parts(body: str) -> list[str | Variable]:
    pieces = re.split(r"\$(\{\w+\}|\w+)", body)
    return [variable(piece.strip("{}").lower()) if index % 2 else piece for index, piece in enumerate(pieces)]


def _unwrapped(text: str) -> tuple[str, str]:
    """The format less the directive and its quotes, and the directive's `escape=`."""
    if found := _DIRECTIVE.fullmatch(text):
        strings = [each for each in re.findall(rf"(?s){_STRING}|#[^\n]*", found["strings"]) if each[0] != "#"]
        # `"$host" "$request"` on one line is a format with quoted fields, not two strings to be joined.
        if any(found.group("keyword", "escape", "semicolon")) or len(strings) == 1 or text[0] == "'" or "\n" in text:
            return "".join(each[1:-1] for each in strings) or found["strings"], (found["escape"] or "default").lower()
    if re.match(r"(?i)(log_format|LogFormat)\s", text):
        raise ValueError("paste one whole directive, with its quotes. The shell may have taken some of them away")
    return text, "default"
