"""Where a release spells a value differently, an older store takes the new spelling at its next load.

Otherwise one visitor would be two ids, or one group two rows.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.formats.logs.formats import LOG_FORMATS
from uniques.formats.logs.spelling import MAPPED_IPV4
from uniques.plan.wanted import names
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import BY_DAY, FIRSTS, IDS, KEY, VISITS, Manifest


@dataclass(frozen=True)
class Respelling:
    name: str
    # Stores that were made in this format or a later one have never had the old spelling.
    since_format: int
    # The formats of the files that are read differently.
    formats: Collection[str]
    # A pattern for each spelling, and what to replace it with to get the other.
    old: str
    to_new: str
    new: str
    to_old: str

    def as_new(self, value: Column) -> Column:
        return F.regexp_replace(value, self.old, self.to_new)

    def as_old(self, value: Column) -> Column:
        return F.regexp_replace(value, self.new, self.to_old)


_UUID_PARTS = [f"([0-9a-f]{{{digits}}})" for digits in (8, 4, 4, 4, 12)]
_HEX, _DASHED = (f"^{joint.join(_UUID_PARTS)}$" for joint in ("", "-"))
_EXPORTS = ("delimited", "workbook")
RESPELLINGS = (
    Respelling("ipv4", 3, tuple(LOG_FORMATS), MAPPED_IPV4, "$1", r"^([0-9]{1,3}(?:\.[0-9]{1,3}){3})$", "::ffff:$1"),
    Respelling("uuid", 3, ("parquet", "avro"), _HEX, "$1-$2-$3-$4-$5", _DASHED, "$1$2$3$4$5"),
    Respelling("formula", 3, _EXPORTS, r'^="\s*([^"]*?)\s*"$', "$1", r"^([^=].*)$", '="$1"'),
    Respelling("backtick", 3, _EXPORTS, r"^`\s*(.*)$", "$1", r"^([^`].*)$", "`$1"),
)


def since_it_was_made(manifest: Manifest) -> list[Respelling]:
    return [rule for rule in RESPELLINGS if manifest.first_format < rule.since_format]


def due(manifest: Manifest) -> list[Respelling]:
    """Those that the store's values may still need."""
    formats = {source.format for source in manifest.sources}
    rules = (rule for rule in since_it_was_made(manifest) if rule.name not in manifest.respelt)
    return [rule for rule in rules if formats.intersection(rule.formats)]


def respell(draft: Draft, records: DataFrame) -> list[str]:
    """Before these records are loaded. Returns notes.

    A text that looks like an old spelling may be meant as it stands, as the 32 digits of a hash are. The records tell:
    a column is respelt once they bring it in the new spelling more often than in the old.
    """
    if len(draft.manifest.respelt) == len(since_it_was_made(draft.manifest)):
        return []
    rules, ids, groups = due(draft.manifest), names(draft.ids), names(draft.groups)
    wanted = [(column, rule) for column in (*ids, *groups) for rule in rules]
    held = _matching(draft.read(IDS), {each: each[1].old for each in wanted if each[0] in ids})
    if rules and groups:
        held |= _matching(
            draft.read(VISITS).select(*groups).distinct(), {e: e[1].old for e in wanted if e[0] in groups}
        )
    found = [each for each in wanted if held[each]]
    old, new = (_matching(records, {each: getattr(each[1], form) for each in found}) for form in ("old", "new"))
    undecided = {rule for column, rule in found if not old[column, rule] + new[column, rule]}
    draft.update(respelt=[rule.name for rule in since_it_was_made(draft.manifest) if rule not in undecided])
    if not (changing := [each for each in found if new[each] > old[each]]):
        return []
    values = {column: F.col(column) for column, _ in changing}
    for column, rule in changing:
        values[column] = rule.as_new(values[column])
    _rewrite(draft, ids, {column: F.when(value != "", value) for column, value in values.items()})
    return [f"respelt {sum(held[each] for each in changing):,} stored values as they are read today"]


_Test = tuple[str, Respelling]


def _matching(rows: DataFrame, patterns: Mapping[_Test, str]) -> dict[_Test, int]:
    counts = [F.count(F.when(F.col(column).rlike(pattern), 1)) for (column, _), pattern in patterns.items()]
    named = (count.alias(f"count{index}") for index, count in enumerate(counts))
    return dict(zip(patterns, rows.agg(*named).collect()[0], strict=True)) if patterns else {}


def _rewrite(draft: Draft, ids: Sequence[str], values: Mapping[str, Column]) -> None:
    """Ids that become one keep the least of their keys."""
    of_groups = {column: value for column, value in values.items() if column not in ids}
    merged = None
    if of_ids := {column: value for column, value in values.items() if column in ids}:
        respelt = draft.read(IDS).withColumns(of_ids if ids[1:] else {c: F.coalesce(v, c) for c, v in of_ids.items()})
        respelt = draft.engine.hold(respelt.withColumn("least", F.min(KEY).over(Window.partitionBy(*ids))))
        held = draft.manifest.table(IDS)
        draft.add(IDS, respelt.where(F.col(KEY) == F.col("least")), sum(part.rows for part in held))
        draft.drop(held)
        merged = respelt.where(F.col(KEY) != F.col("least")).select(KEY, "least")
        merged = merged if merged.take(1) else None

    def edited(rows: DataFrame) -> DataFrame:
        if merged is not None:
            rows = merged.join(rows, KEY, "right").withColumn(KEY, F.coalesce("least", KEY))
        return rows.withColumns({column: value for column, value in of_groups.items() if column in rows.columns})

    for table in (*BY_DAY, FIRSTS) if of_groups or merged is not None else ():
        draft.rewrite(table, draft.manifest.table(table), edited)
