"""A plan in plain words, for `--explain`."""

from collections.abc import Iterator, Mapping, Sequence

from uniques.passwords import without_password
from uniques.plan.columns import Columns
from uniques.plan.derived.kind import Joined
from uniques.plan.plan import Plan, Seen
from uniques.plan.request import Input
from uniques.plan.wanted import Field

_KINDS = {
    "json": "text",
    "list": "a list",
    "line": "text",
    "utc": "an instant",
    "instant": "an instant",
    "rank": "a time or number",
}
_KINDS |= {"number": "a number", "integer": "a whole number", "time": "a time", "boolean": "true or false"}
_NAMED_PATHS = 5


def explained(job: str, inputs: Sequence[Input], seen: Mapping[Input, Seen], plan: Plan, outputs: Sequence[str]) -> str:
    lines = [f"Job: {job}", f"Engine: {plan.choice}."]
    for given in inputs:
        lines += [f"Read {_named(table, seen)}, for {derived.option}." for derived, table in given.joined.items()]
        lines.append(f"Read {_named(given, seen)}:")
        steps = _steps(plan.columns[given]) if given in plan.columns else ["plan its columns once Spark has opened it"]
        lines += [f"  {number}. {step[0].upper()}{step[1:]}." for number, step in enumerate(steps, 1)]
    return without_password("\n".join([*lines, *(f"Write {output}." for output in outputs)]))


def _named(given: Input, seen: Mapping[Input, Seen]) -> str:
    paths = [path if isinstance(path, str) else "a frame" for path in given.paths]
    more = f" and {len(paths) - _NAMED_PATHS:,} more" if paths[_NAMED_PATHS:] else ""
    size = f" (about {seen[given].size / 1e6:,.1f} MB)" if given in seen else ""
    return f"{', '.join(paths[:_NAMED_PATHS])}{more}{size}"


def _steps(columns: Columns) -> Iterator[str]:
    wanted = columns.wanted
    shown = {name: column for step in columns.steps for column, name in step.names.items()}

    def listed(fields: Sequence[Field]) -> str:
        each = (f"{shown.get(field.column, field.column)} as {_KINDS.get(field.kind, field.kind)}" for field in fields)
        return ", ".join(dict.fromkeys(each)) or "no column"

    taken = "every column as text" if wanted.shapes_only else listed(columns.scanned.fields)
    yield f"take {'each whole record, and ' * wanted.with_record}{taken}"
    for step in columns.steps:
        how = f"derive {listed(step.outputs)}, by {step.derived.option}"
        if isinstance(step.derived, Joined):
            how += f", from the row that matches {', '.join(step.derived.reads)}"
        yield f"{how}, in a row for each different element" if step.derived.repeats_records else how
    by_name = {field.name: field.column for field in wanted.fields}
    for group in wanted.required:
        yield f"skip the records that have no {' and no '.join(by_name[name] for name in group)}"
    for test in columns.tests:
        is_filter = test is columns.where and wanted.where is not None
        yield f"keep the records where {wanted.where}" if is_filter else f"mark the records that meet {test.option}"
    for option in dict.fromkeys(operand.aggregate.option for operand in columns.operands):
        yield f"work out what each record gives to {option}"
