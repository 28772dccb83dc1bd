"""Writes typed SQL for an engine, in terms of the fields that the scan gives."""

import re
from collections.abc import Callable, Sequence

from uniques.sql.datatypes import DATE, EXACT, EXACT_DDL, TIMESTAMP
from uniques.sql.dialects.spark import Spark
from uniques.sql.tree import Constant, Read, Step, Typed, Variable, quoted, spell, spell_call

# A form may name an argument several times. Past this many characters it is worked out once, or nesting would
# multiply it.
_MOST_REPEATED = 2500


def write(node: Typed, dialect: Spark, field_of: Callable[[Read], str]) -> str:
    """SQL that can stand as an operand anywhere."""

    def written(node: Typed, in_own_text: bool = False) -> str:
        if isinstance(node, Read):
            return dialect.finished(_read(node, field_of(node)), node)
        if isinstance(node, Constant | Variable):
            sql = spell(node)
        elif form := dialect.form_of(node):
            sql = _filled(form, [written(arg) for arg in node.args])
        elif node.written and dialect.takes_own_text:
            sql = _spliced(node, [written(arg, in_own_text=True) for arg in node.args])
            sql = sql if in_own_text else f"({sql})"
        else:
            sql = spell_call(node.name, [written(arg) for arg in node.args])
        # The forms rely on every exact number having the same digits.
        if node.type == EXACT and not (sql.startswith("TRY_CAST") and sql.endswith(f"{EXACT_DDL})")):
            sql = f"TRY_CAST({sql} AS {EXACT_DDL})"
        return dialect.finished(sql, node)

    return written(dialect.prepared(node))


def _read(read: Read, field: str) -> str:
    if read.kind == "json" and read.ddl:
        # JSON has only text for the keys of a map.
        schema = re.sub(r"(?i)\bmap<\w+,", "map<string,", read.ddl)
        return f"from_json({field}, {quoted(schema)})"
    ddl = read.ddl or {DATE: "DATE", TIMESTAMP: "TIMESTAMP"}.get(read.type)
    return f"TRY_CAST({field} AS {ddl})" if ddl else field


def _spliced(step: Step, args: Sequence[str]) -> str:
    """The user's own text, with ours in the places of the arguments. A CASE may have left its last one out."""
    sql = step.written[0].lstrip()
    for arg, after in zip(args, step.written[1:], strict=False):
        for piece in (arg, after):
            # `NOT`a`` needed no space. Two signs could join into another, or into a comment.
            sql += " " * bool(re.fullmatch(r"[\w'.][\w'.]|[-+*/%<>=!&|^~]{2}", sql[-1:] + piece[:1])) + piece
    return sql


def _filled(form: str, args: list[str]) -> str:
    values = list(args)
    for place, arg in enumerate(args):
        count = len(re.findall(rf"#{place}\b", form))
        if count > 1 and count * len(arg) > _MOST_REPEATED:
            # One engine fails on a list whose element cannot be NULL.
            nullable = f"try_element_at(array(#{len(values)}), 1)"
            form = f"try_element_at(transform(array({nullable}), once{place} -> {form}), 1)"
            values[place] = f"once{place}"
            values.append(arg)
    return re.sub(r"#(\d+)", lambda found: values[int(found[1])], form)
