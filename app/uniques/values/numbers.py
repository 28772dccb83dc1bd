"""Text as numbers. Whatever is not one becomes null."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import content, flags, from_flags, lengths, matches, replaced, without
from uniques.values.marks import DecimalMark

# Spark compares numbers as DECIMAL(38,12), which leaves 26 digits before the point. Every engine can cast these.
_PLAIN = r"^[+-]?(?:\d{1,25}(?:\.\d*)?|\.\d+)$"
_LIMIT, _STEP, _CONTEXT = Decimal(10**26), Decimal("1e-12"), Context(100, ROUND_HALF_UP)
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_GAPS = " \xa0\u202f'’"
# Each form, with the marks that group its digits. `1,234` is in none, as its comma may be either kind.
_GROUPED = (
    (r"[1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:,\d\d)+,\d{3})|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}\.\d+", ","),
    (rf"[1-9]\d{{0,2}}(?:[{_GAPS}]\d{{3}})+(?:[.,]\d+)?", _GAPS),
    (r"[1-9]\d{0,2}(?:\.\d{3})+,\d+", "."),
    (r"(?:0\d*|\d{4,}),\d+|\d+,(?:\d\d?|\d{4,}|\d+[eE][+-]?\d{1,3})", ""),
    (r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", ""),
)
_FORMS = [(re.compile(form, re.ASCII), dict.fromkeys(map(ord, marks))) for form, marks in _GROUPED]
# A currency's sign says nothing about the amount. Accountants write -5 as (5) or 5-.
_AROUND = re.compile(
    r"(?s)(?P<open>\()?(?P<sign>[+-]?)(?:[$€£¥￥] ?(?P<late>-?))?(?P<digits>.*?)(?: ?[€元])?(?P<minus>-?)(?(open)\))"
)
_MAX_CHARACTERS = 400
_SAFE_DIGITS = 18
_INT64 = np.iinfo(np.int64)


def all_digits(text: pa.Array) -> pa.Array:
    """Whether each value matches `[0-9]*`, as a missing one does."""
    if _only_digits(text):
        return from_flags(np.ones(len(text), bool))
    return pc.ascii_is_decimal(text).fill_null(True)


def integers(text: pa.Array) -> pa.Array:
    """64-bit integers; `007` and `+7` are 7."""
    sizes = lengths(text)
    plain = (sizes > 0) & (sizes <= _SAFE_DIGITS)
    if not _only_digits(text):
        plain &= flags(pc.ascii_is_decimal(text))
    values = without(text, ~plain).cast(pa.int64())
    if values.null_count == text.null_count:
        return values
    unusual = ~plain & matches(text, r"^[+-]?[\d０-９]{1,100}$")
    numbers = map(int, text.filter(pa.array(unusual)).to_pylist())
    return replaced(values, unusual, [n if _INT64.min <= n <= _INT64.max else None for n in numbers])


def decimals(text: pa.Array, mark: DecimalMark = DecimalMark()) -> pa.Array:  # noqa: B008 - it is immutable
    """The values that are numbers, in plain digits with a point. They stay text, so that no digit is lost."""
    if text.null_count == len(text):
        return text
    unusual = np.zeros(len(text), bool) if _are_plain(text) else ~matches(text, _PLAIN) & flags(text.is_valid())
    if mark.chosen == ",":
        unusual |= mark.doubtful(text, ".")
    numbers = text
    if unusual.any():
        encoded = text.filter(from_flags(unusual)).dictionary_encode()
        written = encoded.dictionary
        # Of the doubtful ones, those with the decimal mark keep it as a point, and the others lose theirs.
        for each in ",.":
            plain = pc.replace_substring(written, each, "." if each == (mark.chosen or ".") else "")
            written = pc.if_else(from_flags(mark.doubtful(encoded.dictionary, each)), plain, written)
        found = _amounts(written)
        left = ~matches(found, _PLAIN)
        found = replaced(found, left, list(map(_plain_number, written.filter(from_flags(left)).to_pylist())))
        numbers = replaced(text, unusual, found.take(encoded.indices))
    mark.weigh(without(text, flags(numbers.is_null())))
    return numbers


def _amounts(written: pa.Array) -> pa.Array:
    """What `_plain_number` gives, many times as fast, where only a minus and a currency stand around the digits."""
    bare = pc.replace_substring_regex(written, r"^(-?)[$€£¥￥] ?| ?[€元]$", r"\1")
    found = pa.nulls(len(written), pa.string())
    for form, marks in _GROUPED:
        if (fits := matches(bare, f"^-?(?:{form})$")).any():
            digits = without(bare, ~fits)
            for mark in marks:
                digits = pc.replace_substring(digits, mark, "")
            found = pc.coalesce(found, pc.replace_substring(digits, ",", "."))
    return found


def _plain_number(written: str) -> str | None:
    if len(written) > _MAX_CHARACTERS or not (parts := _AROUND.fullmatch(written.translate(_TO_ASCII))):
        return None
    sign = parts["sign"] + (parts["late"] or "") + parts["minus"] + ("-" if parts["open"] else "")
    marks = next((marks for form, marks in _FORMS if form.fullmatch(parts["digits"])), None)
    if marks is None or len(sign) > 1:
        return None
    number = Decimal(sign + parts["digits"].translate(marks).replace(",", "."))
    fits = number.copy_abs() < _LIMIT and number.quantize(_STEP, context=_CONTEXT).copy_abs() < _LIMIT
    return format(number, "f") if fits else None


def _are_plain(text: pa.Array) -> bool:
    """A quicker way than `_PLAIN` to learn that all fit it."""
    data = content(text)
    # Between these lie only the point, the slash and the digits.
    if data.min(initial=0xFF) < ord("-") or data.max(initial=0) > ord("9") or lengths(text).max(initial=0) > 25:
        return False
    try:
        # Arrow is slow to fail on many values, so a few are tried first.
        text[:8].cast(pa.float64())
        text.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _only_digits(text: pa.Array) -> bool:
    """A look at all the bytes at once is far quicker than one at each value."""
    data = content(text)
    return bool(data.min(initial=0xFF) >= ord("0") and data.max(initial=0) <= ord("9"))
