"""Regular expressions that mean the same to Java, which Spark uses, and to Rust, which Sail uses."""

import re

from uniques.sql.datatypes import INTEGER
from uniques.sql.tree import Constant, Read, Step, Typed, quoted, spell_call

WITH_REGEX = ("rlike", "split", "regexp_extract", "regexp_replace")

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
}
# Java's `$` also matches before this, at the very end.
_LAST_BREAK = "(?:\\r\\n|[\\n\\r\x85\u2028\u2029])?"


def compiled(pattern: str) -> re.Pattern[str] | None:
    """Python's reading of the pattern, if it keeps to the syntax that both engines share."""
    if not _SHARED_SYNTAX.fullmatch(pattern):
        return None
    try:
        return re.compile(re.sub(r"\\.", lambda found: "$" if found[0] == r"\z" else found[0], pattern))
    except re.error:
        return None


def with_regex(step: Step) -> str | None:
    """The form of a call with a constant pattern. None if Rust cannot match as Java does."""
    args, given = [f"#{place}" for place in range(len(step.args))], step.args[1]
    if not (isinstance(given, Constant) and (pattern := compiled(given.value))):
        return None
    end, outline = r"\z", re.sub(rf"{_SET}|\\.", "x", given.value)
    if "$" in outline and not _is_trimmed(step.args[0]):
        # Rust cannot look ahead, so it takes the line break in. That must not show in the result.
        is_last = re.fullmatch(r"[^$]*\$\)*" if step.name == "rlike" else r"[^$]*\$", outline)
        if not is_last or step.name == "split" or step.args[2:] == (Constant("0", INTEGER),):
            return None
        end = rf"({_LAST_BREAK})\z"
        if step.name == "regexp_replace":
            args[2] = f"concat(#2, '${pattern.groups + 1}')"
    # A `#` in the pattern must not be taken for the place of an argument.
    args[1] = quoted(_spelt_out(given.value, end)).replace("#", r"\u0023")
    return spell_call(step.name, args)


def _is_trimmed(text: Typed) -> bool:
    if isinstance(text, Step):
        return text.name == "parse_url" or (text.name in ("lower", "upper") and _is_trimmed(text.args[0]))
    return isinstance(text, Read)


def _spelt_out(pattern: str, end: str) -> str:
    def spell(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\(.)", lambda escape: _CLASSES.get(escape[1], escape[0]), found[0])
        return end if found[0] == "$" else _SPELT_OUT.get(found[0], found[0])

    return re.sub(rf"{_SET}|\\.|[.$]", spell, pattern)
