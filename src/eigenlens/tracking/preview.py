"""What a calibrated scene makes of a few frames."""

from typing import NamedTuple

import cv2

from eigenlens.frames import Array, FrameSource
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.detector import detect_in, in_view
from eigenlens.tracking.runs import painted


class Shot(NamedTuple):
    """A frame's number, its RGB bytes, and an image that numbers its objects' pixels from 1."""

    frame: int
    picture: Array
    labels: Array


class Preview(NamedTuple):
    """The ground as RGB bytes, or None if each frame is segmented by itself, and some frames."""

    background: Array | None
    shots: list[Shot]


def preview(source: FrameSource, scene: Scene, count: int) -> Preview:
    """Segment up to `count` frames, spread over the source. `--pick` is not applied, as it takes whole tracks."""
    shots = []
    for frame in source.sample(count):
        detection = detect_in(scene, frame)
        (blobs, runs, *_), picture = detection.found, in_view(scene, frame, detection.pose)
        labels = painted(blobs[blobs["weight"] >= scene.sizes.min_area], runs, picture.shape)
        shots.append(Shot(frame.index, picture, labels))
    return Preview(None if scene.masker else _in_colour(scene), shots)


def _in_colour(scene: Scene) -> Array:
    ground = scene.segmenter.ground
    if not ground.coloured:
        return cv2.cvtColor(ground.luma, cv2.COLOR_GRAY2RGB)
    red, blue = (cv2.resize(plane, ground.luma.shape[::-1]) for plane in (ground.red, ground.blue))
    return cv2.cvtColor(cv2.merge([ground.luma, red, blue]), cv2.COLOR_YCrCb2RGB)
