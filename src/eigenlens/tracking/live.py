"""The per-frame step, with what stands in for refinement when no later frame is known."""

import cmath
import math
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from eigenlens.frames import Array, Frame
from eigenlens.tracking.arenas import largest
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.compass import Bearing, Compass, steer
from eigenlens.tracking.detector import Detection, detect_latent, in_view
from eigenlens.tracking.follower import Follower
from eigenlens.tracking.heading import LEAST_CONFIDENCE
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.picking.cutouts import Cutout
from eigenlens.tracking.picking.picker import Picker, at_points
from eigenlens.tracking.refine import Refined

_MEASURES = ("x", "y", "heading_deg", "axis_deg", "length", "width", "area", "speed", "heading_confidence")
ROW = np.dtype(
    [
        ("frame", np.int64),
        ("time_s", np.float64),
        ("id", np.int64),
        *((name, np.float64) for name in _MEASURES),
        ("merged", bool),
        ("at_border", bool),
        ("arena", np.int64),
        ("label", object),
    ]
)
"""One object in one frame, under the names of `track`'s columns."""

_READ = ["id", "x", "y", "angle", "length", "width", "area", "merged", "at_border", "arena"]
_VOTERS = 5  # frames in which a new object is labelled
_FORGOTTEN = 30  # frames; by then the per-frame step has long given an object up
_PROVEN = 10  # frames after which an object is as sure of its place in a count as any


@dataclass
class Known:
    """What is remembered of an object that the per-frame step follows."""

    bearing: Bearing
    votes: Array
    place: complex
    time: float = math.nan
    frame: int = 0
    age: int = 0
    voters: int = 0
    alike: bool = True
    label: str | None = None
    name: int | None = None


@dataclass
class Live:
    """Turns each frame into rows at once."""

    scene: Scene
    follower: Follower
    compass: Compass
    picker: Picker
    planes: tuple[Array, Array, Array]
    """Room for each frame's picture."""
    known: dict[int, Known] = field(default_factory=dict)
    last_places: dict[int, complex] = field(default_factory=dict)
    """With a count: where each id was last seen."""
    pointed: set[int] = field(default_factory=set)
    names: "count[int]" = field(default_factory=count)

    @classmethod
    def of(cls, scene: Scene, clip: Refined) -> "Live":
        """Start afresh, with what a calibration clip showed. Colour that finds no object is not even read."""
        scene, segmenter = replace(scene, guard=None), scene.segmenter  # its second look would make a frame late
        if not segmenter.margins.colour and not scene.masker and not scene.steadier:
            scene = replace(scene, segmenter=replace(segmenter, ground=Picture.of(segmenter.ground.luma)))
        luma, blue, red = map(np.array, scene.segmenter.ground)
        compass = Compass(clip, scene.settings.head)
        return cls(scene, Follower(scene), compass, Picker(scene.settings), (luma, blue, red))

    def step(self, frame: Frame) -> Array:
        """Return a `ROW` for each picked object in the next frame."""
        detection = detect_latent(self.scene, frame, self.planes)
        seen = self.follower.step(detection)
        self.known = {number: known for number, known in self.known.items() if frame.index - known.frame < _FORGOTTEN}
        rows = list(map(self._row, [detection] * len(seen), seen[_READ].tolist(), self.compass.looks(seen)))
        if self.picker.labellers:
            self._label(frame, detection, seen)
        kept = self._kept(seen, frame.index)
        known = [self.known[number] for number in seen["id"][kept].tolist()]
        self._name(known, seen["arena"][kept].tolist())
        table = [
            (frame.index, frame.time, one.name, *rows[row], one.label)
            for row, one in zip(kept.tolist(), known, strict=True)
        ]
        return np.array(sorted(table, key=lambda row: row[2] or 0), ROW)

    def _row(self, detection: Detection, sighting: tuple[float, ...], looks: float) -> tuple[float, ...]:
        number, x, y, angle, length, width, area, merged, at_border, arena = sighting
        place, (turn, shift), settings = complex(x, y), detection.pose, self.scene.settings
        if (known := self.known.get(int(number))) is None:
            known = self.known[int(number)] = Known(Bearing(1, place), np.zeros(1), place)
        heading, confidence = steer(known.bearing, place, angle, (length, width), looks, bool(merged))
        speed = abs(place - known.place) / ((detection.time - known.time) or math.nan)
        known.place, known.time, known.frame, known.age = place, detection.time, detection.frame, known.age + 1
        degrees, scale = math.degrees(cmath.phase(turn * heading)) + 180 * settings.flip, settings.scale or 1
        shown, facing = (turn * place + shift) * scale, degrees % 360 if confidence >= LEAST_CONFIDENCE else math.nan
        sizes = length * scale, width * scale, area * scale**2, speed * scale
        return shown.real, shown.imag, facing, degrees % 180, *sizes, confidence, merged, at_border, arena

    def _label(self, frame: Frame, detection: Detection, seen: Array) -> None:
        """Let the objects vote that have not yet been seen whole and alone often enough."""
        due = seen[[self.known[number].voters < _VOTERS for number in seen["id"].tolist()]]
        if not len(due):
            return
        picture, (blobs, runs, *_) = in_view(self.scene, frame, detection.pose), detection.found
        votes = self.picker.votes([Cutout.of(picture, blob, runs) for blob in blobs[due["blob"]]])
        for one, vote in zip(due, votes, strict=True):
            known, clear = self.known[one["id"]], not (one["merged"] or one["at_border"])
            known.votes, known.voters = known.votes + vote * (1 if clear else 0.01), known.voters + clear
            known.alike, labels = bool(self.picker.alike(known.votes[None])[0]), self.picker.labels(known.votes[None])
            known.label = None if labels is None else labels[0]

    def _kept(self, seen: Array, index: int) -> Array:
        pick, known = self.picker.pick, [self.known[number] for number in seen["id"].tolist()]
        kept = np.flatnonzero([one.alike for one in known])
        if most := self.scene.settings.count:
            worth = seen["area"] * [min(one.age, _PROVEN) * (1 if one.name is None else 2) for one in known]
            kept = kept[largest(worth[kept], seen["arena"][kept], most)]
        if pick.points:
            due = [
                point
                for point in pick.points
                if point.frame == index or (point.frame is None and len(self.pointed) < len(pick.points))
            ]
            self.pointed.update(seen["id"][kept[at_points(due, seen[kept])]].tolist())
            kept = kept[np.isin(seen["id"][kept], list(self.pointed))]
        return kept[largest(seen["area"][kept], seen["arena"][kept])] if pick.largest else kept

    def _name(self, shown: list[Known], arenas: list[int]) -> None:
        """Give newcomers ids. With a count, each takes the free id of its arena that was last seen nearest."""
        most = self.scene.settings.count
        for known, arena in zip(shown, arenas, strict=True):
            if known.name is None and most:
                free = set(range(arena * most, (arena + 1) * most)) - {other.name for other in shown}
                name = min(sorted(free), key=lambda name: abs(self.last_places.get(name, math.inf) - known.place))
                for other in self.known.values():
                    other.name = None if other.name == name else other.name
                known.name = name
            known.name = next(self.names) if known.name is None else known.name
            if most:
                self.last_places[known.name] = known.place
