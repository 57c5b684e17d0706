"""The few kinds of field that an archive's catalogue is made of."""

from collections.abc import Iterable

_LONGEST_NUMBER = 10  # bytes, which hold 64 bits


def number(value: int) -> bytes:
    """Return a whole number, seven bits a byte and the lowest first. A set top bit means that more follow."""
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*digits, value])


def numbers(*values: int) -> bytes:
    """Return several whole numbers, one after another."""
    return b"".join(map(number, values))


def signed(value: int) -> bytes:
    """Return a number that may be negative: 0, -1, 1, -2 are stored as 0, 1, 2, 3."""
    return number(2 * value if value >= 0 else ~(2 * value))


def blob(data: bytes) -> bytes:
    """Return bytes after their count."""
    return number(len(data)) + data


def listed(items: Iterable[bytes]) -> bytes:
    """Return fields after their count."""
    fields = list(items)
    return number(len(fields)) + b"".join(fields)


class Fields:
    """Reads fields in turn, and raises `ValueError` where the bytes are not what was asked for."""

    def __init__(self, data: bytes) -> None:
        self._data, self._place = data, 0

    @property
    def left(self) -> int:
        """The number of bytes not yet read."""
        return len(self._data) - self._place

    def take(self, count: int) -> bytes:
        """Return the next `count` bytes."""
        if count > self.left:
            raise ValueError("a field runs past the end")
        self._place += count
        return self._data[self._place - count : self._place]

    def number(self, most: int = 2**64 - 1, what: str = "a number") -> int:
        """Return a whole number, which `what` names if it is over `most`."""
        value = 0
        for place in range(_LONGEST_NUMBER):
            digit = self.take(1)[0]
            value |= (digit & 0x7F) << 7 * place
            if digit <= 0x7F:
                if value > most:
                    raise ValueError(f"{what} is {value:,}, and may be at most {most:,}")
                return value
        raise ValueError(f"{what} is too long")

    def signed(self) -> int:
        """Return a number that may be negative."""
        value = self.number()
        return ~(value >> 1) if value & 1 else value >> 1

    def blob(self) -> bytes:
        """Return bytes that follow their count."""
        return self.take(self.number())

    def each(self, most: int = 2**64 - 1, what: str = "a count") -> range:
        """Read a list's count, and return a range to read its items by."""
        return range(self.number(min(most, self.left), what))

    def finish(self) -> None:
        """Check that nothing is left."""
        if self.left:
            raise ValueError("bytes follow the last field")
