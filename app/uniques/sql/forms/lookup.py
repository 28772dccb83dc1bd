"""Finds the form of a step."""

from uniques.sql.datatypes import TEXT, container
from uniques.sql.forms import arithmetic, collections, conversions, text, times, urls
from uniques.sql.tree import Constant, Step

FORMS = arithmetic.FORMS | collections.FORMS | conversions.FORMS | text.FORMS | times.FORMS | urls.FORMS
# The place of the argument that says what the function is to do. Its text is part of the form's name.
_KEYWORD_PLACES = {"date_part": 0, "date_trunc": 0, "parse_url": 1, "trunc": 1}


def form_of(step: Step) -> str | None:
    names = [container(arg.type) for arg in step.args]
    plain = FORMS.get(f"{step.name}({', '.join(names)})") or FORMS.get(step.name)
    if (place := _KEYWORD_PLACES.get(step.name)) is not None:
        keyword = step.args[place]
        if isinstance(keyword, Constant) and keyword.type == TEXT:
            names[place] = f"'{keyword.value.lower()}'"
    return FORMS.get(f"{step.name}({', '.join(names)})", plain)
