"""Writing a folder of images, whole or not at all, and never among the inputs."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from eigenlens.errors import OutputError
from eigenlens.frames import Array
from eigenlens.media.output import explained, note_check, output_path, spare_name, taken_meanwhile
from eigenlens.media.paths import AnyPath
from eigenlens.threads import thread_map

_PNG_LEVEL = 1  # several times as fast as the default, for files about a tenth larger


def check_folder(path: AnyPath, *, force: bool, inputs: Iterable[Path]) -> Path:
    """Find out, before the long work, whether images may and can be written into the folder `path`."""
    path = output_path(path, force)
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
        with _draft_for(path) as probe:
            Path(probe, "probe").write_bytes(b"?")
    note_check(path, force=force)
    return path


def write_images(folder: Path, names: Sequence[str], pictures: Iterable[Array], dtype: np.dtype[Any]) -> None:
    """Write pictures of the depth `dtype`: as PNG, rounded and clipped, if it allows, and otherwise as float TIFF."""
    with written_folder(folder) as draft:
        as_png = dtype in (np.uint8, np.uint16)

        def write(task: tuple[str, Array]) -> None:
            name, picture = task
            plain = picture.shape[2:] in ((), (3,))
            path = draft / (name + (".png" if as_png and plain else ".tif"))
            path.parent.mkdir(parents=True, exist_ok=True)
            samples = _at_depth(picture, dtype) if as_png else picture.astype(np.result_type(dtype, np.float32))
            if path.suffix == ".png":
                path.write_bytes(imagecodecs.png_encode(samples, level=_PNG_LEVEL))
            else:
                tifffile.imwrite(path, samples, photometric="rgb" if picture.shape[2:] == (3,) else "minisblack")

        list(thread_map(write, zip(_stems(names), pictures, strict=True)))


@contextmanager
def written_folder(folder: Path) -> Iterator[Path]:
    """Give a hidden folder to write into. If the block succeeds, all its files go into `folder`, and else none."""
    with explained(folder), _draft_for(folder) as hidden:
        draft = Path(hidden, "new")
        draft.mkdir()
        yield draft
        if spare := spare_name(folder, lambda: any(target.exists() for _, target in _moves(draft, folder))):
            raise taken_meanwhile(folder, draft.rename(spare))
        if not folder.exists():
            draft.rename(folder)
            return
        with ThreadPoolExecutor(1) as aside:  # signals stop only the main thread, which waits here for this one
            aside.submit(_merge, draft, folder).result()


def _merge(draft: Path, folder: Path) -> None:
    """Move a draft's files into a folder, and put everything back if one of them can't be moved."""
    earlier = Path(tempfile.mkdtemp(prefix=".eigenlens-replaced-", dir=folder))
    with ExitStack() as undo:
        undo.callback(earlier.rmdir)
        for number, (source, target) in enumerate(list(_moves(draft, folder))):
            if os.path.lexists(target):
                kept = target.rename(earlier / f"{number}-{target.name[-50:]}")
                undo.callback(kept.rename, target)
            undo.callback(source.rename(target).rename, source)
        undo.pop_all()
    shutil.rmtree(earlier)


def _moves(draft: Path, folder: Path) -> Iterator[tuple[Path, Path]]:
    for source in draft.iterdir():
        target = folder / source.name
        if target.is_dir() and source.is_dir():
            yield from _moves(source, target)
        elif target.is_dir() or (target.exists() and source.is_dir()):
            raise OutputError(f"{target}: is in the way, as only a file can replace a file; move it")
        else:
            yield source, target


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
