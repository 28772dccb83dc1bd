"""Stores made before format 3 read some SQL in another way than Spark does, and their values cannot be respelt."""

import re

from uniques.errors import DataError
from uniques.plan.columns import Columns
from uniques.store.table.manifest import Manifest

_LITERAL = re.compile(r"""r?'(?:[^'\\]|\\.)*'|r?"(?:[^"\\]|\\.)*"|`[^`]*`""", re.IGNORECASE)


def refuse_changed_sql(manifest: Manifest, columns: Columns) -> None:
    """One visitor would be two ids, if an id or a group comes of such SQL."""
    if manifest.first_format >= 3:
        return
    stored = {field.name for field in columns.wanted.fields if field.kind == "text"}
    for step in reversed(columns.steps):
        if not stored.intersection(output.name for output in step.outputs):
            continue
        stored.update(field.name for field in step.inputs)
        if step.expression and (what := _changed(str(step.derived.sql), step.expression.ddl)):
            raise DataError(
                f"{step.derived.option}: {what} had another value in the release that made this store, so one visitor "
                "could be counted twice. The store still answers questions; load all its files into a new one."
            )


def _changed(sql: str, ddl: str | None) -> str | None:
    bare = _LITERAL.sub("''", sql)
    escapes = [escape for text in _LITERAL.findall(sql) if text[0] in "'\"" for escape in re.findall(r"\\.", text)]
    signs = {
        "a quotient": "/" in bare and ddl == "double",
        "unix_timestamp": "unix_timestamp" in bare.lower(),
        "a mix of bit operators": len(set(re.findall(r"<<|>>|[&^]|(?<!\|)\|(?!\|)", bare))) > 1,
        "a single backslash": any(escape[1] not in "\\'\"nrtu" for escape in escapes),
    }
    return next((what for what, is_there in signs.items() if is_there), None)
