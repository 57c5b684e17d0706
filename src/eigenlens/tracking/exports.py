"""Tracks in the layouts that other programs read."""

from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from eigenlens.frames import Array
from eigenlens.media.spreadsheet import text_file
from eigenlens.media.tables import lines_of, write_lines

SHAPE_COLUMNS = {"mot": ("length", "width", "axis_deg"), "dlc": ("length", "width", "heading_deg")}
"""What each layout needs beside the frame, the id and the place."""

_PARTS = ("centroid", "head", "tail", "left", "right")
# With no number in it, pandas would take the first row for part of the header, and every frame would move up by one.
_ABSENT = ",,,0" * len(_PARTS)
_BATCH_FRAMES = 500


def write_mot(path: Path, tracks: pd.DataFrame) -> None:
    """Write MOTChallenge rows: the box round each ellipse. Frames, ids and pixels count from 1 there."""
    axis = np.radians(tracks["axis_deg"])
    along, across = np.cos(axis), np.sin(axis)
    wide = np.hypot(tracks["length"] * along, tracks["width"] * across)
    tall = np.hypot(tracks["length"] * across, tracks["width"] * along)
    columns = [tracks["frame"] + 1, tracks["id"] + 1, tracks["x"] - wide / 2 + 1, tracks["y"] - tall / 2 + 1]
    boxes = pd.DataFrame(dict(enumerate([*columns, wide, tall, 1, -1, -1, -1])))
    with text_file(path) as file:
        write_lines(file, boxes.round(_decimals(tracks)))


def write_dlc(path: Path, tracks: pd.DataFrame, frames: int) -> None:
    """Write a multi-animal DeepLabCut table with a row for each frame below `frames`, from rows sorted by frame."""
    ids = np.unique(tracks["id"]) if len(tracks) else np.zeros(1, int)  # readers need one individual, if only absent
    numbers, decimals = tracks["frame"].to_numpy(), _decimals(tracks)
    with text_file(path) as file:
        _write_dlc_header(file, ids)
        for start in range(0, frames, _BATCH_FRAMES):
            batch = range(start, min(start + _BATCH_FRAMES, frames))
            rows = tracks.iloc[slice(*np.searchsorted(numbers, [batch.start, batch.stop]))]
            cells = np.full((len(batch), len(ids)), _ABSENT, object)
            poses = ["," + line for line in lines_of(_points(rows, decimals))]
            cells[rows["frame"] - start, np.searchsorted(ids, rows["id"])] = np.array(poses, object)
            file.writelines(f"{frame}{''.join(row)}\n" for frame, row in zip(batch, cells, strict=True))


def _write_dlc_header(file: TextIO, ids: Array) -> None:
    levels = [["eigenlens"], [f"id{number}" for number in ids], _PARTS, ("x", "y", "likelihood")]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "individuals", "bodyparts", "coords"])
    file.writelines(",".join([name, *columns.get_level_values(name)]) + "\n" for name in columns.names)


def _points(rows: pd.DataFrame, decimals: int) -> pd.DataFrame:
    """Return x, y and likelihood of each part. Left and right are the object's own, seen from above."""
    centre = (rows["x"] + 1j * rows["y"]).to_numpy()
    forward = np.exp(1j * np.radians(rows["heading_deg"].to_numpy()))
    ahead, right = forward * rows["length"].to_numpy() / 2, 1j * forward * rows["width"].to_numpy() / 2
    sure = np.where(np.isnan(forward), 0, rows.get("heading_confidence", 1))
    columns = [centre.real.round(decimals), centre.imag.round(decimals), 1]
    for point in (centre + ahead, centre - ahead, centre - right, centre + right):
        columns += [point.real.round(decimals), point.imag.round(decimals), sure]
    return pd.DataFrame(dict(enumerate(columns)))


def _decimals(tracks: pd.DataFrame) -> int:
    """Return the decimals that resolve a thousandth of the usual width, so that points keep their angles."""
    width = tracks["width"].median()
    return max(int(np.ceil(3 - np.log10(width))), 2) if width > 0 else 2
