"""Where the separators of each row are. Three ways to know it, by what is cheapest for the block."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from uniques.formats.delimited.bits import Ranks, ones, packed
from uniques.values.arrays import Flags, Ints

# Above this many a row for each that is wanted, listing all separators costs more than counting bits to reach those.
_MANY = 6
_SAMPLE_ROWS = 32
# So many of a row's first separators often lie within one word of bits.
_NEAR = 4
_EACH_BYTE, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_ONE, _THREE, _EIGHT, _BYTE = map(np.uint64, (1, 3, 8, 0xFF))
# For each byte, the places of its set bits, lowest first.
_SET_BITS = np.array([([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)])


class Separators(Protocol):
    counts: Ints

    def nth(self, indexes: list[int]) -> Sequence[Ints] | Ints:
        """For each of the ascending indexes, the place of each row's separator; anything if the row has too few."""


def find_separators(is_separator: Flags, starts: Ints, ends: Ints, wanted_columns: int) -> Separators:
    sample = ends[:_SAMPLE_ROWS]
    many = _MANY * max(2, wanted_columns) * len(sample)
    if np.count_nonzero(is_separator[: sample.max(initial=0)]) > many and hasattr(np, "bitwise_count"):
        return _Counted(is_separator, starts, ends)
    places = np.flatnonzero(is_separator[: ends[-1] if len(ends) else 0])
    each, left_over = divmod(len(places), max(1, len(ends)))
    if each and not left_over and (places[::each] >= starts).all() and (places[each - 1 :: each] < ends).all():
        return _Regular(places.reshape(-1, each))
    return _Listed(places, ends)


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

    def __init__(self, is_separator: Flags, starts: Ints, ends: Ints) -> None:
        self.ranks, self.starts = Ranks(packed(is_separator)), starts
        before = self.ranks.before(np.append(0, ends))
        self.first, self.counts = before[:-1], before[1:] - before[:-1]

    def nth(self, indexes: list[int]) -> Sequence[Ints]:
        near = [index for index in indexes if index < _NEAR]
        return [*self._near(near), *self._by_rank(self.first, indexes[len(near) :])]

    def _near(self, indexes: list[int]) -> list[Ints]:
        """Takes the separators, one by one, off the word of bits that begins with each row."""
        if not indexes:
            return []
        bits, found = self.ranks.bits, []
        word_at_each_byte = np.ndarray(bits.nbytes - 7, "<u8", bits, strides=(1,))
        left = word_at_each_byte[self.starts >> 3] >> (self.starts & 7).view(np.uint64)
        for index in range(indexes[-1] + 1):
            below = left - _ONE
            if index in indexes:
                found.append(self.starts + ones(below & ~left))
                if len(far := np.flatnonzero(left == 0)):
                    found[-1][far] = self._by_rank(self.first[far], [index])[0]
            left &= below
        return found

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
