"""What the library raises and warns with. Each message is one line: the file, the cause and the way out."""

import warnings
from numbers import Integral, Real


class EigenlensError(Exception):
    """The base of every error that eigenlens raises on purpose."""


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


def check_number(option: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Raise an `OptionError` unless `value` is None or a number from `low` to `high`."""
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
        kind = "a whole number" if whole else "a number"
        raise OptionError(f"{flag(option)} must be {kind} from {low:,.12g} to {high:,.12g}, not {value!r}")


def check_choice(option: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise an `OptionError` unless `value` is None or one of `choices`."""
    if value is not None and value not in choices:
        raise OptionError(f"{flag(option)} must be one of {', '.join(map(str, choices))}, not {value!r}")
