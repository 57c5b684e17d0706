"""Synthetic videos with exact truth, and a score for tracks against it."""

from dataclasses import dataclass

import av
import cv2
import motmetrics
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

REAL_SCENES = {"flies-touching": 37, "flies-close-up": 37, "zebrafish": 18, "pedestrians": 40, "mouse-stills": 60}
"""The real scenes that have truth, each with the distance in pixels within which a row matches."""

_DETAIL = 4  # bodies are drawn this many times too large, then reduced


def outline(shape, length):
    """Return a body as complex points about its centroid, facing +x. An egg's head is its wide end."""
    along = np.cos(np.linspace(0, np.pi, 25))
    girth = {"egg": 0.18 * (1 + 0.4 * along), "dart": 0.18 * (1 - 0.4 * along), "oval": 0.19, "disc": 0.5}[shape]
    half = length * (along / 2 + 1j * girth * np.sqrt(1 - along**2))
    points = np.r_[half, half[-2:0:-1].conj()]
    moments = cv2.moments(np.c_[points.real, points.imag].astype(np.float32))
    return points - moments["m10"] / moments["m00"]


@dataclass
class Actor:
    """An object: where it is (x + iy) and which way it faces (radians) in each frame."""

    places: np.ndarray
    headings: np.ndarray
    length: float = 36
    shape: str = "egg"
    colour: object = 50
    limbs: bool = False

    def cover(self, frame, left, top, side, offset=0):
        def points(body):
            at = (self.places[frame] + offset - complex(left, top) + body * np.exp(1j * self.headings[frame])) * _DETAIL
            return np.round(np.c_[at.real, at.imag] + (_DETAIL - 1) / 2).astype(np.int32)

        mask = np.zeros((side * _DETAIL, side * _DETAIL), np.uint8)
        cv2.fillPoly(mask, [points(outline(self.shape, self.length))], 255)
        if self.limbs:
            sway, steps = np.sin(frame / 3), np.linspace(0, 1, 8)
            tail = self.length * (-0.4 - 0.9 * steps + 0.5j * sway * steps**2)
            legs = [self.length * np.array([x, x + 0.1 * sway + y]) for x in (-0.15, 0.2) for y in (-0.45j, 0.45j)]
            cv2.polylines(mask, [points(limb) for limb in [tail, *legs]], False, 255, int(self.length * _DETAIL / 25))
        return cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)


def driven(start, degrees, speeds, turn=0.0, **looks):
    """Return an actor that moves along its own axis at these speeds, turning by `turn` degrees for each pixel."""
    speeds = np.asarray(speeds, float)
    headings = np.radians(degrees + turn * np.cumsum(speeds))
    return Actor(start + np.cumsum(speeds * np.exp(1j * headings)), headings, **looks)


def resting(place, degrees, frames, **looks):
    return driven(place, degrees, np.zeros(frames), **looks)


def wandering(count, frames, size=(320, 240), seed=0, length=36, pace=0.07, **looks):
    """Return actors that roam, pause, cross each other, and turn away from the walls."""
    random, corner = np.random.default_rng(seed), complex(*size)
    place = (
        length
        + random.random(count) * (size[0] - 2 * length)
        + 1j * (length + random.random(count) * (size[1] - 2 * length))
    )
    heading, bend, rest = random.uniform(0, 2 * np.pi, count), np.zeros(count), np.zeros(count)
    places, headings = [], []
    for _ in range(frames):
        rest = np.where(random.random(count) < 0.004, random.integers(10, 60, count), rest - 1)
        bend += random.normal(0, 0.015, count) - bend / 8
        ahead = place + 1.6 * length * np.exp(1j * heading)
        blocked = (ahead.real < 0) | (ahead.imag < 0) | (ahead.real > corner.real) | (ahead.imag > corner.imag)
        inward = np.sign(((corner / 2 - place) * np.exp(-1j * heading)).imag)
        heading = heading + (rest <= 0) * np.where(blocked, 2.5 * pace * inward, bend)
        place = place + (rest <= 0) * np.where(blocked, 0.5, 1) * pace * length * np.exp(1j * heading)
        places.append(place)
        headings.append(heading)
    return [Actor(p, h, length, **looks) for p, h in zip(np.transpose(places), np.transpose(headings), strict=True)]


@dataclass
class Scene:
    """Frames that can be iterated again. They are RGB if the ground's colour has three values."""

    actors: list
    size: tuple = (320, 240)
    ground: object = 180
    texture: float = 8
    noise: float = 2
    flicker: float = 0
    shadow: float = 0
    frames: int = 0

    def __len__(self):
        return self.frames or len(self.actors[0].places)

    def __iter__(self):
        (width, height), random = self.size, np.random.default_rng(1)
        stains = cv2.resize(random.normal(size=(height // 30, width // 30)), self.size, interpolation=cv2.INTER_CUBIC)
        ground = (self.texture * stains[..., None] + np.atleast_1d(self.ground)).astype(np.float32)
        grain = random.normal(0, self.noise, (height + 50, width, ground.shape[2])).astype(np.float32)
        for frame in range(len(self)):
            picture = ground.copy()
            for actor in self.actors if self.shadow else []:
                _blend(picture, actor, frame, actor.length * (0.2 + 0.2j), lambda under: under * (1 - self.shadow))
            for actor in self.actors:
                _blend(picture, actor, frame, 0, lambda _, actor=actor: np.float32(actor.colour))
            gain, top = 1 + self.flicker * np.sin(frame * 0.7), random.integers(50)
            yield cv2.addWeighted(picture, gain, grain[top : top + height], 1, 0, dtype=cv2.CV_8U)

    def array(self):
        return np.array(list(self))

    def write(self, path, options=None, codec="libx264", rate=30):
        with av.open(str(path), "w") as file:
            stream = file.add_stream(codec, rate, options or {}, width=self.size[0], height=self.size[1])
            for picture in self:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "rgb24")))
            file.mux(stream.encode())
        return path

    def truth(self):
        """Return a row for each actor whose centre is in the picture."""
        table = pd.concat(
            pd.DataFrame(
                {"id": number, "x": a.places.real, "y": a.places.imag, "heading_deg": np.degrees(a.headings) % 360}
            )
            for number, a in enumerate(self.actors)
        ).reset_index(names="frame")
        return table[table.x.between(0, self.size[0] - 1) & table.y.between(0, self.size[1] - 1)]


def _blend(picture, actor, frame, offset, colour):
    side = int(actor.length * (3 if actor.limbs else 1.3)) + 4
    centre = actor.places[frame] + offset
    left, top = int(centre.real) - side // 2, int(centre.imag) - side // 2
    window = picture[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    if window.size:
        cover = actor.cover(frame, left, top, side, offset)[max(-top, 0) :, max(-left, 0) :]
        window += cover[: window.shape[0], : window.shape[1]] * (colour(window) - window)


def footage(folder):
    """Return the video, or the folder of frames, of a real scene."""
    return next(folder.glob("video.*"), folder / "frames")


def cars_on_course(tracks):
    """Return the share of rows whose heading is within 20° of the way from their track's start to its end."""
    ends = tracks.groupby("id")[["x", "y"]]
    went = ends.transform("last") - ends.transform("first")
    return float(np.mean(np.cos(np.radians(tracks.heading_deg) - np.arctan2(went.y, went.x)) > np.cos(np.radians(20))))


@dataclass
class Score:
    idf1: float
    switches: int
    position: float
    """The median error in pixels."""
    axis: float
    """The median error in degrees."""
    flips: float
    """The share of matched rows whose heading is empty or more than 90° off."""


def score(tracks, truth, gate):
    """Match rows of the same frame within `gate` pixels, and compare."""
    found, events, pairs = dict(list(tracks.groupby("frame"))), motmetrics.MOTAccumulator(), []
    for frame, wanted in truth.groupby("frame"):
        got = found.get(frame, tracks.iloc[:0])
        apart = np.abs(np.subtract.outer(*(rows.x.to_numpy() + 1j * rows.y.to_numpy() for rows in (wanted, got))))
        events.update(wanted.id.to_numpy(), got.id.to_numpy(), np.where(apart < gate, apart, np.nan), frameid=frame)
        one, other = linear_sum_assignment(apart.clip(max=gate))
        pairs.append(
            [
                apart[one, other],
                wanted.heading_deg.to_numpy()[one],
                *got[["heading_deg", "axis_deg"]].to_numpy()[other].T,
            ]
        )
    pairs = np.concatenate(pairs, axis=1)
    apart, true, heading, axis = pairs[:, pairs[0] < gate]
    figures = motmetrics.metrics.create().compute(events, metrics=["idf1", "num_switches"]).iloc[0]
    known = ~np.isnan(true)
    return Score(
        float(figures["idf1"]),
        int(figures["num_switches"]),
        float(np.median(apart)) if len(apart) else np.nan,
        float(np.median(np.abs((axis - true + 90) % 180 - 90)[known])) if known.any() else np.nan,
        float(np.mean(~(np.cos(np.radians(heading - true)) > 0)[known])) if known.any() else np.nan,
    )
