"""How long work tells its caller where it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done, and the steps in all if known. A total of 0 marks a notice."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Ignore progress."""


def notify(progress: Progress, notice: str) -> None:
    """Pass on a notice: something worth a line that is neither a step nor a warning."""
    progress(notice, 0, 0)


def reported(items: Iterable[T], progress: Progress, stage: str, total: int | None) -> Iterator[T]:
    """Yield `items`, reporting each once it has been dealt with."""
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)
