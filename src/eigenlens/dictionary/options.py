"""The options of `fit` and `compare`, declared once for the functions and the commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias, get_args

from eigenlens.errors import OptionError, check_choice, check_given, check_number, flag
from eigenlens.media.options import StretchOptions

Method: TypeAlias = Literal["vector", "channel", "mpca", "trod", "umpca"]

USUAL_COMPONENTS = 50
"""How many components are kept where nothing is asked for and the images allow it."""

_MAX_LENGTH = 2**14  # of a side after resizing
_SEPARATOR = r"\s*[x×,]\s*"
_METHODS_OF = {
    "variance": ("vector", "channel", "mpca"),
    "ranks": ("mpca",),
    "max_iter": ("mpca",),
    "whiten": ("vector", "channel"),
}


@dataclass(frozen=True, kw_only=True)
class FitOptions(StretchOptions):
    """Which dictionary to fit.

    Parameters
    ----------
    method
        Each image as one vector, each channel apart, or as a tensor: shrunk (mpca), or in rank-one parts (trod, umpca).
    components
        How many components to keep; for mpca, ranks k × k × all channels. By default 50, or as many as there can be.
    variance
        The share of variance to keep instead, such as 0.95. For mpca it holds for each mode, and is 0.97 by default.
    ranks
        For mpca, the rank of each mode: height, width, channels, such as 25,20,3. "all" leaves a mode whole.
    max_iter
        For mpca, the most sweeps of refinement; 1 by default, and 0 for the truncated HOSVD.
    whiten
        For vector and channel, scale each coefficient to unit variance.
    resize
        Bring every image to this size, WxH, here and whenever the model is applied.
    """

    method: Method = "vector"
    components: int | None = None
    variance: float | None = None
    ranks: str | None = None
    max_iter: int | None = None
    whiten: bool = False
    resize: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, get_args(Method))
        check_number("components", self.components, 1, 1e6, whole=True)
        check_number("variance", self.variance, 1e-6, 1)
        check_number("max_iter", self.max_iter, 0, 1000, whole=True)
        check_choice("whiten", self.whiten, (False, True))
        parse_ranks(self.ranks)
        parse_size(self.resize)
        given = [name for name, value in vars(self).items() if value is not None and value is not False]
        for name in given:
            if self.method not in (methods := _METHODS_OF.get(name, get_args(Method))):
                raise OptionError(f"{flag(name)} is for --method {' or '.join(methods)}, not {self.method}")
        if len(sizes := [flag(name) for name in given if name in ("components", "variance", "ranks")]) > 1:
            raise OptionError(f"{' and '.join(sizes)} each set the size of the dictionary; give only one")


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """How to run the comparison.

    Parameters
    ----------
    holdout
        The share of the images, from the end of the set, that no method is fitted to.
    show
        The name of an image to show first on the page.
    peak
        The peak for PSNR. By default 255 for 8 bits, and otherwise the 99.9th percentile.
    resize
        Bring every image to this size, WxH.
    """

    holdout: float = 0.2
    show: str | None = None
    peak: float | None = None
    resize: str | None = None

    def __post_init__(self) -> None:
        check_given(self)
        check_number("holdout", self.holdout, 0.01, 0.9)
        if not isinstance(self.show, str | None):
            raise OptionError(f"--show must be the name of an image, not {self.show!r}")
        check_number("peak", self.peak, 1e-30, 1e30)
        parse_size(self.resize)


def parse_size(size: str | Sequence[int] | None) -> tuple[int, int] | None:
    """Return the width and height in ``"WxH"`` or a pair."""
    if size is None:
        return None
    match _entries(size):
        case [int(width), int(height)] if 0 < width <= _MAX_LENGTH and 0 < height <= _MAX_LENGTH:
            return width, height
    raise OptionError(f"--resize must be WxH, such as 120x180, with each from 1 to {_MAX_LENGTH:,}, not {size!r}")


def parse_ranks(ranks: str | Sequence[int | None] | None) -> tuple[int | None, ...] | None:
    """Return the ranks in ``"25,20,all"`` or a sequence, with None for a mode that is left whole."""
    if ranks is None:
        return None
    entries = _entries(ranks)
    if not entries or not all(map(_is_rank, entries)):
        raise OptionError(f"--ranks must be whole numbers from 1 or 'all', such as 25,20,all, not {ranks!r}")
    return tuple(entry if isinstance(entry, int) else None for entry in entries)


def _is_rank(entry: object) -> bool:
    return entry is None or (isinstance(entry, str) and entry == "all") or (isinstance(entry, int) and 0 < entry < 1e9)


def _entries(value: object) -> list[object]:
    if isinstance(value, str):
        words = re.split(_SEPARATOR, value.strip().lower())
        return [int(word) if re.fullmatch("[0-9]{1,9}", word) else word for word in words]
    entries = value if isinstance(value, Sequence) else [value]
    return [
        str(entry) if isinstance(entry, bool) else int(entry) if isinstance(entry, Integral) else entry
        for entry in entries
    ]
