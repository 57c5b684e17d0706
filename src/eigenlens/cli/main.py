"""The ``eigenlens`` command. Its modules import nothing heavy until a command runs, so that help is instant."""

import atexit
import gc
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import eigenlens
from eigenlens.cli.cloud import cloud
from eigenlens.cli.compare import compare
from eigenlens.cli.demo import demo
from eigenlens.cli.dictionary import apply, fit
from eigenlens.cli.match import match
from eigenlens.cli.sensing import measure, recover
from eigenlens.cli.terminal import tell
from eigenlens.cli.track import track
from eigenlens.errors import EigenlensError, EigenlensWarning

app = App(
    name="eigenlens",
    help="PCA on images and video.",
    help_format="plaintext",
    version=lambda: eigenlens.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(track)
app.command(fit)
app.command(apply)
app.command(compare)
app.command(measure)
app.command(recover)
app.command(match)
app.command(cloud)
app.command(demo)
for _module, _names in {
    "archive": ("compress", "extract", "info", "verify"),
    "orient": ("orient",),
    "fix": ("fix",),
    "explain": ("explain",),
}.items():
    for _name in _names:
        app.command(f"eigenlens.cli.{_module}:{_name}", name=_name)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # Searching the libraries' many objects for cycles, as they load and again at exit, would cost a third of a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    told: set[str] = set()

    def show_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in told:  # a second pass over a file meets the same trouble again
            told.add(str(message))
            tell("warning", message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", EigenlensWarning)
        warnings.showwarning = show_once
        try:
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            tell("error", error)
            return 2
        except EigenlensError as error:
            tell("error", error)
            return 1
        except MemoryError:
            tell("error", "out of memory; use smaller pictures or fewer of them")
            return 1
        except KeyboardInterrupt:
            return 130
    return 0
