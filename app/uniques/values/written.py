"""How a value is written in TSV and CSV, and read back unchanged. Each rule stands beside its inverse."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import Flags, from_flags, matches, may_hold, replaced

_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_ESCAPED = {escape: character for character, escape in _ESCAPES.items()}
# Text that starts with apostrophes gets one more, or else it could not be told from guarded text.
_FORMULA = r"\A'*[=+\-@\t\r＝＋－＠]"
# A phone number or a negative number can run nothing.
_HARMLESS = r"\A[0-9 +\-.()]*\z"
_CHANGED, _UNCHANGED = "has escapes", "lacks escapes"


def escaped(text: pa.Array) -> pa.Array:
    """For TSV."""
    for character, escape in _ESCAPES.items():
        if may_hold(text, character.encode()):
            text = pc.replace_substring(text, character, escape)
    return text


def unescaped(text: pa.Array) -> pa.Array:
    if not may_hold(text, b"\\"):
        return text
    which = matches(text, r"\\")
    values = text.filter(from_flags(which)).to_pylist()
    return replaced(text, which, [re.sub(r"\\[\\tnr]", lambda found: _ESCAPED[found[0]], value) for value in values])


def guarded(text: pa.Array) -> pa.Array:
    """For CSV: with an apostrophe before text that a spreadsheet would run as a formula."""
    runs = _may_run(text)
    return pc.if_else(from_flags(runs), pc.binary_join_element_wise("'", text, ""), text) if runs.any() else text


def unguarded(text: pa.Array) -> pa.Array:
    if not may_hold(text, b"'"):
        return text
    bare = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(from_flags(matches(text, r"\A'") & _may_run(bare)), bare, text)


def weigh_escapes(text: pa.Array, ending: str, evidence: dict[str, int]) -> None:
    """A single file has no ledger to say whether it is a result. Only its values can speak for or against that."""
    if ending in ("csv", "tsv") and _UNCHANGED not in evidence:
        read, write = (unguarded, guarded) if ending == "csv" else (unescaped, escaped)
        plain = read(text)
        signs = {_CHANGED: plain, _UNCHANGED: write(plain)}
        evidence |= {sign: 1 for sign, values in signs.items() if not values.equals(text)}


def refuse_doubtful_escapes(path: str, evidence: Mapping[str, int]) -> None:
    if _CHANGED in evidence and _UNCHANGED not in evidence:
        raise DataError(
            f"{path}: some values have an apostrophe or backslash that may be an escape, and would then match nothing. "
            "If uniques wrote this file, put ?format=result after its name; if not, ?format=delimited."
        )


def _may_run(text: pa.Array) -> Flags:
    found: Flags = matches(text, _FORMULA)
    return found & ~matches(text, _HARMLESS) if found.any() else found
