"""One bit for each byte of a block, so that a single operation answers a question about 64 bytes."""

import numpy as np
import numpy.typing as npt

from uniques.values.arrays import Bytes, Flags, Ints

Bits = npt.NDArray[np.uint64]
_ONE, _LAST = np.uint64(1), np.uint64(63)
_PIECE = 1 << 19
_DOUBLINGS = [np.uint64(1 << power) for power in range(6)]
_ONES_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint8)


def where(buffer: Bytes, byte: int) -> Bits:
    """Some zeros follow, so that the word after any byte's can be read."""
    found = np.zeros(len(buffer) // 64 + 2, "<u8")
    # Piece by piece, the comparison's result stays in the processor's cache.
    for start in range(0, len(buffer), _PIECE):
        piece = np.packbits(buffer[start : start + _PIECE] == byte, bitorder="little")
        found.view(np.uint8)[start // 8 :][: len(piece)] = piece
    return found


def unpacked(bits: Bits, size: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), count=size, bitorder="little").view(bool)


def at(places: Ints, like: Bits) -> Bits:
    marks = np.zeros(64 * len(like), bool)
    marks[places] = True
    return np.packbits(marks, bitorder="little").view("<u8")


def places_of(bits: Bits) -> Ints:
    words = np.flatnonzero(bits != 0)
    found = np.flatnonzero(unpacked(bits[words], 64 * len(words)))
    places: Ints = words[found >> 6] << 6 | found & 63
    return places


def following(bits: Bits) -> Bits:
    """The bytes that come right after a marked one."""
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> _LAST
    return moved


def preceding(bits: Bits) -> Bits:
    """The bytes that come right before a marked one."""
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << _LAST
    return moved


def from_odd_to_even(bits: Bits) -> Bits:
    """The bytes from the first mark up to the second, from the third up to the fourth, and so on."""
    odd = bits.copy()
    for distance in _DOUBLINGS:
        odd ^= odd << distance
    # A word's last bit says whether it has an odd number of marks. If so, it turns all later words over.
    odd[1:] ^= np.bitwise_xor.accumulate(odd.view(np.int64) >> 63)[:-1].view(np.uint64)
    return odd


def ones(bits: Bits) -> npt.NDArray[np.uint8]:
    """How many marks each word has."""
    if hasattr(np, "bitwise_count"):
        return np.bitwise_count(bits)
    counts: npt.NDArray[np.uint8] = _ONES_IN_BYTE[bits.view(np.uint8)].reshape(-1, 8).sum(axis=1, dtype=np.uint8)
    return counts


class Ranks:
    """Counts the marks before any place."""

    def __init__(self, bits: Bits) -> None:
        self.bits, self.before_word = bits, np.zeros(len(bits) + 1, np.int64)
        self.before_word[1:] = ones(bits)
        self.before_word.cumsum(out=self.before_word)

    def before(self, places: Ints) -> Ints:
        word, below = places >> 6, (_ONE << (places & 63).view(np.uint64)) - _ONE
        found: Ints = self.before_word.take(word) + ones(self.bits.take(word) & below)
        return found
