"""What commands print: results on stdout; progress, warnings and errors on stderr."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from eigenlens.progress import Progress

Force: TypeAlias = Annotated[bool, Parameter(help="Replace outputs that exist.")]
AsJson: TypeAlias = Annotated[bool, Parameter(name="--json", help="Print the summary as JSON.")]

_REDRAW_SECONDS = 0.1


def tell(kind: str, message: object) -> None:
    """Print one line to stderr, as ``kind: message``."""
    print(f"{kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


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
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True, auto_refresh=False) as bars:
        task, shown, due = bars.add_task("starting", total=None), "", 0.0

        def draw(stage: str, done: int, total: int | None) -> None:
            nonlocal task, shown, due
            _print_notice(stage, done, total)
            if total != 0 and stage != shown:
                bars.remove_task(task)
                task, shown = bars.add_task(stage, total=total), stage
            if total != 0 and monotonic() > due:
                bars.update(task, completed=done, refresh=True)
                due = monotonic() + _REDRAW_SECONDS

        yield draw


def _print_notice(stage: str, done: int, total: int | None) -> None:
    if total == 0:
        tell("note", stage)
