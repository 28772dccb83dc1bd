"""Writes typed SQL for the engine, in terms of the fields that the scan gives."""

import re
from collections.abc import Callable

from uniques.sql.datatypes import BOOLEAN, DATE, DECIMAL, DECIMAL_DDL, DOUBLE, INTEGER, TEXT, WIDE
from uniques.sql.forms.lookup import form_of
from uniques.sql.tree import Constant, Read, Typed, Variable, quoted, spell, spell_call

# A form may name an argument several times. One longer than this is worked out once, or nesting would multiply it.
_LONGEST_TO_REPEAT = 1000


def write(node: Typed, field_of: Callable[[Read], str]) -> str:
    if isinstance(node, Read):
        return _read(node, field_of(node))
    if isinstance(node, Constant | Variable):
        return _in_one_size(spell(node), node.type)
    args, form = [write(arg, field_of) for arg in node.args], form_of(node)
    sql = _in_one_size(_filled(form, args) if form else spell_call(node.name, args), node.type)
    # Sail drops a cast that is compared with a constant, and then finds that CAST(1.5 AS INT) is not 1.
    return f"greatest({sql}, NULL)" if node.type in (INTEGER, DECIMAL, WIDE) and sql.startswith("TRY_CAST") else sql


def _in_one_size(sql: str, type_: str) -> str:
    """The forms rely on every decimal having the same digits."""
    return f"TRY_CAST({sql} AS {DECIMAL_DDL})" if type_ == DECIMAL else sql


def _read(read: Read, field: str) -> str:
    if read.kind == "json":
        # JSON has only text for the keys of a map.
        schema = re.sub(r"(?i)\bmap<\w+,", "map<string,", read.ddl or "")
        return f"from_json({field}, {quoted(schema)})"
    if read.type in (TEXT, BOOLEAN):
        return field
    ddl = {DECIMAL: DECIMAL_DDL, DOUBLE: "DOUBLE"}.get(read.type) or read.ddl or "TIMESTAMP"
    value = f"TRY_CAST({field} AS {ddl})"
    return f"CAST({value} AS DATE)" if read.type == DATE else value


def _filled(form: str, args: list[str]) -> str:
    values = list(args)
    for place, arg in enumerate(args):
        if len(arg) > _LONGEST_TO_REPEAT and form.count(f"#{place}") > 1:
            form = f"transform(array(#{len(values)}), once{place} -> {form})[0]"
            values[place] = f"once{place}"
            values.append(arg)
    return re.sub(r"#(\d)", lambda found: values[int(found[1])], form)
