"""Settles a file's style of quotes from the whole file.

A file is first read in the style that `guess` takes from its first quotes, and its signs are counted meanwhile.
`settled` then gives the file's style, or one that must still be tried, and the file is read again until the two agree.
"""

from collections import Counter
from collections.abc import Mapping

from uniques.errors import DataError
from uniques.formats.delimited import signs as sign
from uniques.formats.delimited.quotes import BACKSLASH, DOUBLE, NONE, Dialect
from uniques.formats.delimited.rows import Rows
from uniques.formats.delimited.signs import Witness

Signs = Mapping[str, int]
_GUESSED_FROM_BYTES = 1 << 16


class AmbiguousQuotes(DataError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"{text!r} depends on the style of quotes, which the file does not settle. Give --quote double (as Excel "
            "and Python write), --quote backslash (as Spark writes) or --quote none (they are plain characters)."
        )


class UnclosedQuote(DataError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"a quote is not closed, at {text!r}. The file is cut, or the quote needs doubling, "
            "or it is written in another style: give --quote double, backslash or none."
        )


class _Untried(Exception):
    """Its argument is a style in which the file must be read before more can be said."""


def styles_read(signs: Signs) -> list[str]:
    return [style for style in (DOUBLE, BACKSLASH, NONE) if signs.get(f"{style} {sign.READ}")]


def settled(signs: Signs, examples: Mapping[str, str]) -> str:
    """The style to read the file in. It is final if the signs are those of a reading in that style."""
    known = Counter(signs)
    try:
        style = _style(known)
    except _Untried as untried:
        return str(untried.args[0])
    if style is None:
        shown = (sign.OPEN, sign.ESCAPED, sign.DOUBTFUL, sign.WRITTEN)
        raise AmbiguousQuotes(next(examples[name] for name in shown if name in examples))
    if style == DOUBLE and known[sign.QUOTED_PAIR] and known[sign.WANTED_PAIR] and not known[sign.NOT_BY_SPARK]:
        raise AmbiguousQuotes(examples[sign.WANTED_PAIR])
    if known[f"{style} {sign.UNCLOSED}"]:
        raise UnclosedQuote(examples[f"{style} {sign.UNCLOSED}"])
    return style


def _style(signs: Counter[str]) -> str | None:
    """None where two styles fit and give different values."""
    if signs[sign.USUALLY_QUOTED] or 1 < signs[sign.LINES] == signs[sign.QUOTED_LINES]:
        return _quoted_style(signs)
    is_written = signs[sign.WRITTEN] and not signs[sign.TYPED]
    may_enclose = signs[sign.OPEN] and not (signs[sign.TYPED] or signs[sign.LOG])
    if not (is_written or may_enclose or signs[sign.TORN]):
        return None if signs[sign.DOUBTFUL] and not (signs[sign.TYPED] or signs[sign.LOG]) else NONE
    style = _quoted_style(signs)
    if style is None or signs[f"{style} {sign.BROKEN}"]:
        return None if is_written and not signs[sign.LOG] else NONE
    if signs[f"{style} {sign.MISFITS}"] != signs[sign.MISFITS]:
        return style if signs[f"{style} {sign.MISFITS}"] < signs[sign.MISFITS] else NONE
    if signs[f"{style} {sign.STRAY}"]:
        return NONE
    return style if is_written else None if may_enclose else NONE


def _quoted_style(signs: Counter[str]) -> str | None:
    """The style with the fewest flaws, if the file's fields are quoted at all."""
    styles = [DOUBLE, BACKSLASH] if signs[sign.ESCAPED] else [DOUBLE]
    tried = [style for style in styles if signs[f"{style} {sign.READ}"]]
    flaws = {style: (signs[f"{style} {sign.BROKEN}"] > 0, signs[f"{style} {sign.STRAY}"] > 0) for style in tried}
    best = min(tried, key=flaws.__getitem__, default=None)
    if tried != styles and (best is None or any(flaws[best])):
        raise _Untried(next(style for style in styles if style not in tried))
    return None if best and signs[sign.ESCAPED] and flaws[best][0] else best


def guess(witness: Witness, data: bytes, last: bool) -> str:
    """The style that the first quotes of these bytes suggest. The bytes start with a row."""
    kind = {name: witness.signs.get(name, 0) for name in (sign.USUALLY_QUOTED, sign.LOG)}
    start = data.rfind(b"\n", 0, max(0, data.find(b'"'))) + 1 if witness.usual_width else 0
    sample, usual = data[start : start + _GUESSED_FROM_BYTES], DOUBLE if kind[sign.USUALLY_QUOTED] else NONE
    if b'"' not in sample or (usual == DOUBLE and b"\\" not in sample):
        return usual
    style = usual
    signs: dict[str, int] = {}
    while True:
        rows = Rows(sample, Dialect(witness.sep, style), last and start + len(sample) == len(data))
        trial = Witness(witness.sep, witness.usual_width, dict(kind))
        trial.note(rows, len(rows))
        signs = trial.signs | signs
        try:
            return _style(Counter(signs)) or usual
        except _Untried as untried:
            style = untried.args[0]
