"""The units of time, and what `--tz` and `--time-format` may say. Nothing here loads Arrow."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from uniques.errors import UsageError

# Times are counted in microseconds since the epoch.
EPOCH, MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH_PATTERN = "%s"


def time_zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", name):
        sign = -1 if offset[1] == "-" else 1
        return timezone(sign * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"--tz: unknown zone {name!r}. Give one such as Asia/Shanghai, UTC or +08:00.") from None


def check_time_format(pattern: str) -> None:
    if pattern == EPOCH_PATTERN:
        return
    sample = datetime(2014, 10, 23, tzinfo=timezone.utc)
    try:
        whole_date = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()
    except (ValueError, re.error):
        whole_date = False
    if not whole_date:
        raise UsageError(
            f"--time-format {pattern!r} must give year, month and day in strftime codes, as %d/%m/%Y does."
        )
