"""The options of `compress`, declared once for the function and the command."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from eigenlens.errors import OptionError, check_choice, check_number, flag

Effort: TypeAlias = Literal["fast", "best"]

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([kmgt]i?)?b?\s*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class CompressOptions:
    """How to compress. Give exactly one of `psnr`, `max_error`, `lossless` and `size`.

    Parameters
    ----------
    psnr
        The quality in dB, pooled over the set. No image falls more than 6 dB under it.
    max_error
        The most by which any sample may change.
    lossless
        Change no sample.
    size
        The most bytes for the whole archive, such as 500kB, 1.5MB or 2GiB.
    effort
        fast, or best for a smaller archive that is much slower to write and to read.
    peak
        What PSNR is measured against; by default 255 for 8 bits, and otherwise the 99.9th percentile.
    """

    psnr: float | None = None
    max_error: int | None = None
    lossless: bool = False
    size: int | str | None = None
    effort: Effort = "fast"
    peak: float | None = None

    def __post_init__(self) -> None:
        check_number("psnr", self.psnr, 10, 120)
        check_number("max_error", self.max_error, 0, 65535, whole=True)
        check_choice("lossless", self.lossless, (False, True))
        check_number("size", self.size_bytes, 1, 1e15, whole=True)
        check_choice("effort", self.effort or "", get_args(Effort))
        check_number("peak", self.peak, 1, 65535)
        given = [flag(name) for name in ("psnr", "max_error", "size") if getattr(self, name) is not None]
        given += ["--lossless"] if self.lossless else []
        if not given:
            raise OptionError("say how much may be lost: --psnr 40, --max-error 2, --size 500kB or --lossless")
        if len(given) > 1:
            raise OptionError(f"{' and '.join(given)} each set the quality; give only one")

    @property
    def size_bytes(self) -> int | None:
        """`size` as a number of bytes. A kB is 1,000 of them, and a KiB is 1,024."""
        if not isinstance(self.size, str):
            return self.size
        if not (parts := _SIZE.fullmatch(self.size)):
            raise OptionError(f"--size must be a number of bytes such as 500kB, 1.5MB or 2GiB, not {self.size!r}")
        return int(min(float(parts[1]), 1e18) * _UNITS[(parts[2] or "").lower()])

    @property
    def tolerance(self) -> int | None:
        """The most by which a sample may change, if that is what was asked for."""
        return 0 if self.lossless else self.max_error
