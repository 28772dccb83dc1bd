"""Functions of text."""

from uniques.sql.forms.collections import from_either_end
from uniques.sql.tree import quoted

_BASE64 = quoted(r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?\z")
_NOT_NEGATIVE = "IF(#1 < 0, 0, #1)"
# Spark counts a negative start back from the end, even to before the first character. Sail stops at that one.
_START = "IF(#1 < 0, length(#0) + CAST(#1 AS BIGINT) + 1, greatest(#1, 1))"
_FIRST, _COUNT = f"greatest({_START}, 1)", f"greatest(#2 + least({_START} - 1, 0), 0)"

FORMS = {
    "substr(text, integer)": f"IF(#1 IS NULL, NULL, substr(#0, CAST({_FIRST} AS INT)))",
    "substr(text, integer, integer)": "IF(#1 IS NULL OR #2 IS NULL, NULL, "
    f"substr(#0, CAST({_FIRST} AS INT), CAST({_COUNT} AS INT)))",
    "left": f"left(#0, {_NOT_NEGATIVE})",
    "right": f"right(#0, {_NOT_NEGATIVE})",
    "split_part": f"split_part(#0, #1, {from_either_end('#2')})",
    "substring_index": "substring_index(#0, #1, IF(#2 < -2147483647, -2147483647, #2))",
    # Sail would also start a word after a sign or a digit.
    "initcap": "array_join(transform(split(lower(#0), ' '), word -> upper(left(word, 1)) || substr(word, 2)), ' ')",
    "ilike(text, text)": "(lower(#0) LIKE lower(#1))",
    "char": "IF(#0 < 0, '', char(IF(#0 < 0, 0, #0 % 256)))",
    "unbase64": f"unbase64(IF(#0 RLIKE {_BASE64}, #0, NULL))",
}
