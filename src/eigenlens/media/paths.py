"""Paths as users give them. Each is a local file or folder, and never a URL or a pattern."""

import os
import stat
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from eigenlens.errors import InputError

AnyPath: TypeAlias = str | PathLike[str]

TIFF_SUFFIXES = {".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"}
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2"}
IMAGE_SUFFIXES |= {".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".webp"}


def is_image(path: Path) -> bool:
    """Return whether a name in a folder is that of an image, and not of a hidden file or a sidecar."""
    return path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."


def paths_in(given: object) -> list[Path]:
    """Return the paths that were given, which are none unless `given` is a path or a list of them."""
    items: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    return list(map(Path, items)) if all(isinstance(item, str | PathLike) and item != "" for item in items) else []


def input_path(given: AnyPath) -> Path:
    """Return a path if there is a file or a folder at it. A pipe or a device can't be read twice, and may never end."""
    if not isinstance(given, str | PathLike) or not os.fspath(given):
        raise InputError(f"an input must be the path of a file or folder, not {given!r:.80}")
    path = Path(given)
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise InputError(f"{given}: there is no such file or folder{_hint(path)}") from error
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise InputError(f"{path}: is a pipe or a device; save it as a file first")
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        raise InputError(f"{path}: is empty")
    return path


def readable(name: str) -> str:
    """Return a file's name as text. Bytes that are none, as from an older system, are replaced."""
    return os.fsencode(name).decode(errors="replace")


def _hint(path: Path) -> str:
    if len(path.parts) > 1 and path.parts[0].endswith(":"):
        return "; a URL is never opened, so download it first"
    return "; a name is never taken for a pattern, so name the folder" if set(path.name) & set("*?%") else ""
