"""Puts the run's zone where Spark would use the session's.

Every time in our SQL is what the clock read, in a session whose zone is UTC. So the few functions that go between a
clock and an instant must be told the zone.
"""

import re
from datetime import timezone

from uniques.sql.datatypes import TEXT
from uniques.sql.shorthands import call
from uniques.sql.tree import Call, Constant, Node
from uniques.values.times import time_zone


def zone_name(tz: str) -> Constant:
    zone = time_zone(tz)
    return Constant((str(zone).removeprefix("UTC") or "UTC") if isinstance(zone, timezone) else str(zone), TEXT)


def in_zone(node: Node, tz: str | None) -> Node:
    if not tz or not isinstance(node, Call):
        return node
    return call_in_zone(node.name, *(in_zone(arg, tz) for arg in node.args), tz=tz)


def call_in_zone(name: str, *args: Node, tz: str | None) -> Node:
    plain = Call(name, args)
    if not tz:
        return plain
    match name, args:
        case "current_timezone", []:
            return zone_name(tz)
        case "unix_seconds" | "unix_millis" | "unix_micros", [time]:
            return call(name, call("to_utc_timestamp", time, zone_name(tz)))
    return call("from_utc_timestamp", plain, zone_name(tz)) if _gives_instant(plain) else plain


def _gives_instant(node: Call) -> bool:
    match node.name, node.args:
        case "to_timestamp", [_, Constant(pattern)]:
            return bool(re.search("[XxZzOV]", re.sub("'[^']*'", "", pattern)))
        case "make_timestamp", args:
            # The last of so many arguments is a zone.
            return len(args) in (3, 7)
    return node.name in ("current_timestamp", "timestamp_seconds", "timestamp_millis", "timestamp_micros")
