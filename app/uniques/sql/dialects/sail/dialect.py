"""Sail is given every call in one spelling, with brackets, since its parser ranks some operators otherwise."""

from dataclasses import replace

from uniques.sql.datatypes import DECIMAL, DIGITS, DOUBLE, EXACT, INTEGER, TEXT, family, size
from uniques.sql.dialects.sail import arithmetic, text, times, urls
from uniques.sql.dialects.sail.patterns import WITH_REGEX, with_regex
from uniques.sql.dialects.sail.portable import is_portable
from uniques.sql.dialects.spark import Spark, look_up
from uniques.sql.tree import Constant, Read, Step, Typed, spell_call

_FORMS = arithmetic.FORMS | text.FORMS | times.FORMS | urls.FORMS
# The place of the argument that says what the function is to do. Its text is part of the form's key.
_KEYWORD_PLACES = {"date_part": 0, "date_trunc": 0, "parse_url": 1, "trunc": 1}

# Sail's time to plan grows severalfold with each.
_MOST_NESTED_PRODUCTS = 4


class Sail(Spark):
    takes_own_text = False

    def can_run(self, tree: Typed) -> bool:
        return is_portable(tree) and _nested_products(tree) <= _MOST_NESTED_PRODUCTS

    def prepared(self, tree: Typed, is_repeated: bool = False) -> Typed:
        if not isinstance(tree, Step):
            return tree
        if is_repeated and tree.name == "as exact" and isinstance(tree.args[0], Read) and tree.args[0].type == DIGITS:
            return replace(tree, name="as exact briefly")
        is_repeated = is_repeated or _is_product(tree) or tree.type == INTEGER
        return replace(tree, args=tuple(self.prepared(arg, is_repeated) for arg in tree.args))

    def form_of(self, step: Step) -> str | None:
        return _for_constants(step) or arithmetic.on_decimals(step) or look_up(_FORMS, step) or super().form_of(step)

    def finished(self, sql: str, node: Typed) -> str:
        if size(node.type) and not (sql.startswith("TRY_CAST") and sql.lower().endswith(f"{node.type})")):
            sql = f"TRY_CAST({sql} AS {node.type})"
        # Sail drops a cast that is compared with a constant, and then finds that CAST(1.5 AS INT) is not 1.
        may_round = isinstance(node, Step) and (family(node.type) in (INTEGER, DECIMAL) or node.name == "as exact")
        return f"greatest({sql}, NULL)" if may_round and sql.startswith("TRY_CAST") else sql


def _is_product(step: Step) -> bool:
    return (step.name, step.type) == ("*", EXACT) or step.name in ("exact/", "quotient")


def _nested_products(node: Typed) -> int:
    return _is_product(node) + max(map(_nested_products, node.args), default=0) if isinstance(node, Step) else 0


def _for_constants(step: Step) -> str | None:
    places = [f"#{place}" for place in range(len(step.args))]
    texts = {place: arg.value for place, arg in enumerate(step.args) if isinstance(arg, Constant) and arg.type == TEXT}
    if (place := _KEYWORD_PLACES.get(step.name, -1)) in texts:
        types = [f"'{texts[place].lower()}'" if index == place else arg.type for index, arg in enumerate(step.args)]
        return _FORMS.get(f"{step.name}({', '.join(types)})")
    if step.name in WITH_REGEX:
        return with_regex(step)
    if step.name in ("from_utc_timestamp", "to_utc_timestamp") and 1 in texts:
        return times.shifted(texts[1], is_from_utc=step.name.startswith("from"))
    if step.name == "in" and step.args[0].type == DOUBLE:
        # In a list, Sail tells -0 from 0.
        return spell_call("in", [f"({place} + 0e0)" for place in places])
    return None
