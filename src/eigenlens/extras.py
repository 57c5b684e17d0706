"""Libraries that are installed only on request."""

from importlib import import_module
from types import ModuleType

from eigenlens.errors import EigenlensError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with `extra`, or say that `purpose` needs it and how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise EigenlensError(
            f'{purpose} needs {error.name or module}; install it with: pip install "eigenlens[{extra}]"'
        ) from error
