"""Lists and maps. An index that they do not have gives NULL."""


def from_either_end(place: str) -> str:
    """A place that counts from 1, or back from -1. Both engines fail on 0, and on the least integer."""
    return f"IF({place} = 0, NULL, IF({place} < -2147483647, -2147483647, {place}))"


_AT_OFFSET = "try_element_at(#0, IF(#1 BETWEEN 0 AND 2147483646, #1, NULL) + 1)"

FORMS = {
    "[](list, integer)": _AT_OFFSET,
    "get": _AT_OFFSET,
    "[](map, text)": "try_element_at(#0, #1)",
    "element_at(list, integer)": f"try_element_at(#0, {from_either_end('#1')})",
    "element_at": "try_element_at(#0, #1)",
    "array_contains": "IF(#1 IS NULL, NULL, array_contains(#0, #1))",
    # Without ANSI mode, the size of NULL is -1.
    "size": "IF(#0 IS NULL, NULL, size(#0))",
    "slice": f"slice(#0, {from_either_end('#1')}, IF(#2 < 0, NULL, #2))",
    "array_insert": f"array_insert(#0, {from_either_end('#1')}, #2)",
}
