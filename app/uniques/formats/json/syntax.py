"""What Arrow's reader of JSON does not check, or not as Python's does, for a whole block of lines at once."""

import json
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.records import Block
from uniques.values.arrays import Bytes, Flags, Ints, content, content_starts, matches, places, slices, to_numbers

MAX_DEPTH = 200
# A search of several passes is quicker on pieces that stay in the processor's cache.
_CACHED_BYTES = 1 << 17
_ANY_STRING = r'(?s)"(?:[^"\\]|\\.)*"?'
STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
SINGLE_VALUE = rf"{STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity"
_SOUND_TOKENS = rf"\A[ \t]*\{{(?:(?:{SINGLE_VALUE})?[ \t,:\[\]{{}}])*(?:{SINGLE_VALUE})?\}}[ \t]*\z"


def _among(characters: bytes) -> Flags:
    return np.isin(np.arange(256), list(characters))


_BEFORE_VALUE, _AFTER_VALUE, _AFTER_KEY = _among(b":,[- \t\r"), _among(b",]} "), _among(b": \t\r")


def literal(text: str) -> str:
    """A pattern for just this text, in a line of bytes."""
    return "".join(rf"\x{byte:02x}" for byte in text.encode(errors="surrogatepass"))


class TooDeep(DataError):
    def __str__(self) -> str:
        return f"its JSON is nested over {MAX_DEPTH} deep, which is the limit."


def refuse_deep_nesting(records: Block) -> None:
    if (records.ends - records.starts).max(initial=0) <= MAX_DEPTH:
        return
    # The two opening brackets differ in one bit.
    openers = places((np.frombuffer(records.data, np.uint8) | 0x20) == ord("{"))
    many = np.searchsorted(openers, records.ends) - np.searchsorted(openers, records.starts) > MAX_DEPTH
    lines = slices(records.data, records.starts[many], records.ends[many])
    for line in pc.replace_substring_regex(lines, _ANY_STRING, "").to_pylist() if len(lines) else ():
        bare = np.frombuffer(line, np.uint8) | 0x20
        if np.cumsum((bare == ord("{")).astype(np.int32) - (bare == ord("}"))).max(initial=0) > MAX_DEPTH:
            raise TooDeep


def fit_for_arrow(records: Block) -> Flags:
    """The lines in braces, less those with a token that Arrow would let pass and Python would not.

    Such tokens look like `null`, `NaN` or `Infinity`, as `nul` and `-Inf` do. Only lines that may have one are matched.
    """
    data, starts, ends = np.frombuffer(records.data, np.uint8), records.starts, records.ends
    if not len(starts):
        return np.zeros(0, bool)
    fit: Flags = (data.take(starts, mode="clip") == ord("{")) & (data.take(ends - 1, mode="clip") == ord("}"))
    fit[np.searchsorted(starts, _odd_words(data[: records.consumed]), "right") - 1] = False
    if not fit.all():
        fit[~fit] = matches(slices(records.data, starts[~fit], ends[~fit]), _SOUND_TOKENS)
    return fit


def _odd_words(data: Bytes) -> Ints:
    """Where a value other than null may start with n, Na or In."""

    def near(step: int) -> Bytes:
        return data.take(found + step, mode="clip")

    found = np.concatenate(
        [
            start + 1 + _word_starts(data[start : start + _CACHED_BYTES + 1])
            for start in range(0, len(data), _CACHED_BYTES)
        ]
    )
    found = found[_BEFORE_VALUE.take(near(-1)) & ((near(-1) != ord(" ")) | _BEFORE_VALUE.take(near(-2)))]
    found = found[(near(0) == ord("n")) | (near(1) == ord("a")) | (near(1) == ord("n"))]
    is_null = _AFTER_VALUE.take(near(len("null")))
    for step, letter in enumerate(b"null"):
        is_null &= near(step) == letter
    odd: Ints = found[~is_null]
    return odd


def _word_starts(data: Bytes) -> Ints:
    """The bytes in front of each n, N or I, but for small letters and quotes."""
    before, letters = data[:-1], data[1:]
    marks = ((letters | 0x20) == ord("n")) | (letters == ord("I"))
    marks &= (before < ord("a")) & (before != ord('"'))
    return places(marks)


def with_key(lines: pa.Array, is_sought: Callable[[str], bool]) -> Flags:
    """The lines that may have such a key at any depth. Of a key with a quote in it, only the rest is seen."""
    data, found = content(lines), np.zeros(len(lines), bool)
    quotes = np.flatnonzero(data == ord('"'))
    closing = 1 + np.flatnonzero(_AFTER_KEY.take(data.take(quotes[1:] + 1, mode="clip")))
    keys = slices(data.data, quotes[closing - 1] + 1, quotes[closing]).dictionary_encode()
    sought = np.array([is_sought(_unescaped(key)) for key in keys.dictionary.to_pylist()], bool)
    if sought.any():
        hits = quotes[closing[sought.take(to_numbers(keys.indices))]]
        found[np.searchsorted(content_starts(lines), hits, "right") - 1] = True
    return found


def _unescaped(key: bytes) -> str:
    text = key.decode(errors="surrogateescape")
    try:
        return str(json.loads(f'"{text}"', strict=False)) if "\\" in text else text
    except ValueError:
        return text
