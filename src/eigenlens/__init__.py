"""PCA on images and video.

The names in ``__all__`` are public. Each is imported on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenlens.api.cloud import cloud as cloud
    from eigenlens.api.compare import compare as compare
    from eigenlens.api.demo import demo as demo
    from eigenlens.api.dictionary import apply as apply
    from eigenlens.api.dictionary import fit as fit
    from eigenlens.api.dictionary import save_model as save_model
    from eigenlens.api.match import match as match
    from eigenlens.api.measure import measure as measure
    from eigenlens.api.recover import Recovery as Recovery
    from eigenlens.api.recover import recover as recover
    from eigenlens.api.track import track as track
    from eigenlens.dictionary.comparison import Comparison as Comparison
    from eigenlens.dictionary.storage import load_model as load_model
    from eigenlens.dictionary.tensor import MPCA as MPCA
    from eigenlens.dictionary.tensor import TROD as TROD
    from eigenlens.dictionary.tensor import UMPCA as UMPCA
    from eigenlens.dictionary.vector import ImagePCA as ImagePCA
    from eigenlens.errors import EigenlensError as EigenlensError
    from eigenlens.errors import EigenlensWarning as EigenlensWarning
    from eigenlens.errors import InputError as InputError
    from eigenlens.errors import OptionError as OptionError
    from eigenlens.errors import OutputError as OutputError
    from eigenlens.sensing.cloud import Cloud as Cloud
    from eigenlens.sensing.match_options import CloudOptions as CloudOptions
    from eigenlens.sensing.match_options import MatchOptions as MatchOptions
    from eigenlens.sensing.match_table import Matches as Matches
    from eigenlens.sensing.measurements import Measurements as Measurements
    from eigenlens.sensing.options import MeasureOptions as MeasureOptions
    from eigenlens.sensing.options import RecoverOptions as RecoverOptions
    from eigenlens.sensing.storage import load_measurements as load_measurements
    from eigenlens.tracking.options import TrackOptions as TrackOptions
    from eigenlens.tracking.table import Tracks as Tracks

_HOMES = {
    "compress": "api.compress",
    "extract": "api.archive",
    "info": "api.archive",
    "verify": "api.archive",
    "open_archive": "api.archive",
    "Archive": "api.archive",
    "CompressOptions": "archive.options",
    "orient": "api.orient",
    "Tracker": "api.live",
    "fix": "api.fix",
    "read_tracks": "api.fix",
    "explain": "api.explain",
    "demo": "api.demo",
    "track": "api.track",
    "apply": "api.dictionary",
    "fit": "api.dictionary",
    "load_model": "dictionary.storage",
    "save_model": "api.dictionary",
    "compare": "api.compare",
    "measure": "api.measure",
    "recover": "api.recover",
    "match": "api.match",
    "cloud": "api.cloud",
    "load_measurements": "sensing.storage",
    "Measurements": "sensing.measurements",
    "MeasureOptions": "sensing.options",
    "RecoverOptions": "sensing.options",
    "Recovery": "api.recover",
    "Matches": "sensing.match_table",
    "MatchOptions": "sensing.match_options",
    "CloudOptions": "sensing.match_options",
    "Cloud": "sensing.cloud",
    "Comparison": "dictionary.comparison",
    "ImagePCA": "dictionary.vector",
    "MPCA": "dictionary.tensor",
    "TROD": "dictionary.tensor",
    "UMPCA": "dictionary.tensor",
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
