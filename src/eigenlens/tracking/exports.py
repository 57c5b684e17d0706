"""Writing tracks, as they are or in the layouts that other programs read."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from eigenlens.errors import InputError, OutputError, check_choice
from eigenlens.frames import Array
from eigenlens.media.output import check_output
from eigenlens.media.paths import AnyPath
from eigenlens.media.spreadsheet import text_file
from eigenlens.media.tables import TABLE_SUFFIXES, check_table, lines_of, write_lines, write_table
from eigenlens.tracking.formats import FORMAT_SUFFIXES, Format

LAYOUTS = {"mot": ("length", "width", "axis_deg"), "dlc": ("length", "width", "heading_deg")}
"""Other programs' layouts, and the columns that each is made from beside the frame, the id and the place."""

_PARTS = ("centroid", "head", "tail", "left", "right")
# With no number in it, pandas would take the first row for part of the header, and every frame would move up by one.
_ABSENT = ",,,0" * len(_PARTS)
_BATCH_FRAMES = 500


def check_tracks(path: AnyPath, format: Format | None, *, force: bool, inputs: Iterable[object]) -> Path:
    """Do `check_output` for tracks in this format, or in the one that the name asks for."""
    check_choice("format", format, tuple(FORMAT_SUFFIXES))
    suffixes = FORMAT_SUFFIXES[format] if format else TABLE_SUFFIXES
    if format and Path(path).suffix.lower() not in suffixes:
        raise OutputError(f"{path}: for --format {format}, the name must end in {' or '.join(suffixes)}")
    if format in LAYOUTS:
        return check_output(path, suffixes, force=force, inputs=inputs)
    return check_table(path, force=force, inputs=inputs)


def write_tracks(path: Path, tracks: pd.DataFrame, format: Format | None, frames: int = 0) -> None:
    """Write rows that are sorted by frame. `frames` is the video's length, where that is known."""
    if missing := [column for column in LAYOUTS.get(format or "", ()) if column not in tracks]:
        raise InputError(f"--format {format} is made from the column {missing[0]}, which the table lacks")
    if format == "mot":
        _write_mot(path, tracks)
    elif format == "dlc":
        _write_dlc(path, tracks, max(frames, tracks["frame"].to_numpy().max(initial=0) + 1))
    else:
        write_table(path, tracks)


def _write_mot(path: Path, tracks: pd.DataFrame) -> None:
    """Write MOTChallenge rows: the box round each ellipse. Frames, ids and pixels count from 1 there."""
    axis = np.radians(tracks["axis_deg"])
    along, across = np.cos(axis), np.sin(axis)
    wide = np.hypot(tracks["length"] * along, tracks["width"] * across)
    tall = np.hypot(tracks["length"] * across, tracks["width"] * along)
    columns = [tracks["frame"] + 1, tracks["id"] + 1, tracks["x"] - wide / 2 + 1, tracks["y"] - tall / 2 + 1]
    boxes = pd.DataFrame(dict(enumerate([*columns, wide, tall, 1, -1, -1, -1])))
    with text_file(path) as file:
        write_lines(file, boxes.round(_decimals(tracks)))


def _write_dlc(path: Path, tracks: pd.DataFrame, frames: int) -> None:
    """Write a multi-animal DeepLabCut table with a row for each frame below `frames`."""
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
