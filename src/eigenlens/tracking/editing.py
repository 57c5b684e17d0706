"""Carrying out corrections on a table of tracks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenlens.errors import InputError, OptionError, warn
from eigenlens.frames import Array
from eigenlens.tracking.corrections import Correction
from eigenlens.tracking.spans import Spans

COLUMN_KINDS: dict[str, type] = {
    "frame": int,
    "id": int,
    **dict.fromkeys(["time_s", "x", "y", "heading_deg", "axis_deg", "length", "width", "area", "speed"], float),
    "heading_confidence": float,
    "merged": bool,
    "at_border": bool,
}
NEEDED_COLUMNS = ("frame", "id", "x", "y")

_MOST_LISTED = 12  # ids in a message


def in_order(tracks: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the rows sorted by frame and id, each pair of which must be there once."""
    tracks = tracks.sort_values(["frame", "id"], ignore_index=True)
    if len(twice := tracks[(tracks["frame"].diff() == 0) & (tracks["id"].diff() == 0)]):
        frame, identity = twice[["frame", "id"]].iloc[0]
        raise InputError(f"{name}: has two rows for id {identity} in frame {frame}; delete one")
    counted = "area" in tracks and (tracks["area"] % 1 == 0).all()  # pixels, unless there is a scale
    return tracks.astype({"area": int}) if counted else tracks


def corrected(tracks: pd.DataFrame, corrections: Sequence[Correction], name: str) -> pd.DataFrame:
    """Return an ordered table with the corrections made. Each of them names the ids as they are in `tracks`."""
    frames, ids = tracks["frame"].to_numpy(), tracks["id"].to_numpy()
    flipped, kept = np.zeros(len(tracks), bool), np.ones(len(tracks), bool)
    relabellings = []
    for correction in dict.fromkeys(corrections):
        rows = _rows_of(correction, frames, ids, name)
        if correction.action == "flip":
            flipped[rows] ^= True
            _check_headings(correction, tracks, rows, name)
        elif correction.action == "drop":
            kept[rows] = False
        else:
            relabellings.append((_onset(correction, frames[rows], ids[rows]), correction))

    fixed = tracks.assign(id=_relabelled(frames, np.where(kept, ids, -1), relabellings))
    if flipped.any():
        fixed.loc[flipped, "heading_deg"] = ((fixed.loc[flipped, "heading_deg"] + 180) % 360).round(10)
    if "speed" in fixed:
        fixed["speed"] = _mended_speeds(fixed, ids)
    return in_order(fixed[kept], name)


def _span(correction: Correction, frames: Array) -> slice:
    return slice(*np.searchsorted(frames, [correction.first, correction.last + 1]))


def _rows_of(correction: Correction, frames: Array, ids: Array, name: str) -> Array:
    if unknown := [identity for identity in correction.ids if identity not in ids]:
        known = np.unique(ids).tolist()
        listed = ", ".join(map(str, known)) if len(known) <= _MOST_LISTED else f"from {known[0]} to {known[-1]}"
        raise OptionError(f"{correction}: {name} has no id {unknown[0]}; its ids are {listed or 'none'}")
    span = _span(correction, frames)
    rows = span.start + np.flatnonzero(np.isin(ids[span], correction.ids))
    if not len(rows):
        seen = frames[np.isin(ids, correction.ids)]
        raise OptionError(f"{correction}: names no row of {name}, where the frames are {seen[0]}-{seen[-1]}")
    return rows


def _check_headings(correction: Correction, tracks: pd.DataFrame, rows: Array, name: str) -> None:
    if "heading_deg" not in tracks:
        raise InputError(f"{name}: has no column heading_deg to flip")
    if tracks["heading_deg"].iloc[rows].isna().all():
        warn(f"{correction}: changes nothing, as those rows of {name} have no heading")


def _onset(correction: Correction, frames: Array, ids: Array) -> int:
    """Return the first frame in which an id changes, given the rows that are named."""
    if correction.action == "swap":
        return correction.first
    return int(frames[ids != correction.ids[0]].min(initial=frames[-1]))


def _relabelled(frames: Array, ids: Array, relabellings: list[tuple[int, Correction]]) -> Array:
    """Swap and join, the latest first: the ids that each names are then still those of the input."""
    heirs: dict[int, int] = {}  # of the ids that a join has used up
    for _, correction in sorted(relabellings, key=lambda entry: -entry[0]):
        span = _span(correction, frames)
        part, named = ids[span], [heirs.get(identity, identity) for identity in correction.ids]
        chosen = np.isin(part, named)
        if correction.action == "swap":
            part[chosen] = sum(named) - part[chosen]
            continue
        _check_apart(correction, frames[span][chosen])
        part[chosen] = named[0]
        gone = [identity for identity in named if identity not in ids]
        heirs = {old: named[0] if new in gone else new for old, new in heirs.items()} | dict.fromkeys(gone, named[0])
    return ids


def _check_apart(join: Correction, frames: Array) -> None:
    if len(shared := frames[1:][np.diff(frames) == 0]):
        drop = Correction("drop", join.ids[-1:], shared[0], shared[-1])
        raise OptionError(
            f"{join}: the tracks are both in frames {shared[0]}-{shared[-1]}, and an id has one row a frame; "
            f"drop one of them there, as with {drop}"
        )


def _mended_speeds(tracks: pd.DataFrame, former_ids: Array) -> Array:
    """Measure the speed anew in the rows that have new neighbours, and leave the others as they are."""
    neighbours = _neighbours(tracks["id"].to_numpy())
    changed = (neighbours != _neighbours(former_ids)).any(axis=0)
    before, after = neighbours[:, changed]
    where = (tracks["x"] + 1j * tracks["y"]).to_numpy()
    time = tracks["time_s"].to_numpy() if "time_s" in tracks else np.full(len(tracks), np.nan)
    seconds = time[after] - time[before]
    measured = np.abs(where[after] - where[before]) / np.where(seconds > 0, seconds, np.nan)
    speeds = tracks["speed"].to_numpy(float, copy=True)
    speeds[changed] = np.strings.mod("%.6g", measured).astype(float)
    return speeds


def _neighbours(ids: Array) -> Array:
    """Return for each row the rows before and after it in its track, or itself at an end."""
    order = np.argsort(ids, kind="stable")
    neighbours = np.empty((2, len(ids)), int)
    neighbours[:, order] = order[np.array(Spans.of(ids[order]).around(1))]
    return neighbours
