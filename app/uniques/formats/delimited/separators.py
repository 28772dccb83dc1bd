"""Where the separators of each row are. Three ways to know it, by what is cheapest for the block."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from uniques.formats.delimited.bits import Bits, Ranks, ones, unpacked
from uniques.values.arrays import Ints

# Above this many a row for each that is wanted, listing all separators costs more than counting bits to reach those.
_MANY = 6
_SAMPLE_ROWS = 32
# So many of a row's first separators often lie within one word of bits.
_NEAR = 4
_EACH_BYTE, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_ONE, _THREE, _EIGHT, _LAST, _BYTE = map(np.uint64, (1, 3, 8, 63, 0xFF))
# For each byte, the places of its set bits, lowest first.
_SET_BITS = np.array([([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)])


class Separators(Protocol):
    counts: Ints

    def nth(self, indexes: list[int]) -> Sequence[Ints] | Ints:
        """For each of the ascending indexes, the place of each row's separator; anything if the row has too few."""


def find_separators(marks: Bits, starts: Ints, ends: Ints, wanted: Sequence[int]) -> Separators:
    """`wanted` are the indexes of the columns to be asked for."""
    if _is_cheaper_to_count(marks, starts[:_SAMPLE_ROWS], ends[:_SAMPLE_ROWS], wanted):
        return _Counted(marks, starts, ends)
    is_separator = unpacked(marks, ends[-1] if len(ends) else 0)
    places = np.flatnonzero(is_separator)
    each, left_over = divmod(len(places), max(1, len(ends)))
    if each and not left_over and (places[::each] >= starts).all() and (places[each - 1 :: each] < ends).all():
        return _Regular(places.reshape(-1, each))
    return _Listed(places, ends)


def _is_cheaper_to_count(marks: Bits, starts: Ints, ends: Ints, wanted: Sequence[int]) -> bool:
    """Judged by a few rows. Either way gives the same places."""
    if not (len(ends) and hasattr(np, "bitwise_count")):
        return False
    places = np.flatnonzero(unpacked(marks, ends[-1]))
    if len(places) > _MANY * max(2, len(wanted)) * len(ends):
        return True
    if len(places) <= _NEAR * len(ends) or max(wanted, default=0) >= _NEAR:
        return False
    last_near = places.take(places.searchsorted(starts) + _NEAR - 1, mode="clip")
    return bool(2 * np.count_nonzero(last_near - starts < 64) > len(ends))


class _Regular:
    def __init__(self, by_row: Ints) -> None:
        self.by_row, self.counts = by_row, np.full(len(by_row), by_row.shape[1])

    def nth(self, indexes: list[int]) -> Sequence[Ints]:
        return [self.by_row[:, index] for index in indexes]


class _Listed:
    def __init__(self, places: Ints, ends: Ints) -> None:
        # No separator lies between two rows, so those before one row's end are those before the next row.
        before = np.searchsorted(places, np.append(0, ends))
        self.places, self.first, self.counts = np.append(places, 0), before[:-1], np.diff(before)

    def nth(self, indexes: list[int]) -> Ints:
        return self.places.take(self.first + np.array(indexes, np.int64)[:, None], mode="clip")


class _Counted:
    """One bit for each byte of the block, and a running count for each word of 64."""

    def __init__(self, separators: Bits, starts: Ints, ends: Ints) -> None:
        self.ranks, self.starts = Ranks(separators), starts
        before = self.ranks.before(np.append(0, ends))
        self.first, self.counts = before[:-1], before[1:] - before[:-1]
        self.found: dict[int, Ints] = {}

    def nth(self, indexes: list[int]) -> Sequence[Ints]:
        near = [self._near(index) for index in indexes if index < _NEAR]
        return [*near, *self._by_rank(self.first, indexes[len(near) :])] if len(near) < len(indexes) else near

    def _near(self, index: int) -> Ints:
        """The lowest bit of a row's word is its first separator. With that one cleared, it is the second."""
        if index not in self.found:
            left = self._words[index]
            self.found[index] = self.starts + ones((left - _ONE) & ~left)
            if not left.all():
                far = np.flatnonzero(left == 0)
                self.found[index][far] = self._by_rank(self.first[far], [index])[0]
        return self.found[index]

    @cached_property
    def _words(self) -> list[Bits]:
        """The bits from each row's start on; and the same without their first separator, their first two, and so on."""
        bits, word, shift = self.ranks.bits, self.starts >> 6, (self.starts & 63).view(np.uint64)
        words = [bits.take(word) >> shift | bits[1:].take(word) << _ONE << (_LAST - shift)]
        while len(words) < _NEAR:
            words.append(words[-1] & (words[-1] - _ONE))
        return words

    def _by_rank(self, first: Ints, indexes: list[int]) -> Ints:
        before_word = self.ranks.before_word
        # Row by row, the ranks ascend, which keeps the search in the processor's cache.
        rank = np.minimum(first[:, None] + np.array(indexes, np.int64), before_word[-1] - 1).ravel()
        word = before_word.searchsorted(rank, side="right") - 1
        bits, in_word = self.ranks.bits[word], (rank - before_word[word]).view(np.uint64)
        # Byte n of `running` counts the set bits in bytes 0 to n; the first that exceeds `in_word` holds our bit.
        running = np.bitwise_count(bits.view(np.uint8)).view("<u8") * _EACH_BYTE
        shift = ones(((in_word * _EACH_BYTE | _HIGH_BITS) - running) & _HIGH_BITS).astype(np.uint64) << _THREE
        in_byte = in_word - ((running << _EIGHT) >> shift & _BYTE)
        found: Ints = word * 64 + shift.view(np.int64) + _SET_BITS.take((bits >> shift & _BYTE) * _EIGHT + in_byte)
        return found.reshape(len(first), len(indexes)).T
