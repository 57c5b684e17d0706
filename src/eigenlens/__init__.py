"""PCA on images and video.

The names in ``__all__`` are public. Each is imported on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenlens.api.demo import demo as demo
    from eigenlens.api.track import track as track
    from eigenlens.errors import EigenlensError as EigenlensError
    from eigenlens.errors import EigenlensWarning as EigenlensWarning
    from eigenlens.errors import InputError as InputError
    from eigenlens.errors import OptionError as OptionError
    from eigenlens.errors import OutputError as OutputError
    from eigenlens.tracking.options import TrackOptions as TrackOptions
    from eigenlens.tracking.table import Tracks as Tracks

_HOMES = {
    "demo": "api.demo",
    "track": "api.track",
    "EigenlensError": "errors",
    "EigenlensWarning": "errors",
    "InputError": "errors",
    "OptionError": "errors",
    "OutputError": "errors",
    "TrackOptions": "tracking.options",
    "Tracks": "tracking.table",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
