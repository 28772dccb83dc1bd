"""Numbers such as 2014100309, which read both as an epoch and as a date and clock.

Among real epochs at most a quarter read as a date by chance. So a file's column holds epochs unless most of its numbers
of that length could be dates. Each block only adds to the count, and the verdict waits for the whole file.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import Flags, content, content_starts, flags, from_flags, lengths, matches
from uniques.values.clock import EPOCH_PATTERN

# A date and clock of 1900 to 2099 with no marks, in as many digits as an epoch may have.
_COMPACT = (
    r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-4])(?:[0-5]\d(?:[0-5]\d\d\d(?:\d{3})?)?)?$"
)
_CODES = {10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 16: "%Y%m%d%H%M%S%f", 19: "%Y%m%d%H%M%S%f"}
_EXAMPLE = "2014100309300512345"
_EVIDENCE = "compact_times"


def may_be_compact(text: pa.Array) -> Flags:
    found = flags(pc.ascii_is_decimal(text))
    if found.any():
        data, starts = content(text), content_starts(text)
        # Today's epochs start with 17 or 18, which spares them the pattern.
        found &= (data.take(starts, mode="clip") == ord("2")) | (data.take(starts + 1, mode="clip") == ord("9"))
        found[found] = matches(text.filter(from_flags(found)), _COMPACT) if found.any() else False
    return found


def weigh_epochs(text: pa.Array, column: str, evidence: dict[str, int] | None) -> None:
    """Count these values into a file's evidence. Where none is kept, each value is judged alone."""
    if not (numbers := flags(pc.ascii_is_decimal(text))).any():
        return
    either, sizes = may_be_compact(text), lengths(text)
    if evidence is None:
        if either.any():
            example = text[int(either.argmax())].as_py()
            raise DataError(_doubt(f"times such as {example!r}", len(example)))
        return
    for size in _CODES:
        if count := np.count_nonzero(which := numbers & (sizes == size)):
            key = f"{_EVIDENCE} {size} {column}"
            evidence[key] = evidence.get(key, 0) + int(2 * np.count_nonzero(either & which) - count)


def refuse_doubtful_epochs(path: str, evidence: Mapping[str, int]) -> None:
    """`evidence` is the sum over all of one file."""
    for key, lead in sorted(evidence.items()):
        if key.startswith(_EVIDENCE) and lead > 0:
            _, size, column = key.split(" ", 2)
            times = f"{path}: the times in column {column!r}, written like {_EXAMPLE[: int(size)]},"
            raise DataError(_doubt(times, int(size)))


def _doubt(times: str, size: int) -> str:
    return (
        f"{times} can be a date and clock, or an epoch. "
        f"Say which with --time-format '{_CODES[size]}', or --time-format '{EPOCH_PATTERN}' for epochs."
    )
