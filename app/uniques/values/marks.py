"""Numbers such as 1,234 and 1.234, whose one mark may group thousands or be the decimal mark.

Other numbers of the same column tell: 12.5 and 1,300.25 speak for a point, and 12,5 and 1.300,25 for a comma. Each
block only adds to that evidence, and the verdict waits for the whole file.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from uniques.errors import DataError
from uniques.values.arrays import Flags, bytes_from_end, from_flags, matches, may_hold

_KEY = "decimal_mark"
_DOUBTFUL = {",": r"^\D*[1-9]\d{0,2},\d{3}\D*$", ".": r"^\D*[1-9]\d{0,2}\.\d{3}\D*$"}
_SHOWS = {
    ",": r"^\D*[\d.'’ \xa0\x{202f}]*\d,(?:\d\d?|\d{4,})\D*$|\d\.\d{3},\d|^\D*(?:0|\d{4,}),\d",
    ".": r"^\D*[\d,'’ \xa0\x{202f}]*\d\.(?:\d\d?|\d{4,})\D*$|\d,\d{3}[.,]\d|^\D*(?:0|\d{4,})\.\d",
}
_CURE = "Say which is the decimal mark, with --decimal . or --decimal ,"


@dataclass(frozen=True)
class DecimalMark:
    """How one column's doubtful numbers are read: by the `chosen` mark, and else for now by a point."""

    chosen: str | None = None
    column: str = ""
    # That of the whole file. Where none is kept, a number with a comma must be clear by itself.
    evidence: dict[str, int] | None = None

    def doubtful(self, text: pa.Array, mark: str) -> Flags:
        # The others end in a digit and have no mark before the last three, so they need no pattern.
        found: Flags = (bytes_from_end(text, 4) == ord(mark)) | (bytes_from_end(text, 1) - np.uint8(ord("0")) > 9)
        found[found] = matches(text.filter(from_flags(found)), _DOUBTFUL[mark]) if found.any() else False
        return found

    def showing(self, text: pa.Array, mark: str) -> Flags:
        return matches(text, _SHOWS[mark])

    def weigh(self, text: pa.Array) -> None:
        """Takes values that are numbers in some reading."""
        if self.chosen:
            return
        for mark in (mark for mark in ",." if may_hold(text, mark.encode())):
            for what, find in (("shows", self.showing), ("doubts", self.doubtful)):
                key = f"{_KEY} {what} {mark} {self.column}"
                # One is as good as many, and saves the later blocks the search.
                if key in (self.evidence or ()) or not (found := find(text, mark)).any():
                    continue
                if self.evidence is not None:
                    self.evidence[key] = 1
                elif mark == ",":
                    raise DataError(f"numbers such as {text[int(found.argmax())].as_py()!r} have a comma. {_CURE}")


def columns_with_commas(path: str, evidence: Mapping[str, int]) -> list[str]:
    """Those whose doubtful numbers were misread, since the mark is a comma. Raises if the file does not settle one."""
    found = [tuple(key.split(" ", 3)[1:]) for key in evidence if key.startswith(_KEY)]
    misread = []
    for column in sorted({column for what, _, column in found if what == "doubts"}):
        shown = {mark for mark in ",." if ("shows", mark, column) in found}
        if shown == {","}:
            misread.append(column)
        elif "," in shown or (not shown and ("doubts", ",", column) in found):
            example = "1,234" if ("doubts", ",", column) in found else "1.234"
            raise DataError(
                f"{path}: in column {column!r}, the mark in numbers like {example} may group thousands or not. {_CURE}"
            )
    return misread
