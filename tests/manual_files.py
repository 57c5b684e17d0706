"""Small generated files under the names that the manual's examples use."""

import shutil

import cv2
import numpy as np
import pandas as pd
import tifffile
from PIL import Image

from eigenlens.media.encode import write_video
from eigenlens.media.folders import write_images
from eigenlens.report import island
from tests.scenes import Scene, driven, resting, wandering

_CARS = [driven(40 + 60j, 0, [4] * 40, colour=(200, 30, 30)), driven(280 + 170j, 180, [4] * 40, colour=(30, 60, 200))]


def write_files(folder):
    _write_videos(folder)
    _write_image_sets(folder)
    _write_microscopy(folder)
    _write_tracks(folder)


def python_names():
    """What the Python examples take the reader to have at hand."""
    frames = Scene(wandering(2, 30)).array()
    picture = 255 - frames[0]
    labels = cv2.connectedComponents((picture > 140).astype(np.uint8))[1]
    return {
        "__name__": "__main__",
        "video": frames[:9, :64, :64],
        "picture": picture,
        "labels": labels,
        "labels_uint16": labels.astype(np.uint16),
        "points": np.random.default_rng(0).normal(size=(50, 2)) * (3, 1),
        "masses": np.arange(50),
        "my_network": lambda frame: frame < 115,
        "camera": frames,
        "stimulate": lambda animal: None,
    }


def _write_videos(folder):
    flies = Scene(wandering(2, 60)).write(folder / "flies.mp4")
    (folder / "videos").mkdir()
    for name in ("a", "b", "day1", "short-clip", "videos/a", "videos/b"):
        shutil.copy(flies, folder / f"{name}.mp4")
    Scene(wandering(3, 60)).write(folder / "day2.mp4")
    Scene(_CARS, ground=(120, 140, 110)).write(folder / "drone.mp4")
    larvae = [driven(complex(100 + 200 * x, 130 + 200 * y), 0, [6] * 12) for x in range(6) for y in range(4)]
    Scene(larvae, size=(1280, 860)).write(folder / "plate.mp4")
    write_video(folder / "clip.mp4", list(island.flight())[:9], island.FLIGHT_RATE)


def _write_image_sets(folder):
    def write(name, stem, pictures):
        (folder / name).parent.mkdir(exist_ok=True)
        write_images(folder / name, [f"{stem}{n}" for n in range(len(pictures))], pictures, np.dtype(np.uint8))

    stills = [still[40:88, 60:108] for still in island.time_lapse()]
    write("faces", "face", stills[:30])
    write("new-faces", "face", stills[30:35])
    write("frames", "frame", stills[:24])
    write("frames/day2", "frame", stills[24:27])
    tifffile.imwrite(folder / "frames/stack.tif", np.array(stills[:9]), photometric="rgb")
    write("stills", "mouse", Scene(wandering(1, 200, shape="dart")).array()[::20])
    parts = Scene([resting(complex(60 + 100 * n, 120), 40 * n, 1) for n in range(3)])
    Image.fromarray(parts.array()[0]).save(folder / "parts.jpg")


def _write_microscopy(folder):
    cells = Scene(wandering(2, 20)).array()
    tifffile.imwrite(folder / "cells.tif", cells)
    write_images(folder / "masks", list(map(str, range(20))), 255 * (cells < 115), np.dtype(np.uint8))
    layers = np.broadcast_to(cells[:4, None, None, :32, :32], (4, 3, 2, 32, 32))
    tifffile.imwrite(folder / "cells.ome.tif", layers, photometric="minisblack", metadata={"axes": "TZCYX"})


def _write_tracks(folder):
    lives = {0: range(1600), 1: range(1600), 4: range(1610, 1700), 5: range(1610, 1700), 7: range(3)}
    rows = [(frame, frame / 30, name, frame, name, 0) for name, frames in lives.items() for frame in frames]
    pd.DataFrame(rows, columns=["frame", "time_s", "id", "x", "y", "heading_deg"]).to_csv(
        folder / "fish.csv", index=False
    )
