"""The registry's rows for web logs."""

from uniques.formats.format import Format

# A file is offered to them in this order. The access log comes last, since it takes any line with a request in it.
LOG_FORMATS = {
    "w3c": Format("logs.w3c:open_w3c", time_column="time", recognises="logs.w3c:is_w3c"),
    "alb": Format("logs.alb:open_alb", time_column="time", recognises="logs.alb:is_alb"),
    "access-log": Format(
        "logs.access_log:open_access_log", time_column="time", recognises="logs.access_log:is_access_log"
    ),
}
