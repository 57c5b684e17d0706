"""Writing files whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from eigenlens.errors import OutputError, check_choice
from eigenlens.media.paths import AnyPath, is_image, paths_in

_found_free: set[Path] = set()
"""The outputs that passed their check only because nothing was there, and that are still to be written."""


def check_output(path: AnyPath, suffixes: Collection[str], *, force: bool, inputs: Iterable[object] = ()) -> Path:
    """Find out, before the long work, whether `path` may and can be written. Inputs that are no paths are ignored."""
    path = output_path(path, force)
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}, which picks the format")
    with explained(path):
        if path.is_dir():
            raise OutputError(f"{path}: is a folder; name a file")
        if path.exists():
            if not path.is_file():
                raise OutputError(f"{path}: is a pipe or a device; name a file")
            if any(_is_read_from(given, path) for other in inputs for given in paths_in(other)):
                raise OutputError(f"{path}: is an input, which is never overwritten; choose another name")
            if not force:
                raise OutputError(f"{path}: exists already; choose another name, or replace it with --force")
        if not path.parent.is_dir():
            raise OutputError(f"{path}: there is no folder {path.parent}; make it first")
        with _drafted(path) as probe:
            probe.write_bytes(b"?")  # an empty file would fit on a full disk
    note_check(path, force=force)
    return path


def note_check(path: Path, *, force: bool) -> None:
    """Remember for `spare_name` whether what turns up at `path` during the work may be replaced."""
    (_found_free.discard if force else _found_free.add)(path.absolute())


def spare_name(path: Path, is_taken: Callable[[], bool]) -> Path | None:
    """Return where a finished output must go instead, if its name was taken meanwhile and --force was not given."""
    guarded = path.absolute() in _found_free
    _found_free.discard(path.absolute())
    if not (guarded and is_taken()):
        return None
    return path.absolute().with_stem(f"{path.absolute().stem[:50]}-{secrets.token_hex(3)}")


def taken_meanwhile(path: Path, spare: Path) -> OutputError:
    """Return the error for an output that went to its `spare_name`."""
    return OutputError(f"{path}: was written by something else meanwhile, and is left alone; the result is in {spare}")


def output_path(path: object, force: object = False) -> Path:
    """Return the path of an output, having checked the types of what every writer is given."""
    check_choice("force", force, (False, True))
    if not isinstance(path, str | PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise OutputError(f"an output must be a path, not {path!r:.80}")
    return Path(path)


def _is_read_from(given: Path, file: Path) -> bool:
    """Return whether reading `given`, a file or a folder of frames, would read `file`."""
    with suppress(OSError, ValueError):  # what is wrong with an input is told when it is opened
        sources = filter(is_image, given.iterdir()) if given.is_dir() else [given]
        return any(source.exists() and file.samefile(source) for source in sources)
    return False


def check_outputs(
    paths: AnyPath | Sequence[AnyPath], suffixes: Collection[str], *, force: bool, inputs: Collection[object]
) -> list[Path]:
    """Do `check_output` for none, one or several."""
    wanted: Sequence[Any] = paths if isinstance(paths, list | tuple) else () if paths is None else [paths]
    return [check_output(path, suffixes, force=force, inputs=inputs) for path in wanted]


def make_folder(path: AnyPath) -> Path:
    """Make a folder for outputs, unless it is there."""
    path = output_path(path)
    with explained(path):
        path.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Give a hidden name beside `path` to write to, which becomes `path` only if the block succeeds."""
    with explained(path), _drafted(path) as draft:
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())  # or else a crash could leave the name to a file that is still empty
        if spare := spare_name(path, path.exists):
            raise taken_meanwhile(path, draft.rename(spare))
        with suppress(OSError):  # a private file stays private
            shutil.copymode(path, draft)
        draft.replace(path)


def write_page(path: Path, html: str) -> None:
    """Write a page, whole or not at all. A file name in it may hold bytes that are no text, which are replaced."""
    with written_whole(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    draft = path.absolute().with_name(f".eigenlens-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write into an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: can't be written: {error.strerror or error}") from error
