"""Render the inputs that `cases.py` declares: ``python -m benchmarks.inputs NAME SIZE FOLDER``."""

import sys
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import tifffile

from benchmarks.cases import INPUTS, SMALL, Input
from eigenlens.frames import Array
from tests.scenes import Actor, Scene

_LAP = 100  # frames after which every object is back
_REEL = 10 * _LAP  # frames; a longer video repeats the packets of so many
_ENCODING = {"crf": "23", "preset": "veryfast", "g": "130"}  # key frames fall on ever other places in the lap
_PACE = 0.07  # of an object's length, in each frame
_PAN = 24  # pixels to each side


def circling(given: Input) -> list[Actor]:
    """Return dark objects that each run round a wobbly loop of their own, and cross each other."""
    random, turn = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(_LAP) / _LAP)
    radius, actors = _PACE * given.length * _LAP / (2 * np.pi), []
    for _ in range(given.objects):
        phases = np.exp(2j * np.pi * random.random(2))
        loop = radius * phases[0] * (turn + 0.2 * phases[1] * turn**-2)
        margin = min(1.2 * radius + given.length, min(given.size) / 2)
        places = complex(*(random.uniform(margin, side - margin) for side in given.size)) + loop
        colour = random.uniform(20, 90, 3) if given.look == "colour" else 255 if given.look == "mask" else 50
        actors.append(Actor(places, np.angle(np.roll(places, -1) - np.roll(places, 1)), given.length, colour=colour))
    return actors


def scene(given: Input, count: int) -> Scene:
    """Return `count` frames of the objects on a plain ground."""
    actors = circling(given)
    for actor in actors:
        actor.places, actor.headings = np.resize(actor.places, count), np.resize(actor.headings, count)
    if given.look == "mask":
        return Scene(actors, given.size, ground=0, texture=0, noise=0)
    return Scene(actors, given.size, ground=(190, 180, 160) if given.look == "colour" else 180)


def pictures(given: Input, count: int) -> Iterator[Array]:
    """Yield the frames with their texture and at their depth."""
    (width, height), random = given.size, np.random.default_rng(1)
    shape = (height + 2 * _PAN, width + 2 * _PAN)
    octaves = (random.normal(size=(shape[0] // step, shape[1] // step)) * step**0.6 for step in (2, 4, 8, 16, 32))
    shading = 0.8 + sum(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC) for noise in octaves) / 50
    for frame, picture in enumerate(scene(given, count)):
        if given.textured:
            centre = (shape[1] / 2 + _PAN * np.sin(frame / 23), shape[0] / 2 + _PAN * np.sin(frame / 37))
            seen = cv2.getRectSubPix(shading.astype(np.float32), given.size, centre)
            picture = (picture.T * seen.T).T.clip(0, 255).astype(np.uint8, order="C")
        if given.look == "16-bit":
            picture = picture.astype(np.uint16) * 16 + random.integers(16, size=picture.shape, dtype=np.uint16)
        yield (picture > 127).astype(np.uint8) if given.look == "mask" else picture


def write_video(given: Input, count: int, path: Path) -> None:
    """Encode one reel as H.264, and repeat its packets."""
    reel = scene(given, min(count, _REEL)).write(path.with_suffix(".reel.mp4"), _ENCODING)
    with av.open(path, "w") as file:
        for turn in range(max(count // _REEL, 1)):
            with av.open(reel) as source:
                stream = file.streams.video[0] if turn else file.add_stream_from_template(source.streams.video[0])
                offset = turn * source.streams.video[0].duration
                for packet in filter(lambda packet: packet.size, source.demux()):
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                    file.mux(packet)
    reel.unlink()


def made(name: str, size: str, folder: Path) -> Path:
    """Return the path of an input, having written it unless it is there."""
    if (path := INPUTS[name].path(name, size, folder)).exists():
        return path
    given, draft = INPUTS[name], path.with_name(f"draft-{path.name}")
    count = {"small": given.few, "usual": given.count, "large": 10 * given.count}[size]
    given = given._replace(size=SMALL, objects=3, length=20) if size == "small" else given
    (draft if given.form[0] == "/" else draft.parent).mkdir(parents=True, exist_ok=True)
    if given.form == ".mp4":
        write_video(given, count, draft)
    elif given.form == ".tif":
        tifffile.imwrite(
            draft, np.array(list(pictures(given, count))), compression="zlib" if given.look == "mask" else None
        )
    else:
        plain = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if given.form == "/.tif" else []
        for frame, picture in enumerate(pictures(given, count)):
            cv2.imwrite(str(draft / f"{frame:05}{given.form[1:]}"), picture, plain)
    return draft.rename(path)


if __name__ == "__main__":
    made(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
