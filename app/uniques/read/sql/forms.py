"""The SQL that a step is written as, where the plain call would fail or differ between engines."""

from uniques.read.sql.arithmetic import ARITHMETIC
from uniques.read.sql.resolve import Step
from uniques.read.sql.types import DECIMAL, DECIMAL_DDL, TEXT


def form_of(step: Step) -> str | None:
    key = (step.name, step.args[0].type if step.args else "")
    if len({arg.type for arg in step.args}) == 1 and key in ARITHMETIC:
        return ARITHMETIC[key]
    if key == ("as text", DECIMAL):
        return r"regexp_replace(TRY_CAST(#0 AS STRING), '\\.?0+$', '')"
    if step.name.startswith("as "):
        ddl = {TEXT: "STRING", DECIMAL: DECIMAL_DDL, "integer": "BIGINT"}.get(step.type, step.type.upper())
        return f"TRY_CAST(#0 AS {ddl})"
    return None
