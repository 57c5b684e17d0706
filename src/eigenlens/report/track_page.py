"""The page of `track --report`: the overlay in step with plots, a summary, and the doubtful moments."""

import base64
import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd

from eigenlens.frames import Array
from eigenlens.report.overlay import CSS_COLOURS
from eigenlens.report.page import render_page
from eigenlens.report.preview_page import still_url
from eigenlens.tracking.doubts import doubts_of
from eigenlens.tracking.settings import as_typed, command_line
from eigenlens.tracking.summary import summary_of
from eigenlens.tracking.table import Tracks

_MOST_POINTS = 2_000_000  # about 10 MB of page; a longer table is thinned for the plots, and for them only
_MOST_DOUBTS = 50_000
_NO_VALUE = 65_535  # the plots' values are 16-bit steps below this
_STEPS = 16_000  # across the picture, round the compass and up to the top speed: finer than any plot


class Footage(NamedTuple):
    """What the page shows of the video."""

    name: str
    video: bytes | str
    """The overlay itself, or its `link_to`."""
    moments: Array
    """Each frame's number, and its second in the overlay."""
    still: Array


def track_page(tracks: Tracks, footage: Footage, table: Path | None) -> str:
    """Return the page. `table` is the file that its commands correct, if one was written."""
    height, width = footage.still.shape[:2]
    doubts, summary = doubts_of(tracks), summary_of(tracks)
    inside = isinstance(footage.video, bytes)
    data = {
        "width": width,
        "height": height,
        "unit": "units" if tracks.settings.scale else "px",
        "perSecond": bool(tracks.fps),
        "colours": CSS_COLOURS,
        "video": base64.b64encode(footage.video).decode() if isinstance(footage.video, bytes) else None,
        "frames": _packed(footage.moments[:, 0], "<u4"),
        "microseconds": _packed(np.rint(footage.moments[:, 1] * 1e6), "<u8"),
        "points": _points(tracks, max(height, width)),
        "tracks": summary.astype(object).where(summary.notna(), None).to_dict("records"),
        "doubts": [[*doubt[:3], doubt.remedy.ids, str(doubt.remedy)] for doubt in doubts[:_MOST_DOUBTS]],
        "command": _fix_command(table or Path("tracks.csv")),
    }
    return render_page(
        "track.html",
        data=data,
        name=footage.name,
        link=None if inside else footage.video,
        still=still_url(footage.still),
        tracks=tracks,
        doubts=len(doubts),
        has_table=table is not None,
        settings=as_typed(tracks.settings),
    )


def link_to(file: Path, page: Path) -> str:
    """Return the address of a file as seen from a page, so that the two can be moved together."""
    file, folder = file.resolve(), page.parent.resolve()
    if file.anchor != folder.anchor:
        return file.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix()))


def _fix_command(table: Path) -> str:
    names = [str(path) for path in (table, table.with_stem(f"{table.stem}-fixed"))]
    given, fixed = (f".{os.sep}{name}" if name.startswith("-") else name for name in names)
    return command_line(["eigenlens", "fix", given, "-o", fixed])


def _points(tracks: Tracks, side: int) -> dict[str, Any]:
    """Return the rows to plot, track after track."""
    stride = len(tracks) // _MOST_POINTS + 1
    order = np.argsort(tracks["id"].to_numpy(), kind="stable")
    order = order[tracks.groupby("id").cumcount().to_numpy()[order] % stride == 0]
    rows = pd.DataFrame(tracks)[["id", "frame", "x", "y", "heading_deg", "speed"]].iloc[order]
    speed = rows["speed"] if tracks.fps else _speed_per_frame(rows)
    scale = tracks.settings.scale or 1
    spans = {"x": side, "y": side, "heading": 360, "speed": np.nanmax(np.r_[speed, 1e-12])}
    columns = {"x": rows["x"] / scale, "y": rows["y"] / scale, "heading": rows["heading_deg"], "speed": speed}
    steps = {name: (columns[name] * (_STEPS / span)).round().clip(0, _STEPS) for name, span in spans.items()}
    return {
        "stride": stride,
        "counts": rows.groupby("id").size().tolist(),
        "frame": _packed(rows["frame"].to_numpy(), "<u4"),
        "columns": {
            name: {"step": spans[name] / _STEPS, "packed": _packed(values.fillna(_NO_VALUE).to_numpy(), "<u2")}
            for name, values in steps.items()
        },
    }


def _speed_per_frame(rows: pd.DataFrame) -> pd.Series:
    steps = rows.groupby("id")[["x", "y", "frame"]].diff()
    return np.hypot(steps["x"], steps["y"]) / steps["frame"]


def _packed(values: Array, kind: str) -> str:
    """Return whole numbers as their differences, deflated. Those wrap round, and so do the page's sums of them."""
    steps = np.diff(values.astype(np.int64), prepend=0).astype(kind)
    return base64.b64encode(zlib.compress(steps.tobytes(), 1)).decode()
