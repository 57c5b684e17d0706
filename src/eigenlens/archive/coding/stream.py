"""A binary range coder, and the adaptive codes for numbers that are built on it.

Every routine both writes and reads: it takes the value to write, which a reader ignores, and returns the value
written or read. So each piece of the format's syntax is spelt once.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.archive.coding.integers import bit_length, clamp
from eigenlens.frames import Array
from eigenlens.jit import inlined, kernel

CERTAIN = 1 << 16
"""Chances are whole numbers out of this."""
BINS = 64
"""The cells that `code_count` uses: one for each bit length, and one for the first bit after each."""

# A coder is one array: these registers, then 16-bit words. A written word keeps its carry as a 17th bit until the
# end, so that nothing written is ever revisited and a writer can go back to an earlier state.
_READING, _LOW, _RANGE, _NEXT, _WORDS = range(5)
_LONGEST = 31

# A cell is a chance of 22 bits and a count of 8. It moves by 1/(count + 1.5), so it is first a mean and later forgets.
_PACES = (2 * CERTAIN // (2 * np.arange(256) + 3)).astype(np.int32)
_COSTS = (-np.log2((np.arange(4096) + 0.5) / 4096)).astype(np.float32)


def new_cells(*shape: int) -> Array:
    """Return cells that have learned nothing."""
    return np.full(shape, 1 << 29, np.int32)


@inlined
def is_writing(coder: Array) -> bool:
    """Return whether values go into the stream."""
    return coder[_READING] == 0


@inlined
def _narrow(coder: Array, low: int, width: int) -> None:
    if width < 1 << 32:
        place = min(coder[_NEXT], len(coder) - 1)
        if is_writing(coder):
            coder[place] = low >> 32
            low = (low & 0xFFFFFFFF) << 16
        else:
            low = (low << 16) | coder[place]
        coder[_NEXT] = place + 1
        width <<= 16
    coder[_LOW], coder[_RANGE] = low, width


@inlined
def code_bit(coder: Array, chance: int, bit: int) -> int:
    """Code a bit that is 1 with the given chance, which lies strictly between 0 and `CERTAIN`."""
    low, width = coder[_LOW], coder[_RANGE]
    ones = (width >> 16) * chance
    if is_writing(coder):
        low += 0 if bit else ones
    else:
        bit = int(low < ones)
        low -= 0 if bit else ones
    _narrow(coder, low, ones if bit else width - ones)
    return bit


@inlined
def code_plain(coder: Array, count: int, value: int) -> int:
    """Code the `count` lowest bits of a number, each as likely 0 as 1."""
    result = 0
    while count > 0:
        now = min(count, 16)
        count -= now
        low, width = coder[_LOW], coder[_RANGE] >> now
        if is_writing(coder):
            part = (value >> count) & ((1 << now) - 1)
            low += part * width
        else:
            part = min(low // width, (1 << now) - 1)
            low = min(low - part * width, width - 1)
        _narrow(coder, low, width)
        result = (result << now) | part
    return result


@inlined
def chance_in(cell: int) -> int:
    """Return a cell's chance of a 1."""
    return clamp(cell >> 14, 2, CERTAIN - 2)


@inlined
def cost(chance: int, bit: int) -> float:
    """Return about how many bits a decision takes."""
    return _COSTS[(chance if bit else CERTAIN - chance) >> 4]


@inlined
def teach(cells: Array, at: int, bit: int) -> None:
    """Move a cell toward a bit that came."""
    chance, count = cells[np.uint64(at)] >> 8, cells[np.uint64(at)] & 255
    chance += ((((1 << 22) - 1 if bit else 0) - chance) * _PACES[count]) >> 16
    cells[np.uint64(at)] = (chance << 8) | min(count + 1, 255)


@inlined
def code_flag(coder: Array, cells: Array, at: int, bit: int) -> int:
    """Code a bit by the chance in a cell, and teach the cell."""
    bit = code_bit(coder, chance_in(cells[np.uint64(at)]), bit)
    teach(cells, at, bit)
    return bit


@inlined
def code_count(coder: Array, cells: Array, at: int, value: int) -> int:
    """Code a number from 0 up with the `BINS` cells from `at` on: its bit length in unary, then its other bits."""
    wanted, length = bit_length(value), 0
    while length < _LONGEST and code_flag(coder, cells, at + length, int(length < wanted)):
        length += 1
    if length < 2:
        return length
    rest = length - 2
    leading = 2 | code_flag(coder, cells, at + BINS // 2 + length, (value >> rest) & 1)
    return (leading << rest) | code_plain(coder, rest, value)


@kernel
def _code_numbers(coder: Array, cells: Array, values: Array) -> None:
    for index, value in enumerate(values):
        size = code_count(coder, cells, 0, abs(value))
        values[index] = -size if size and code_flag(coder, cells, BINS // 2, int(value < 0)) else size


class Stream:
    """Bytes that are being written or, if `data` is given, read."""

    def __init__(self, data: bytes | None = None) -> None:
        self.writing = data is None
        self._topics: dict[str, Array] = {}
        # A reader runs on into zeros, so a writer can leave those off.
        padded = (data or b"") + bytes(10)
        words = np.frombuffer(padded, ">u2", len(padded) // 2)
        self.coder = np.concatenate([[not self.writing, 0, 1 << 48, _WORDS], words], dtype=np.int64)
        if not self.writing:
            self.coder[_LOW], self.coder[_NEXT] = int.from_bytes(padded[:6]), _WORDS + 3

    def reserve(self, values: int) -> Array:
        """Return the coder for a kernel to use, with room to write this many values."""
        used = self.coder[_NEXT]
        if self.writing and (needed := used + 4 * values + 256) > len(self.coder):
            self.coder, old = np.zeros(needed + used, np.int64), self.coder
            self.coder[:used] = old[:used]
        return self.coder

    def numbers(self, topic: str, values: ArrayLike) -> Array:
        """Code an array of whole numbers, with cells that learn what is usual for the topic."""
        numbers = np.array(values, np.int64, order="C")
        if topic not in self._topics:
            self._topics[topic] = new_cells(BINS)
        _code_numbers(self.reserve(numbers.size), self._topics[topic], numbers.reshape(-1))
        return numbers

    def number(self, topic: str, value: int) -> int:
        """Code one whole number."""
        return int(self.numbers(topic, value))

    @property
    def size(self) -> float:
        """The bytes written so far."""
        return 2 * (self.coder[_NEXT] - _WORDS) + (48 - np.log2(self.coder[_RANGE])) / 8

    def mark(self) -> Any:
        """Return what `rewind` needs to come back here."""
        return self.coder[:_WORDS].copy(), {topic: cells.copy() for topic, cells in self._topics.items()}

    def rewind(self, mark: Any) -> None:
        """Forget what was written since a mark."""
        self.coder[:_WORDS], self._topics = mark[0], {topic: cells.copy() for topic, cells in mark[1].items()}

    def finish(self) -> bytes:
        """Return all that was written."""
        last = (self.coder[_LOW] + 0xFFFFFFFF) >> 32
        words = np.append(self.coder[_WORDS : self.coder[_NEXT]], last)
        plain, carries = (int.from_bytes(part.astype(">u2").tobytes()) for part in (words & 0xFFFF, words >> 16))
        return (plain + (carries << 16)).to_bytes(2 * len(words)).rstrip(b"\0")
