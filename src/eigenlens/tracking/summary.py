"""One row of figures for each track."""

import numpy as np
import pandas as pd


def summary_of(tracks: pd.DataFrame) -> pd.DataFrame:
    """Return the figures by id, in the units of a table that is sorted by frame."""
    steps = tracks.groupby("id")[["x", "y"]].diff()
    heading = np.radians(tracks["heading_deg"])
    rows = tracks.assign(step=np.hypot(steps["x"], steps["y"]), right=np.cos(heading), down=np.sin(heading))
    summary = rows.groupby("id").agg(
        first=("frame", "first"),
        last=("frame", "last"),
        rows=("frame", "size"),
        distance=("step", "sum"),
        speed=("speed", "mean"),
        length=("length", "median"),
        right=("right", "mean"),
        down=("down", "mean"),
        headed=("heading_deg", "count"),
        merged=("merged", "mean"),
        **{name: (name, "first") for name in ("arena", "label") if name in tracks},
    )
    summary["heading"] = np.degrees(np.arctan2(summary.pop("down"), summary.pop("right"))) % 360
    summary["headed"] /= summary["rows"]
    return summary.reset_index()
