"""Regular expressions that mean the same to Java, which Spark uses, and to Rust, which Sail uses."""

import re

_ESCAPED = r"\\[!-/:;=?@\[-`{-~tnr]"
_MEMBER = rf"(?:[^\\\[\]&~^-]|{_ESCAPED})"
_SET = rf"\[\^?-?(?:{_MEMBER}(?:-{_MEMBER})?|\\[dws]|[&~](?![&~]))+-?\]"
_ONE_CHARACTER = rf"(?:[^\\\[\](){{}}|*+?^$]|{_ESCAPED}|\\[dwsDWS]|{_SET})"
_REPEATS = r"(?:(?:[*+?]|\{\d\d?(?:,\d?\d?)?\})\??)?"
# A group is not repeated: the two differ in what it then holds, and Java can run out of stack.
_SHARED_SYNTAX = re.compile(rf"(?:{_ONE_CHARACTER}{_REPEATS}|\((?:\?:)?|\)\??|[|^$]|\\z)*")

# Java's meanings, written out. Rust's take in all of Unicode's digits, letters and spaces.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": " \\t\\n\v\f\\r"}
_SPELT_OUT = {
    **{f"\\{letter}": f"[{members}]" for letter, members in _CLASSES.items()},
    **{f"\\{letter.upper()}": f"[^{members}]" for letter, members in _CLASSES.items()},
    ".": "[^\\n\\r\x85\u2028\u2029]",
    # Java's `$` also matches before a last line break, which a trimmed value does not have.
    "$": r"\z",
}


def compiled(pattern: str) -> re.Pattern[str] | None:
    """Python's reading of the pattern, if it keeps to the syntax that both engines share."""
    if not _SHARED_SYNTAX.fullmatch(pattern):
        return None
    try:
        return re.compile(re.sub(r"\\.", lambda found: "$" if found[0] == r"\z" else found[0], pattern))
    except re.error:
        return None


def spelt_out(pattern: str) -> str:
    def spell(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\(.)", lambda escape: _CLASSES.get(escape[1], escape[0]), found[0])
        return _SPELT_OUT.get(found[0], found[0])

    return re.sub(rf"{_SET}|\\.|[.$]", spell, pattern) if compiled(pattern) else pattern
