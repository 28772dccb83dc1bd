"""Spark is given the user's own text, but for the few calls that `forms` has."""

from collections.abc import Mapping

from uniques.sql.datatypes import family
from uniques.sql.forms import conversions, exact, guards
from uniques.sql.tree import Step, Typed

_FORMS = conversions.FORMS | exact.FORMS | guards.FORMS


class Spark:
    takes_own_text = True

    def can_run(self, tree: Typed) -> bool:
        return True

    def prepared(self, tree: Typed) -> Typed:
        return tree

    def form_of(self, step: Step) -> str | None:
        return look_up(_FORMS, step)

    def finished(self, sql: str, node: Typed) -> str:
        """A last change to the SQL of any part."""
        return sql


def look_up(forms: Mapping[str, str], step: Step) -> str | None:
    types = ", ".join(family(arg.type) for arg in step.args)
    return forms.get(f"{step.name}({types})") or forms.get(step.name)
