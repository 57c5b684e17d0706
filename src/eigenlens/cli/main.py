"""The ``eigenlens`` command. Its modules import nothing heavy until a command runs, so that help is instant."""

import atexit
import gc
from collections.abc import Callable, Sequence
from typing import Any, Literal

from cyclopts import App, Group, Parameter

import eigenlens
from eigenlens.cli.archive import compress, extract, info, verify
from eigenlens.cli.cloud import cloud
from eigenlens.cli.compare import compare
from eigenlens.cli.demo import demo
from eigenlens.cli.dictionary import apply, fit
from eigenlens.cli.explain import explain
from eigenlens.cli.fix import fix
from eigenlens.cli.match import match
from eigenlens.cli.orient import orient
from eigenlens.cli.sensing import measure, recover
from eigenlens.cli.terminal import run_command
from eigenlens.cli.track import track


def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print the script with which a shell completes commands and options.

    Parameters
    ----------
    shell
        For bash, put `eval "$(eigenlens completion bash)"` in ~/.bashrc.
    """
    print(app.generate_completion(shell=shell))


JOBS: dict[str, list[Callable[..., None]]] = {
    "Get started": [demo, explain, completion],
    "Track": [track, fix, orient],
    "Compress": [compress, extract, info, verify, compare, fit, apply],
    "Sense": [measure, recover, match, cloud],
}
"""The commands, under the headings and in the order of the help."""


def _default_shown(default: object) -> Any:
    return None if default is None or default is False else str(default)


def _make_app() -> App:
    made = App(
        name="eigenlens",
        help="PCA on images and video: track objects, compress similar images, and sense video from few measurements.",
        help_format="plaintext",
        version=eigenlens.__version__,
        default_parameter=Parameter(negative=(), show_default=_default_shown),
        result_action="return_value",
    )
    for title, commands in JOBS.items():
        group = Group.create_ordered(title)
        for place, command in enumerate(commands):
            made.command(command, group=group, sort_key=place)
    made["--help"].group = made["--version"].group = Group.create_ordered("Options")
    return made


app = _make_app()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # Searching the libraries' many objects for cycles, as they load and again at exit, would cost a third of a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    return run_command(lambda: app(arguments, exit_on_error=False, print_error=False))
