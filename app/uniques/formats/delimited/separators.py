"""Where the separators of each row are. Three ways to know it, by what is cheapest for the block."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from uniques.values.arrays import Flags, Ints

# Above this many a row, listing every separator costs more than counting bits to reach the few that are wanted.
_MANY = 16
_SAMPLE_ROWS = 32
_EACH_BYTE, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_ONE, _THREE, _EIGHT, _BYTE = map(np.uint64, (1, 3, 8, 0xFF))
# For each byte, the places of its set bits, lowest first.
_SET_BITS = np.array([([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)])


class Separators(Protocol):
    counts: Ints

    def nth(self, indexes: list[int]) -> Iterable[Ints]:
        """For each index, which some row must have, the place of each row's separator; anything if it has too few."""


def find_separators(is_separator: Flags, starts: Ints, ends: Ints) -> Separators:
    sample = ends[:_SAMPLE_ROWS]
    if np.count_nonzero(is_separator[: sample.max(initial=0)]) > _MANY * len(sample) and hasattr(np, "bitwise_count"):
        return _Counted(is_separator, ends)
    places = np.flatnonzero(is_separator[: ends[-1] if len(ends) else 0])
    each, left_over = divmod(len(places), max(1, len(ends)))
    if each and not left_over and (places[::each] >= starts).all() and (places[each - 1 :: each] < ends).all():
        return _Regular(places.reshape(-1, each))
    return _Listed(places, ends)


class _Regular:
    def __init__(self, by_row: Ints) -> None:
        self.by_row, self.counts = by_row, np.full(len(by_row), by_row.shape[1])

    def nth(self, indexes: list[int]) -> Iterable[Ints]:
        return [self.by_row[:, index] for index in indexes]


class _Listed:
    def __init__(self, places: Ints, ends: Ints) -> None:
        # No separator lies between two rows, so those before one row's end are those before the next row.
        before = np.searchsorted(places, np.append(0, ends))
        self.places, self.first, self.counts = np.append(places, 0), before[:-1], np.diff(before)

    def nth(self, indexes: list[int]) -> Iterable[Ints]:
        return [self.places.take(self.first + index, mode="clip") for index in indexes]


class _Counted:
    """One bit for each byte of the block, and a running count for each word of 64."""

    def __init__(self, is_separator: Flags, ends: Ints) -> None:
        bits = np.packbits(is_separator, bitorder="little")
        self.words = np.concatenate((bits, np.zeros(8 - len(bits) % 8, np.uint8))).view("<u8")
        self.before_word, before = np.zeros(len(self.words) + 1, np.int64), np.zeros(len(ends) + 1, np.int64)
        self.before_word[1:] = np.bitwise_count(self.words)
        self.before_word.cumsum(out=self.before_word)
        word, below = ends >> 6, (_ONE << (ends & 63).view(np.uint64)) - _ONE
        before[1:] = self.before_word[word] + np.bitwise_count(self.words[word] & below)
        self.first, self.counts = before[:-1], before[1:] - before[:-1]

    def nth(self, indexes: list[int]) -> Iterable[Ints]:
        # Row by row, the ranks ascend, which keeps the search in the processor's cache.
        rank = np.minimum(self.first[:, None] + np.array(indexes, np.int64), self.before_word[-1] - 1).ravel()
        word = self.before_word.searchsorted(rank, side="right") - 1
        bits, in_word = self.words[word], (rank - self.before_word[word]).view(np.uint64)
        # Byte n of `running` counts the set bits in bytes 0 to n; the first that exceeds `in_word` holds our bit.
        running = np.bitwise_count(bits.view(np.uint8)).view("<u8") * _EACH_BYTE
        shift = (
            np.bitwise_count(((in_word * _EACH_BYTE | _HIGH_BITS) - running) & _HIGH_BITS).astype(np.uint64) << _THREE
        )
        in_byte = in_word - ((running << _EIGHT) >> shift & _BYTE)
        found: Ints = word * 64 + shift.view(np.int64) + _SET_BITS.take((bits >> shift & _BYTE) * _EIGHT + in_byte)
        return found.reshape(len(self.first), len(indexes)).T
