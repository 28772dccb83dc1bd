"""The logs of AWS's application and classic load balancers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from uniques.errors import DataError
from uniques.formats.logs.language import MORE_FIELDS, Layout, layout_of
from uniques.formats.logs.matching import misfit
from uniques.formats.logs.parser import FirstLines, LogParser
from uniques.formats.logs.variables import ISO_TIME, TOKEN
from uniques.formats.reading import Reading
from uniques.formats.stream import Start
from uniques.values.arrays import matches

_CLASSIC = (
    "$time_iso8601 $elb $remote_addr:$remote_port $target $request_processing_time $target_processing_time "
    '$response_processing_time $status $target_status_code $received_bytes $bytes_sent "$proxy_request"'
)
# AWS adds fields at the end, so an older line has fewer, and a newer one may have more.
_LATER = tuple(
    '"$http_user_agent" $ssl_cipher $ssl_protocol $target_group_arn "$trace_id" "$domain_name" "$chosen_cert_arn" '
    '$matched_rule_priority $request_creation_time "$actions_executed" "$redirect_url" "$error_reason" '
    '"$target_list" "$target_status_code_list" "$classification" "$classification_reason"'.split()
)
_LATER_IN_CLASSIC = 3
_START = rf"{ISO_TIME} \S+ \S+:\d+ \S+ [-\d.]+ [-\d.]+ [-\d.]+ "


def is_alb(start: Start) -> bool:
    return bool(matches(FirstLines(start).lines, rf"\A(?:[a-z0-9]+ )?{_START}").any())


def open_alb(start: Start, reading: Reading, columns: Sequence[str]) -> LogParser:
    first = FirstLines(start)
    application, classic = _layouts("$type " + _CLASSIC, _LATER), _layouts(_CLASSIC, _LATER[:_LATER_IN_CLASSIC])
    is_classic = matches(first.lines, rf"\A{_START}").any() and not matches(first.lines, rf"\A\w+ {_START}").any()
    layouts = classic if is_classic else application + classic
    parser = LogParser("alb", layouts, columns, reading.trust_proxy)
    parser.shape.columns = [name for name in parser.shape.columns if name != "forwarded_for"]
    if len(first) and not parser.reader.matcher.count(first.lines):
        why = misfit(layouts[0], first.lines[0].as_py())
        raise DataError(f"line {first.numbers[0]} is not a load balancer's: {why}Check --format, or give --log-format.")
    return parser


@cache
def _layouts(start: str, later: tuple[str, ...]) -> list[Layout]:
    texts = [" ".join([start, *later[:count]]) for count in range(len(later), -1, -1)]
    # AWS writes every value that has no quotes itself.
    kinds = {field[1:]: TOKEN for field in texts[0].replace(":", " ").split() if field[0] == "$"}
    del kinds["time_iso8601"], kinds["status"], kinds["bytes_sent"]
    layouts = [layout_of(text).with_kinds(kinds) for text in texts]
    return [replace(layouts[0], end=MORE_FIELDS), *layouts[1:]]
