"""What commands print: results on stdout; progress, warnings and errors on stderr. And how they end."""

import io
import json
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Annotated, TypeAlias

from cyclopts import CycloptsError, Parameter

from eigenlens.errors import EigenlensError, EigenlensWarning
from eigenlens.progress import Progress

Force: TypeAlias = Annotated[bool, Parameter(help="Replace outputs that exist.")]
AsJson: TypeAlias = Annotated[bool, Parameter(name="--json", help="Print the summary as JSON.")]

_REDRAW_SECONDS = 0.1
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a terminal would obey these in a file's name
_BY_SIGNAL = 128  # shells report a process that a signal ended as this plus the signal's number
_BROKEN_PIPE = 13


def run_command(command: Callable[[], object]) -> int:
    """Run a command and return its exit status. Whatever the user or the machine did wrong ends in one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file's name need not be text, nor the terminal know every sign
            stream.reconfigure(errors="backslashreplace")
    try:
        with _telling_warnings(), _unwinding_on_signals():
            command()
            print(end="", flush=True)
    except CycloptsError as error:
        tell("error", error)
        return 2
    except EigenlensError as error:
        tell("error", error)
    except MemoryError:
        tell("error", "out of memory; use smaller pictures or fewer of them")
    except KeyboardInterrupt:
        return _BY_SIGNAL + signal.SIGINT
    except OSError as error:
        _drop_unwritable_results()
        if isinstance(error, BrokenPipeError):  # the reader has had enough, as `head` does
            return _BY_SIGNAL + _BROKEN_PIPE
        tell("error", f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
    else:
        return 0
    return 1


@contextmanager
def _telling_warnings() -> Iterator[None]:
    told: set[str] = set()

    def show_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in told:  # a second pass over a file meets the same trouble again
            told.add(str(message))
            tell("warning", message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", EigenlensWarning)
        warnings.filterwarnings("ignore", module=r"PIL\.")  # on metadata that we don't use, and sizes that we refuse
        warnings.showwarning = show_once
        yield


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let a request to end, or a closed terminal, remove drafts as Ctrl-C does. One that nohup ignores stays so."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda caught, _: sys.exit(_BY_SIGNAL + caught))
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _drop_unwritable_results() -> None:
    """Python would try stdout again at exit, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(kind: str, message: object) -> None:
    """Print one line to stderr, as ``kind: message``."""
    print(f"{kind}: {_CONTROL.sub(' ', str(message))}", file=sys.stderr)


def print_json(summary: object) -> None:
    """Print a summary for scripts."""
    print(json.dumps(summary, indent=2, default=str))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Give a callback that prints notices, and draws a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield _print_notice
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True, auto_refresh=False) as bars:
        task, shown, due = bars.add_task("starting", total=None), "", 0.0

        def draw(stage: str, done: int, total: int | None) -> None:
            nonlocal task, shown, due
            _print_notice(stage, done, total)
            if total != 0 and stage != shown:
                bars.remove_task(task)
                task, shown = bars.add_task(escape(_CONTROL.sub(" ", stage)), total=total), stage
            if total != 0 and monotonic() > due:
                bars.update(task, completed=done, refresh=True)
                due = monotonic() + _REDRAW_SECONDS

        yield draw


def _print_notice(stage: str, done: int, total: int | None) -> None:
    if total == 0:
        tell("note", stage)
