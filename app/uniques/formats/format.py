"""One row of the registry. It names its code as text, so that `--help` can list it without loading Arrow."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Format:
    # `module:function` below `uniques.formats`. For text it takes a `Start`, the `Reading` and the wanted columns, and
    # gives a `Parser`. Otherwise it takes an open file in place of the `Start`, and gives a `Reader`.
    opener: str
    endings: tuple[str, ...] = ()
    # The column that `--every` and `load` use when `--time` names none.
    time_column: str | None = None
    # What the files of a format that is not text start with.
    signature: bytes | None = None
    # `module:function` that takes a `Start`, and says whether the first records are of this format.
    # It is asked about text files whose ending names no format.
    recognises: str | None = None

    def open(self, *arguments: Any) -> Any:
        return _call(self.opener, *arguments)

    def fits(self, start: Any) -> bool:
        return bool(self.recognises and _call(self.recognises, start))


def _call(name: str, *arguments: Any) -> Any:
    return resolve_name(f"uniques.formats.{name}")(*arguments)
