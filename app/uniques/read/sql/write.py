"""Writes resolved SQL for the engine, in terms of the fields that the scan gives."""

import re
from collections.abc import Callable
from datetime import timezone

from uniques.read.sql.forms import form_of
from uniques.read.sql.resolve import Read, Step, Typed
from uniques.read.sql.tree import Constant, quoted, spell, spell_call
from uniques.read.sql.types import BOOLEAN, DECIMAL, DECIMAL_DDL, DOUBLE, TEXT
from uniques.values.times import time_zone

# A form may name an argument several times. One longer than this is worked out once, or nesting would multiply it.
_LONGEST_TO_REPEAT = 2000


def write(node: Typed, field_of: Callable[[Read], str], tz: str | None) -> str:
    if isinstance(node, Read):
        return _read(node, field_of(node))
    if isinstance(node, Constant):
        return f"CAST({node.value} AS {DECIMAL_DDL})" if node.type == DECIMAL else spell(node)
    if node.name.startswith("lambda_"):
        return node.name
    args = [write(arg, field_of, tz) for arg in node.args]
    form = form_of(node)
    sql = _filled(form, args, tz) if form else spell_call(node.name, args)
    return f"TRY_CAST({sql} AS {DECIMAL_DDL})" if _may_have_other_size(node) and not form else sql


def _may_have_other_size(step: Step) -> bool:
    """Every decimal has one size, on which the forms for arithmetic rely."""
    return step.type == DECIMAL and step.name not in ("case", "coalesce")


def _read(read: Read, field: str) -> str:
    if read.kind == "json":
        # JSON has only text for the keys of a map.
        schema = re.sub(r"(?i)\bmap<\w+,", "map<string,", read.ddl or "")
        return f"from_json({field}, {quoted(schema)})"
    if read.type in (TEXT, BOOLEAN):
        return field
    ddl = {DECIMAL: DECIMAL_DDL, DOUBLE: "DOUBLE"}.get(read.type) or read.ddl or "TIMESTAMP"
    value = f"TRY_CAST({field} AS {ddl})"
    return f"CAST({value} AS DATE)" if read.type == "date" else value


def _filled(form: str, args: list[str], tz: str | None) -> str:
    values = {str(place): arg for place, arg in enumerate(args)} | {"zone": quoted(_zone_name(tz))}
    for place, arg in enumerate(args):
        if len(arg) > _LONGEST_TO_REPEAT and form.count(f"#{place}") > 1:
            form = f"transform(array(#once{place}), once{place} -> {form})[0]"
            values |= {f"once{place}": arg, str(place): f"once{place}"}
    return re.sub(r"#(\w+)", lambda found: values[found[1]], form)


def _zone_name(tz: str | None) -> str:
    zone = time_zone(tz or "UTC")
    return str(zone).removeprefix("UTC") or "UTC" if isinstance(zone, timezone) else str(zone)
