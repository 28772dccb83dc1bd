"""Text, and lists of it."""

_NOT_NEGATIVE = "IF(#1 < 0, 0, #1)"
# Spark counts a negative start back from the end, even to before the first character. Sail stops at that one.
_START = "IF(#1 < 0, length(#0) + CAST(#1 AS BIGINT) + 1, greatest(#1, 1))"
_FIRST, _COUNT = f"greatest({_START}, 1)", f"greatest(#2 + least({_START} - 1, 0), 0)"
_SUBSTRING = f"IF(#1 IS NULL OR #2 IS NULL, NULL, substr(#0, CAST({_FIRST} AS INT), CAST({_COUNT} AS INT)))"

FORMS = {
    "substr(text, integer)": _SUBSTRING.replace("#2", "2147483647"),
    "substr(text, integer, integer)": _SUBSTRING,
    "left": f"left(#0, {_NOT_NEGATIVE})",
    "right": f"right(#0, {_NOT_NEGATIVE})",
    "ilike(text, text)": "(lower(#0) LIKE lower(#1))",
    "array_contains": "IF(#1 IS NULL, NULL, array_contains(#0, #1))",
}
