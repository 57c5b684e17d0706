"""Picking in a video: once for each track, by the votes of some of its frames."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile

import numpy as np

from eigenlens.errors import OptionError
from eigenlens.frames import Array, Frame, FrameSource, evenly
from eigenlens.progress import Progress, reported
from eigenlens.tracking.arenas import largest
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.detector import detect_in, in_view
from eigenlens.tracking.picking.cutouts import Cutout
from eigenlens.tracking.picking.picker import Picker, at_points, misses, whereabouts
from eigenlens.tracking.picking.terms import Point
from eigenlens.tracking.spans import Spans, ramp

_VOTERS = 9  # frames of each track
_ESTABLISHED = 10  # rows; a briefer track counts as smaller than it is


class Ballot:
    """The votes of some rows of each track. They stay with their rows, however tracks are joined afterwards."""

    def __init__(self, picker: Picker, seen: Array, source: FrameSource, scene: Scene, progress: Progress) -> None:
        self.picker, self.name = picker, source.name
        voters = _voters(seen) if picker.labellers else seen[:0]
        voters = voters[np.argsort(_keys(voters))]
        self._keys, votes = _keys(voters), [picker.votes([])]
        if len(voters):
            cut = takewhile(lambda part: part[0] <= voters["frame"][-1], source.in_parts(partial(_cut, scene, voters)))
            votes += [
                picker.votes(cutouts) for _, cutouts in reported(cut, progress, "labelling", source.count) if cutouts
            ]
        self._votes = np.concatenate(votes)

    def by_looks(self, seen: Array) -> Array:
        """Return the tracks that have a wanted colour and class."""
        if not self.picker.labellers or not len(seen):
            return seen
        tracks = Spans.of(seen["id"])
        votes = self._tally(seen, tracks)
        alike = self.picker.alike(votes)
        if not alike.any():
            raise self.picker.missed(self.name, self.picker.describe(votes))
        return seen[alike[tracks.of_row]]

    def by_place(self, seen: Array, frames: Array) -> Array:
        """Return the tracks at the wanted points, and of those the largest if that is wanted."""
        points = self.picker.pick.points
        if points and len(seen):
            chosen = np.isin(seen["id"], np.concatenate([_ids_at(point, seen, frames) for point in points]))
            if not chosen.any():
                frame = seen["frame"][np.abs(seen["frame"] - (points[0].frame or 0)).argmin()]
                places = whereabouts(seen[seen["frame"] == frame])
                raise self.picker.missed(self.name, (f"{place}@{frame}" for place in places))
            seen = seen[chosen]
        if self.picker.pick.largest and len(seen):
            tracks = Spans.of(seen["id"])
            areas = tracks.mean(seen["area"], _is_clear(seen)) * ramp(tracks.sizes, 0, _ESTABLISHED)
            seen = seen[largest(areas, seen["arena"][tracks.starts])[tracks.of_row]]
        return seen

    def labels(self, seen: Array) -> Array | None:
        """Return the class of each row's track, if classes were asked for."""
        tracks = Spans.of(seen["id"])
        labels = self.picker.labels(self._tally(seen, tracks)) if self.picker.labellers else None
        return None if labels is None else labels[tracks.of_row]

    def _tally(self, seen: Array, tracks: Spans) -> Array:
        keys = _keys(seen)
        rows = np.flatnonzero(np.isin(keys, self._keys))
        votes = np.zeros((len(tracks), self._votes.shape[1]))
        np.add.at(votes, tracks.of_row[rows], self._votes[np.searchsorted(self._keys, keys[rows])])
        return votes


def _keys(seen: Array) -> Array:
    return seen["frame"].astype(np.int64) << 32 | seen["blob"]


def _is_clear(seen: Array) -> Array:
    return ~seen["merged"] & ~seen["at_border"]


def _voters(seen: Array) -> Array:
    """Return some rows of each track: if it can be, those that show it whole and alone."""
    rank, tracks, rows = 2 * ~seen["merged"] + ~seen["at_border"], Spans.of(seen["id"]), []
    for start, last in zip(tracks.starts, tracks.lasts, strict=True):
        own = np.arange(start, last + 1)
        own = own[rank[own] == rank[own].max()]
        own = own[seen["area"][own] >= 0.8 * np.median(seen["area"][own])]
        rows += own[evenly(len(own), _VOTERS)].tolist()
    return seen[rows]


def _cut(scene: Scene, voters: Array, frames: Iterable[Frame]) -> Iterator[tuple[int, list[Cutout]]]:
    """Yield each frame's number, and the cutouts of the voters in it. The per-frame step finds the same blobs again."""
    numbers = np.ascontiguousarray(voters["frame"])
    for frame in frames:
        wanted = voters["blob"][slice(*np.searchsorted(numbers, [frame.index, frame.index + 1]))]
        if not len(wanted):
            yield frame.index, []
            continue
        detection = detect_in(scene, frame)
        (blobs, runs, *_), picture = detection.found, in_view(scene, frame, detection.pose)
        if wanted.max() >= len(blobs):
            raise OptionError(f"--segment gave another mask for frame {frame.index} the second time; it must not vary")
        yield frame.index, [Cutout.of(picture, blob, runs) for blob in blobs[wanted]]


def _ids_at(point: Point, seen: Array, frames: Array) -> Array:
    """Return the track at a point in its frame. With none named, that is the first, or else the most of them."""
    shown = seen[seen["frame"] == (frames[0] if point.frame is None else point.frame)]
    ids = shown["id"][at_points([point], shown)]
    if len(ids) or point.frame is not None:
        return ids
    visits = seen["id"][np.isfinite(misses(point, seen))]
    return np.array([np.bincount(visits).argmax()]) if len(visits) else visits
