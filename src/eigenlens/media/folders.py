"""Writing a folder of images, whole or not at all, and never among the inputs."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from eigenlens.errors import OutputError
from eigenlens.frames import Array
from eigenlens.media.output import AnyPath, explained
from eigenlens.threads import thread_map

_PNG_LEVEL = 1  # several times as fast as the default, for files about a tenth larger


def check_folder(path: AnyPath, *, force: bool, inputs: Iterable[Path]) -> Path:
    """Find out, before the long work, whether images may and can be written into the folder `path`."""
    path = Path(path)
    with explained(path):
        if path.exists() and not path.is_dir():
            raise OutputError(f"{path}: is a file; name a folder")
        homes = {home.resolve() for file in inputs for home in (file.parent, file.resolve().parent)}
        if any(home.is_relative_to(path.resolve()) for home in homes):
            raise OutputError(f"{path}: holds input images, which are never overwritten; choose another folder")
        if not force and path.exists() and any(path.iterdir()):
            raise OutputError(f"{path}: is not empty; choose another folder, or replace its files with --force")
        if not path.parent.is_dir():
            raise OutputError(f"{path}: there is no folder {path.parent}; make it first")
        _draft_for(path).cleanup()
    return path


def write_images(folder: Path, names: Sequence[str], pictures: Iterable[Array], dtype: np.dtype[Any]) -> None:
    """Write pictures of the depth `dtype`: as PNG, rounded and clipped, if it allows, and otherwise as float TIFF."""
    with explained(folder), _draft_for(folder) as hidden:
        draft = Path(hidden, "images")
        as_png = dtype in (np.uint8, np.uint16)

        def write(task: tuple[str, Array]) -> Path:
            name, picture = task
            plain = picture.shape[2:] in ((), (3,))
            path = draft / (name + (".png" if as_png and plain else ".tif"))
            path.parent.mkdir(parents=True, exist_ok=True)
            samples = _at_depth(picture, dtype) if as_png else picture.astype(np.result_type(dtype, np.float32))
            if path.suffix == ".png":
                path.write_bytes(imagecodecs.png_encode(samples, level=_PNG_LEVEL))
            else:
                tifffile.imwrite(path, samples, photometric="rgb" if picture.shape[2:] == (3,) else "minisblack")
            return path

        written = list(thread_map(write, zip(_stems(names), pictures, strict=True)))
        if not folder.exists():
            draft.rename(folder)
            return
        for path in written:
            target = folder / path.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)


def _draft_for(folder: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=".eigenlens-", dir=folder if folder.exists() else folder.parent)


def _at_depth(picture: Array, dtype: np.dtype[Any]) -> Array:
    return np.rint(picture).clip(0, np.iinfo(dtype).max).astype(dtype, order="C")


def _stems(names: Sequence[str]) -> list[str]:
    """Drop the suffixes, unless two names would then be the same, as a.jpg and a.png would; then number them."""
    stems = [str(PurePosixPath(name).with_suffix("")) for name in names]
    if len({stem.casefold() for stem in stems}) == len(stems):
        return stems
    return [f"{stem}-{place}" for place, stem in enumerate(stems)]
