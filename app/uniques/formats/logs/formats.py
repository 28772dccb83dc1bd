"""The registry's rows for web logs."""

from uniques.formats.format import Format

LOG_FORMATS = {
    "access-log": Format("logs.access_log:open_access_log", time_column="time"),
}
