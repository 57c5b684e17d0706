"""The result of orienting: the principal components of each object's pixels, or of a cloud of points, as a table."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.tracking.options import OrientOptions
from eigenlens.tracking.runs import ROW, ROW_BITS, find_blobs, octagon, pixels_of, smooth
from eigenlens.tracking.spans import ranges
from eigenlens.tracking.table import rescaled

OBJECT = np.dtype(
    [*((name, np.float64) for name in ("x", "y", "angle", "length", "width", "area", "taper")), ("arena", np.int64)]
)
"""An object's ellipse, and its skewness along `angle`: positive if that is the narrow end."""

_PIXEL_VARIANCE = 1 / 12  # a pixel is a unit square, not a point
_STUB, _BODY = 0.14, 0.8  # the opening, in thicknesses, and the share of the area that must outlast it
_LEAST_TAPER, _LEAST_ELONGATION = 0.02, 1.1  # below either, the two ends can't be told apart


class Objects(pd.DataFrame):
    """A DataFrame with one row for each object in each picture.

    Attributes
    ----------
    settings
        The options given. The estimates are filled in if one set of them served all the pictures.
    images
        The number of pictures read, with or without objects.
    """

    _metadata: ClassVar = ["settings", "images"]
    settings: OrientOptions
    images: int

    @property
    def _constructor(self) -> type["Objects"]:
        return Objects

    @property
    def eigenvalues(self) -> Array:
        """The variances along and across each row's axis, of the shape ``(rows, 2)``."""
        return (self[["length", "width"]].to_numpy() / 4) ** 2

    @property
    def eigenvectors(self) -> Array:
        """Unit ``(x, y)`` vectors along and across each row's axis, as the columns of ``(rows, 2, 2)`` matrices."""
        angles = np.radians(self["axis_deg"].to_numpy())
        return np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)

    @property
    def covariance(self) -> Array:
        """The covariance of x and y in each row's object, of the shape ``(rows, 2, 2)``."""
        return self.eigenvectors * self.eigenvalues[:, None] @ self.eigenvectors.swapaxes(1, 2)


def of_blobs(blobs: Array, runs: Array, weights: Array | None = None) -> Array:
    """Return an `OBJECT` for each blob, whose pixels may be weighted by an image."""
    own = runs[ranges(blobs["first"], blobs["last"])]
    owners, counts = np.repeat(np.arange(len(blobs)), blobs["last"] - blobs["first"]), own[:, 1] - own[:, 0]
    if weights is not None:
        y, x = pixels_of(own)
        objects = _of_clouds(x + 1j * y, weights[y, x], np.repeat(owners, counts), _PIXEL_VARIANCE)
    else:
        objects = np.zeros(len(blobs), OBJECT)
        for name in ("x", "y", "angle", "length", "width"):
            objects[name] = blobs[name]
        middles = (own[:, 0] & (ROW - 1)) + (counts - 1) / 2 + 1j * (own[:, 0] >> ROW_BITS)
        objects["area"] = blobs["weight"]
        objects["taper"] = _tapers(objects, middles, counts, owners, counts)
    objects["arena"] = blobs["arena"]
    return objects


def body_tapers(objects: Array, blobs: Array, runs: Array) -> Array:
    """Return each object's taper without its thin parts, as the stub of a tail would pass for the narrow end."""
    tapers = objects["taper"].copy()
    for index, blob in enumerate(blobs):
        opening = octagon(round(_STUB * 4 / np.pi * blob["weight"] / blob["length"]))
        parts, rest = find_blobs(smooth(runs[blob["first"] : blob["last"]], octagon(0), opening))
        if parts["weight"].max(initial=0) > _BODY * blob["weight"]:
            (body,) = of_blobs(parts[[parts["weight"].argmax()]], rest)
            tapers[index] = body["taper"] * np.sign(np.cos(body["angle"] - objects["angle"][index]))
    return tapers


def of_points(points: Array, weights: Array | None) -> Array:
    """Return the one `OBJECT` of ``(n, 2)`` points."""
    if not np.isfinite(points).all():
        raise InputError("the points hold NaN or infinity; leave those out")
    weights = np.ones(len(points)) if weights is None else weights
    return _of_clouds(points.astype(np.float64) @ [1, 1j], weights, np.zeros(len(points), int), 0)


def _of_clouds(places: Array, weights: Array, owners: Array, grain: float) -> Array:
    """Measure clouds of points ``x + iy``. Each point has the variance `grain` of its own."""
    areas = np.bincount(owners, weights)
    if not areas.all():
        raise InputError("the weights of an object are all 0, so it has no centre")

    def mean(values: Array) -> Array:
        return (np.bincount(owners, weights * values.real) + 1j * np.bincount(owners, weights * values.imag)) / areas

    objects, centres = np.zeros(len(areas), OBJECT), mean(places)
    offsets = places - centres[owners]
    # The mean of z² points along twice the axis, and its size is the difference of the eigenvalues.
    total, excess = mean(np.abs(offsets) ** 2).real + 2 * grain, mean(offsets**2)
    objects["x"], objects["y"], objects["area"], objects["angle"] = (
        centres.real,
        centres.imag,
        areas,
        np.angle(excess) / 2,
    )
    objects["length"], objects["width"] = np.sqrt(8 * np.maximum([total + np.abs(excess), total - np.abs(excess)], 0))
    objects["taper"] = _tapers(objects, places, weights, owners, 0)
    return objects


def _tapers(objects: Array, places: Array, weights: Array, owners: Array, widths: Array | float) -> Array:
    """Return the skewness along each axis, of horizontal strokes with these middles and widths."""
    back = np.exp(-1j * objects["angle"])[owners]
    along = ((places - (objects["x"] + 1j * objects["y"])[owners]) * back).real
    cubes = np.bincount(owners, weights * along * (along**2 + (back.real * widths) ** 2 / 4), len(objects))
    return cubes / objects["area"] / np.where(objects["length"] > 0, objects["length"] / 4, 1) ** 3


def columns_of(objects: Array, options: OrientOptions) -> dict[str, Array]:
    """Return the table's columns from `x` on, in pixels."""
    degrees = np.degrees(objects["angle"])
    clear = (np.abs(objects["taper"]) > _LEAST_TAPER) & (objects["length"] > _LEAST_ELONGATION * objects["width"])
    backwards = (objects["taper"] < 0) ^ (options.head == "wide") ^ options.flip
    return {
        "x": objects["x"],
        "y": objects["y"],
        "axis_deg": degrees % 180 % 180,  # twice, as the least below 0 is rounded to 180
        "heading_deg": np.where(clear & bool(options.head), (degrees + 180 * backwards) % 360 % 360, np.nan),
        "length": objects["length"],
        "width": objects["width"],
        "area": objects["area"],
    }


def table_of(parts: Sequence[dict[str, Any]], settings: OrientOptions) -> Objects:
    """Join the columns of each picture, and apply the scale."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if (columns["area"] % 1 == 0).all():
        columns["area"] = columns["area"].astype(np.int64)
    table = Objects(columns, copy=False)
    table = Objects(rescaled(table, settings.scale, digits=12)) if settings.scale else table
    table.settings, table.images = settings, len(parts)
    return table


def rounded(table: Objects) -> pd.DataFrame:
    """Return a table to be written: to a millionth of its largest length, and a thousandth of a degree."""
    digits = 5 - int(np.log10(table["length"].to_numpy().max(initial=0) or 1))
    plain = pd.DataFrame(table).round(
        dict.fromkeys(("x", "y", "length", "width"), digits) | {"area": max(2 * digits, 0)}
    )
    return plain.assign(
        **{name: (plain[name].round(3) % turn).round(3) for name, turn in (("axis_deg", 180), ("heading_deg", 360))}
    )
