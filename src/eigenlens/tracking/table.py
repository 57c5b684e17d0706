"""The result of tracking, as a table."""

from typing import ClassVar

import numpy as np
import pandas as pd

from eigenlens.frames import Array
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.heading import LEAST_CONFIDENCE
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.refine import Refined
from eigenlens.tracking.spans import Spans, places

_POWERS = {"x": 1, "y": 1, "length": 1, "width": 1, "speed": 1, "area": 2}  # of length, in each column's unit


class Tracks(pd.DataFrame):
    """A DataFrame with one row for each object in each frame, sorted by frame and id.

    If `settings.scale` is set, `x`, `y`, `length`, `width` and `speed` are pixels times that, and `area` is pixels
    times its square; `in_pixels` undoes it. Several arenas add the column `arena`, and classes add `label`.

    Attributes
    ----------
    settings
        The options given, with every estimate filled in.
    frames
        The number of frames read, with or without objects.
    fps
        Their mean rate, or None if they have no times.
    """

    _metadata: ClassVar = ["settings", "frames", "fps"]
    settings: TrackOptions
    frames: int
    fps: float | None

    def in_pixels(self) -> pd.DataFrame:
        """Return the table without its scale, as a plain DataFrame."""
        settings = getattr(self, "settings", None)
        table, scale = pd.DataFrame(self), settings and settings.scale
        if not scale:
            return table
        return table.assign(
            **{name: (table[name] / scale**power).round(6) for name, power in _POWERS.items() if name in table}
        )


def tabulate(refined: Refined, frames: Array, scene: Scene, fps: float | None, labels: Array | None) -> Tracks:
    """Return the table, rounded to well below what can be measured. `labels` has a class for each row, if any."""
    seen, heading, confidence = refined
    tracks, settings, arenas = Spans.of(seen["id"]), scene.settings, scene.segmenter.arenas
    place = np.searchsorted(frames["index"], seen["frame"])
    time, turn = frames["time"][place], frames["turn"][place]
    shown, degrees = turn * places(seen) + frames["shift"][place], np.degrees(np.angle(turn * heading)).round(2)
    arrivals = np.lexsort([seen[name][tracks.starts] for name in ("x", "y", "frame", "arena")])
    columns = {
        "frame": seen["frame"].astype(np.int64),
        "time_s": time.round(9 if frames["time"][-1] < 1e-4 * frames["index"][-1] else 6),
        "id": np.argsort(arrivals)[tracks.of_row],
        "x": _rounded(shown.real),
        "y": _rounded(shown.imag),
        "heading_deg": np.where(confidence >= LEAST_CONFIDENCE, _rounded(degrees % 360), np.nan),
        "axis_deg": _rounded(degrees % 180),
        "length": _rounded(seen["length"]),
        "width": _rounded(seen["width"]),
        "area": seen["area"].round().astype(np.int64),
        "speed": _speeds(places(seen), time, tracks),
        "heading_confidence": np.floor(confidence * 1000 + 0.1) / 1000,
        "merged": seen["merged"],
        "at_border": seen["at_border"],
    }
    columns |= further_columns(seen, arenas, labels)
    order = np.lexsort((columns["id"], columns["frame"]))
    table = Tracks({name: values[order] for name, values in columns.items()}, copy=False)
    table = Tracks(rescaled(table, settings.scale)) if settings.scale else table
    table.settings, table.frames, table.fps = settings, len(frames), fps
    return table


def further_columns(seen: Array, arenas: Arenas | None, labels: Array | None) -> dict[str, Array]:
    """Return the columns that only some options call for."""
    columns = {"arena": seen["arena"].astype(np.int64)} if arenas and arenas.count > 1 else {}
    return columns if labels is None else columns | {"label": labels}


def rescaled(table: pd.DataFrame, scale: float, digits: int = 4) -> pd.DataFrame:
    """Return a table with its lengths multiplied by `scale`, rounded to what were this many decimal places."""
    units = {name: scale**power for name, power in _POWERS.items() if name in table}
    return table.assign(
        **{name: (table[name] * unit).round(digits - int(np.floor(np.log10(unit)))) for name, unit in units.items()}
    )


def _rounded(values: Array) -> Array:
    return values.astype(np.float64).round(2)


def _speeds(where: Array, time: Array, tracks: Spans) -> Array:
    """Return pixels a second between the rows on either side, to a hundredth of a pixel a frame."""
    before, after = tracks.around(1)
    seconds = time[after] - time[before]
    speeds = np.abs(where[after] - where[before]) / np.where(seconds > 0, seconds, np.nan)
    longest = np.nanmax(np.r_[seconds, 1.0])
    return speeds.round(2 + int(np.log10(longest)))
