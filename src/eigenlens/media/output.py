"""Writing files whole or not at all, and never over an input."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from eigenlens.errors import OutputError

AnyPath: TypeAlias = str | PathLike[str]


def check_output(path: AnyPath, suffixes: Collection[str], *, force: bool, inputs: Iterable[object] = ()) -> Path:
    """Find out, before the long work, whether `path` may and can be written. Inputs that are no paths are ignored."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}, which picks the format")
    with explained(path):
        if path.is_dir():
            raise OutputError(f"{path}: is a folder; name a file")
        if path.exists():
            given = (Path(other) for other in inputs if isinstance(other, str | PathLike))
            if any(other.exists() and path.samefile(other) for other in given):
                raise OutputError(f"{path}: is an input, which is never overwritten; choose another name")
            if not force:
                raise OutputError(f"{path}: exists already; choose another name, or replace it with --force")
        if not path.parent.is_dir():
            raise OutputError(f"{path}: there is no folder {path.parent}; make it first")
        probe = _draft_of(path)
        probe.touch()
        probe.unlink()
    return path


def check_outputs(
    paths: AnyPath | Sequence[AnyPath], suffixes: Collection[str], *, force: bool, inputs: Collection[object]
) -> list[Path]:
    """Do `check_output` for none, one or several."""
    wanted = [paths] if isinstance(paths, str | PathLike) else paths or ()
    return [check_output(path, suffixes, force=force, inputs=inputs) for path in wanted]


def make_folder(path: AnyPath) -> Path:
    """Make a folder for outputs, unless it is there."""
    path = Path(path)
    with explained(path):
        path.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Give a hidden name beside `path` to write to, which becomes `path` only if the block succeeds."""
    draft = _draft_of(path)
    try:
        with explained(path):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_page(path: Path, html: str) -> None:
    """Write a page, whole or not at all. A file name in it may hold bytes that are no text, which are replaced."""
    with written_whole(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")


def _draft_of(path: Path) -> Path:
    return path.absolute().with_name(f".eigenlens-{secrets.token_hex(6)}{path.suffix}")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write into an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: can't be written: {error.strerror or error}") from error
