"""One row of the registry. It names its code as text, so that `--help` can list it without loading Arrow."""

import re
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Format:
    # `module:function` below `uniques.formats`. It takes a source, the `Reading` and the wanted columns.
    # For text the source is a `Start`, and it gives a `Parser`. For typed rows it is a file, and gives a `Reader`.
    opener: str
    endings: tuple[str, ...] = ()
    # The column that `--every` and `load` use when `--time` names none.
    time_column: str | None = None
    # A pattern for the first bytes of a format that is not text.
    signature: bytes | None = None
    # `module:function` that takes a `Start`, and says whether the first records are of this format.
    # It is asked about text files whose ending names no format.
    recognises: str | None = None
    # The text format into which its files are turned. The opener then takes a `Member`, and gives a `Parser` and the
    # text for it. One task reads such a file.
    turns_into: str | None = None

    @property
    def is_typed(self) -> bool:
        return bool(self.signature and not self.turns_into)

    def is_signed(self, first: bytes) -> bool:
        return bool(self.signature and re.match(self.signature, first))

    def open(self, *arguments: Any) -> Any:
        return _call(self.opener, *arguments)

    def fits(self, start: Any) -> bool:
        return bool(self.recognises and _call(self.recognises, start))


def _call(name: str, *arguments: Any) -> Any:
    return resolve_name(f"uniques.formats.{name}")(*arguments)
