"""`orient`: pictures, masks or points in, a table of positions and axes out."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.errors import InputError, OptionError, warn
from eigenlens.frames import Array, Frame
from eigenlens.jit import announcing_compilation
from eigenlens.media.folders import check_folder, write_images
from eigenlens.media.members import Member, array_members, file_members, input_files
from eigenlens.media.output import check_output, written_whole
from eigenlens.media.paths import AnyPath
from eigenlens.media.pictures import ArrayFrame, as_picture
from eigenlens.media.sequences import FramesInMemory
from eigenlens.media.stretch import Stretch
from eigenlens.media.tables import check_table, write_table
from eigenlens.progress import Progress, reported, silent
from eigenlens.report.overlay import annotated
from eigenlens.threads import thread_map
from eigenlens.tracking.objects import Objects, columns_of, of_points, rounded, table_of
from eigenlens.tracking.options import OrientOptions
from eigenlens.tracking.orienting import Oriented, Orienter

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")
_LABEL_TYPES = (np.int32, np.int64, np.uint32, np.uint64)


def orient(
    images: Any,
    *,
    weights: Any = None,
    output: AnyPath | None = None,
    overlay: AnyPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Objects:
    """Find the objects in pictures, and give each one's position and axis.

    Parameters
    ----------
    images
        A picture's file, a folder or list of them, a stack or a video; a picture as an array, or several; a boolean
        mask; a label image of 32 or 64-bit integers (for others, give ``segment="labels"``); or ``(n, 2)`` points.
    weights
        A weight for each point, or an image with one for each pixel.
    output
        A .csv or .parquet file to write the table to.
    overlay
        Where to write the pictures with their objects drawn on them: a folder or, for one picture, a file.
    force
        Replace outputs that exist.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `OrientOptions`. Whatever is not given is estimated from each picture.

    Returns
    -------
    Objects
        A DataFrame with a row for each object, and their `covariance`, `eigenvalues` and `eigenvectors`.

    Examples
    --------
    >>> import numpy as np
    >>> mask = np.zeros((40, 60), bool)
    >>> mask[10:34, 20:26] = True
    >>> objects = orient(mask)
    >>> objects[["x", "y", "axis_deg", "area"]].round(6).to_numpy().tolist()
    [[22.5, 21.5, 90.0, 144.0]]
    >>> objects.covariance[0].round(6).tolist()
    [[3.0, 0.0], [0.0, 48.0]]
    """
    given, progress, files = OrientOptions.of(options), progress or silent, input_files(images)
    inputs = [*files, *(file for path in given.inputs for file in ([path] if path.is_file() else path.rglob("*")))]
    table_path = None if output is None else check_table(output, force=force, inputs=inputs)
    if not files and (points := _as_points(images)) is not None:
        objects = _of_points(points, weights, given, overlay)
    else:
        album = _Album.of(images, files, given)
        given = replace(given, segment="labels") if album.labelled and given.segment is None else given
        overlay_path = None if overlay is None else _check_overlay(overlay, album, force, inputs)
        with announcing_compilation(progress):
            labels, found = _find(album, weights, given, progress)
        parts = [
            {"image": np.full(len(one.columns["id"]), label)} | one.columns
            for label, one in zip(labels, found, strict=True)
        ]
        objects = table_of(parts, found[0].settings if len(found) == 1 or given.needs_ground else given)
        if overlay_path:
            _write_overlay(overlay_path, album, labels, found, progress)
    if table_path:
        write_table(table_path, rounded(objects))
    return objects


@dataclass(frozen=True)
class _Album:
    """Pictures of any sizes that can be gone through again: `files`, or else `arrays`."""

    name: str
    files: list[Path]
    arrays: Any
    stretch: Stretch

    @classmethod
    def of(cls, images: Any, files: list[Path], options: OrientOptions) -> "_Album":
        if files:
            return cls(
                " ".join(map(str, images)) if isinstance(images, list | tuple) else str(images),
                files,
                (),
                Stretch.of(options),
            )
        if hasattr(images, "__array__"):
            array = np.asanyarray(images)
            images = [array] if array.ndim <= 2 or (array.ndim == 3 and array.shape[2] <= 4) else array
        return cls("the pictures", [], list(images) if isinstance(images, Iterator) else images, Stretch.of(options))

    @property
    def labelled(self) -> bool:
        """Whether the arrays are masks or label images, by their type."""
        first = None if self.files else next(self.members()[0], None)
        return first is not None and first.pixels.ndim == 2 and first.pixels.dtype in (bool, *_LABEL_TYPES)

    def members(self) -> tuple[Iterator[Member], int | None]:
        """Return the pictures, and their number if that is known."""
        if self.files:
            return file_members(self.name, self.files, self.stretch, lambda member: member)
        count = len(self.arrays) if isinstance(self.arrays, Sized) else None
        return array_members(self.name, self.arrays, self.stretch), count

    def __iter__(self) -> Iterator[Array]:
        return (member.pixels for member in self.members()[0])

    def frames(self) -> Iterator[tuple[str | int, Frame]]:
        """Yield each picture with what the table calls it."""
        for index, (label, name, pixels) in enumerate(self.members()[0]):
            if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
                raise InputError(f"{name}: has samples that are NaN or infinite; fill them in first")
            yield (
                label,
                ArrayFrame(
                    index, np.nan, pixels if pixels.dtype == bool and pixels.ndim == 2 else as_picture(name, pixels)
                ),
            )


def _as_points(images: Any) -> Array | None:
    if isinstance(images, list | tuple) and not (images and np.shape(images[0]) == (2,)):
        return None
    try:
        points = np.asarray(images) if isinstance(images, list | tuple) or hasattr(images, "__array__") else np.zeros(0)
    except ValueError as error:
        raise InputError("each point must be an x and a y") from error
    if points.ndim != 2 or points.dtype == bool or points.shape[1] not in (2, 3):
        return None
    if points.shape[1] == 3 or not len(points) or points.dtype.kind not in "uif":
        raise InputError(f"points must be numbers of the shape (n, 2), not {points.dtype} of the shape {points.shape}")
    return points


def _of_points(points: Array, weights: Any, options: OrientOptions, overlay: AnyPath | None) -> Objects:
    if overlay is not None or replace(options, head=None, flip=False, scale=None) != OrientOptions():
        raise OptionError("points are one object, and take no options but weights, head, flip, scale and output")
    columns = columns_of(of_points(points, _checked_weights(weights, points.shape[:1])), options)
    return table_of([{"image": [0], "id": [0]} | columns], options)


def _checked_weights(weights: Any, shape: tuple[int, ...]) -> Array | None:
    if weights is None:
        return None
    array = np.asarray(weights)
    if array.dtype.kind not in "buif" or array.shape != shape or not (np.isfinite(array) & (array >= 0)).all():
        raise OptionError(
            f"weights must be finite numbers from 0 up, of the shape {shape}, not {array.dtype} of {array.shape}"
        )
    return array.astype(np.float64)


def _find(
    album: _Album, weights: Any, options: OrientOptions, progress: Progress
) -> tuple[list[str | int], list[Oriented]]:
    count = album.members()[1]
    names = [file.name for file in album.files] if count == len(album.files) else []
    orienter = Orienter(FramesInMemory(album.name, album, Stretch(timed=False)), names, count, options, progress)

    def work(task: tuple[str | int, Frame]) -> tuple[str | int, Oriented]:
        label, frame = task
        return label, orienter(frame, _checked_weights(weights, frame.pixels().shape[:2]))

    results = list(reported((map if count == 1 else thread_map)(work, album.frames()), progress, "orienting", count))
    if not results:
        raise InputError(f"{album.name}: holds no picture")
    labels, found = map(list, zip(*results, strict=True))
    if not any(len(one.columns["id"]) for one in found):
        if passed := [words for one in found for words in one.passed]:
            raise orienter.picker.missed(album.name, passed)
        warn(f"{album.name}: no objects were found; try another --segment, or a lower --threshold or --min-area")
    return labels, found


def _check_overlay(path: AnyPath, album: _Album, force: bool, inputs: list[Path]) -> Path:
    if not Path(path).suffix or Path(path).is_dir():
        return check_folder(path, force=force, inputs=inputs)
    if album.members()[1] != 1:
        raise OptionError(f"--overlay {path}: several pictures need a folder; give a name without a suffix")
    return check_output(path, _PICTURE_SUFFIXES, force=force, inputs=inputs)


def _write_overlay(
    path: Path, album: _Album, labels: list[str | int], found: list[Oriented], progress: Progress
) -> None:
    from PIL import Image

    pictures = (annotated(frame, one.columns) for (_, frame), one in zip(album.frames(), found, strict=True))
    if not path.suffix or path.is_dir():
        write_images(
            path, list(map(str, labels)), reported(pictures, progress, "drawing", len(found)), np.dtype(np.uint8)
        )
        return
    with written_whole(path) as draft:
        Image.fromarray(next(pictures)).save(draft)
