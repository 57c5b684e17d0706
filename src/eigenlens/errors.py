"""What the library raises and warns with. Each message is one line: the file, the cause and the way out."""

import math
import re
import warnings
from collections.abc import Hashable
from dataclasses import MISSING, fields
from numbers import Integral, Real
from typing import Any


class EigenlensError(Exception):
    """The base of every error that eigenlens raises on purpose."""

    def __str__(self) -> str:
        return re.sub(r"\s*\n\s*", " ", super().__str__())  # it may quote an array, or another library's message


class InputError(EigenlensError, ValueError):
    """A file, folder or array can't be used."""


class OptionError(EigenlensError, ValueError):
    """An option has a value outside its range."""


class OutputError(EigenlensError):
    """An output can't be written, or must not be."""


class EigenlensWarning(UserWarning):
    """There is a result, but something about it needs the user's attention."""


def warn(message: str) -> None:
    """Issue an `EigenlensWarning`."""
    warnings.warn(message, EigenlensWarning, stacklevel=2)


def flag(option: str) -> str:
    """Return an option's name as it is typed on the command line."""
    return "--" + option.replace("_", "-")


def check_given(options: Any) -> None:
    """Raise an `OptionError` if a dataclass of options holds None where None is not the default."""
    for field in fields(options):
        if getattr(options, field.name) is None and field.default not in (None, MISSING):
            raise OptionError(f"{flag(field.name)} can't be None; leave it out for its default, {field.default!r}")


def check_number(option: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Raise an `OptionError` unless `value` is None or a number from `low` to `high`."""
    if value is None:
        return
    number: Any = value if isinstance(value, Integral if whole else Real) and not isinstance(value, bool) else math.nan
    if not low <= (int(number) if isinstance(number, Integral) else float(number)) <= high:
        kind = "a whole number" if whole else "a number"
        raise OptionError(f"{flag(option)} must be {kind} from {low:,.12g} to {high:,.12g}, not {value!r}")


def check_choice(option: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise an `OptionError` unless `value` is None or one of `choices`."""
    if value is not None and not (isinstance(value, Hashable) and value in choices):
        raise OptionError(f"{flag(option)} must be one of {', '.join(map(str, choices))}, not {value!r}")
