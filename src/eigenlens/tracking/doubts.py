"""The moments at which tracks may have gone wrong, each with the correction that would mend it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from eigenlens.frames import Array
from eigenlens.tracking.corrections import ENDLESS, Correction
from eigenlens.tracking.spans import Spans

Kind: TypeAlias = Literal["contact", "hidden", "unsure", "turn", "break", "brief"]

_TOUCHING = 1.5  # lengths between the centres of two objects whose rows are fitted, not measured
_PAUSE = 10  # frames; doubts of one kind that follow each other sooner are one
_SURE = 0.8  # the heading's confidence below which it is worth a look
_ABRUPT = 120  # degrees from one row to the next
_BRIEF = 5  # rows in a track
_ABSENCE, _LEAP = 150, 3  # the frames and lengths across which one track may be the rest of another
_CANDIDATES = 8


class Doubt(NamedTuple):
    """What happened from the frame `first` to the frame `last`, and what to do if that was a mistake."""

    first: int
    last: int
    kind: Kind
    remedy: Correction


def doubts_of(tracks: pd.DataFrame) -> list[Doubt]:
    """Return the doubtful moments of a table that is sorted by frame, in the order in which they come."""
    if tracks.empty:
        return []
    by_track = tracks.sort_values("id", kind="stable", ignore_index=True)
    ends = Spans.of(by_track["id"].to_numpy())
    firsts, lasts = by_track.iloc[ends.starts], by_track.iloc[ends.lasts]
    length = float(tracks["length"].median())
    doubts = [
        *_fitted(tracks[tracks["merged"]]),
        *_unsure(by_track),
        *_turns(by_track),
        *_breaks(firsts, lasts, length),
        *_brief(firsts[ends.sizes < _BRIEF], lasts[ends.sizes < _BRIEF]),
    ]
    return sorted(doubts, key=lambda doubt: doubt.first)


def _runs(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the first and the last frame of each run of rows that have the same `keys`."""
    rows = rows.sort_values([*keys, "frame"])
    begins = (rows[keys].diff() != 0).any(axis=1) | (rows["frame"].diff() > _PAUSE)
    runs = rows.groupby([*keys, begins.cumsum().rename("run")])["frame"].agg(["first", "last"])
    return runs.droplevel("run").reset_index()


def _places(rows: pd.DataFrame, per_frame: float, per_pixel: float = 1) -> Array:
    return np.column_stack([rows["x"] * per_pixel, rows["y"] * per_pixel, rows["frame"] * per_frame])


def _fitted(rows: pd.DataFrame) -> Iterator[Doubt]:
    """Yield a contact for each two fitted objects that are nearest to each other, and the rest as hidden."""
    if rows.empty:
        return
    ids, lengths = rows["id"].to_numpy(), rows["length"].to_numpy()
    places = _places(rows, per_frame=2 * _TOUCHING * lengths.max() + 1)  # so that only rows of one frame are near
    apart, nearest = KDTree(places).query(places, 2)
    other = np.where(nearest[:, 1] == np.arange(len(rows)), nearest[:, 0], nearest[:, 1]).clip(max=len(rows) - 1)
    touching = apart[:, 1] < _TOUCHING * np.maximum(lengths, lengths[other])
    pairs = rows[["frame"]].assign(one=np.minimum(ids, ids[other]), two=np.maximum(ids, ids[other]))
    for one, two, first, last in _runs(pairs[touching], ["one", "two"]).to_numpy().tolist():
        yield Doubt(first, last, "contact", Correction("swap", (one, two), (first + last + 1) // 2))
    for identity, first, last in _runs(rows[~touching], ["id"]).to_numpy().tolist():
        yield Doubt(first, last, "hidden", Correction("drop", (identity,), first, last))


def _unsure(by_track: pd.DataFrame) -> Iterator[Doubt]:
    """Yield the runs of low confidence. Where a run has no heading to flip, it is what follows that may be wrong."""
    headed = by_track[by_track["heading_deg"].notna()].groupby("id")["frame"]
    frames_with_heading = {identity: frames.to_numpy() for identity, frames in headed}
    for identity, first, last in _runs(by_track[by_track["heading_confidence"] < _SURE], ["id"]).to_numpy().tolist():
        frames = frames_with_heading.get(identity, np.zeros(0))
        within, beyond = np.searchsorted(frames, [first, last + 1])
        if within < beyond:
            remedy = Correction("flip", (identity,), first, last)
        elif beyond < len(frames):
            remedy = Correction("flip", (identity,), first)
        else:
            remedy = Correction("drop", (identity,), first, last)
        yield Doubt(first, last, "unsure", remedy)


def _turns(by_track: pd.DataFrame) -> Iterator[Doubt]:
    """Yield the frames in which a heading turns right round, each to be flipped until the next."""
    turn = np.abs((by_track["heading_deg"].diff() + 180) % 360 - 180)
    turns = by_track.loc[(turn > _ABRUPT) & (by_track["id"].diff() == 0), ["id", "frame"]]
    turns = turns.assign(until=turns.groupby("id")["frame"].shift(-1, fill_value=ENDLESS + 1) - 1)
    for identity, frame, until in turns.to_numpy().tolist():
        yield Doubt(frame - 1, frame, "turn", Correction("flip", (identity,), frame, until))


def _breaks(firsts: pd.DataFrame, lasts: pd.DataFrame, length: float) -> Iterator[Doubt]:
    """Yield the tracks that begin soon after another has ended close by."""
    ended, begun = (_places(rows, 1 / _ABSENCE, 1 / (_LEAP * length)) for rows in (lasts, firsts))
    _, nearest = KDTree(ended).query(begun, _CANDIDATES, distance_upper_bound=1)
    ids, last_frames = lasts["id"].tolist(), lasts["frame"].tolist()
    for identity, frame, candidates in zip(ids, firsts["frame"].tolist(), nearest.tolist(), strict=True):
        if before := [track for track in candidates if track < len(ids) and last_frames[track] < frame]:
            yield Doubt(last_frames[before[0]], frame, "break", Correction("join", (ids[before[0]], identity)))


def _brief(firsts: pd.DataFrame, lasts: pd.DataFrame) -> Iterator[Doubt]:
    for identity, first, last in zip(firsts["id"], firsts["frame"], lasts["frame"], strict=True):
        yield Doubt(first, last, "brief", Correction("drop", (identity,)))
