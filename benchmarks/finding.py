"""Time `orient` and `Tracker`, and score each labeller on real cars and pedestrians.

Run as ``python -m benchmarks.finding FOLDER [--data DATA] [--model NAME]``. Example crops are written into FOLDER.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from skimage.measure import regionprops_table

import eigenlens
from eigenlens.media.sources import open_frames
from eigenlens.tracking.calibration import calibrate
from eigenlens.tracking.detector import detect_in
from eigenlens.tracking.picking.cutouts import Cutout
from eigenlens.tracking.picking.examples import labeller_from
from eigenlens.tracking.picking.picker import Picker
from eigenlens.tracking.picking.pretrained import labeller_named
from tests.scenes import Scene, footage, wandering

SCENES = {"vehicle": "cars", "person": "pedestrians"}
CAR_COLOURS = ["white", "grey", "red", "white"]  # model-labelled; the second is silver
CAR_WORDS = ("car", "cab", "minivan", "van", "wagon", "convertible", "limousine", "jeep", "pickup", "racer", "minibus")
EXAMPLES, VOTERS = 3, 9


def milliseconds(work: Callable[[], object], times: int) -> np.ndarray:
    """Return how long each of several runs takes."""
    marks = [time.perf_counter()]
    for _ in range(times):
        work()
        marks.append(time.perf_counter())
    return 1000 * np.diff(marks)


def label_speed() -> None:
    """Compare with scikit-image on a label image with 1,000 objects."""
    labels, random = np.zeros((1000, 1280), np.int32), np.random.default_rng(0)
    for number in range(1000):
        centre = 16 + 32 * (number % 40), 20 + 40 * (number // 40)
        cv2.ellipse(labels, (centre, (28, 12), random.uniform(0, 180)), number + 1, cv2.FILLED)
    columns = ("label", "centroid", "orientation", "axis_major_length", "axis_minor_length", "area")
    ours = milliseconds(lambda: eigenlens.orient(labels), 20).min()
    theirs = milliseconds(lambda: regionprops_table(labels, properties=columns), 5).min()
    print(f"1,000 labels: `orient` {ours:.1f} ms, `regionprops_table` {theirs:.0f} ms, {theirs / ours:.0f}×\n")


def live_speed() -> None:
    """Time `Tracker.step` at 1080p with 20 objects."""
    size = (1920, 1080)
    grey = list(Scene(wandering(20, 24, size, length=60, pace=0.15), size))
    print("| Frames | Median | 99th percentile |\n|---|---|---|")
    rgb = [cv2.merge([frame, frame, frame // 8 * 7]) for frame in grey]
    for name, clip, options in (
        ("Grey", grey, {}),
        ("RGB", rgb, {}),
        ("BGR, as the view `frame[..., ::-1]`", [frame[..., ::-1] for frame in rgb], {}),
        ("RGB, where colour is needed to find objects", rgb, {"colour_threshold": 12}),
    ):
        tracker, frames = eigenlens.Tracker(clip, **options), iter((clip + clip[::-1]) * 10)
        times = milliseconds(lambda: tracker.step(next(frames)), 20 * len(clip))  # noqa: B023
        print(f"| {name} | {np.median(times):.2f} ms | {np.quantile(times, 0.99):.2f} ms |")


def cutouts_of(video: Path) -> list[list[Cutout]]:
    """Return some cutouts of each track, in order of appearance, from frames that show it whole and alone."""
    tracks, source = eigenlens.track(video), open_frames(video)
    clear = tracks[~tracks["merged"] & ~tracks["at_border"]]
    chosen = pd.concat(rows.iloc[:: len(rows) // VOTERS + 1] for _, rows in clear.groupby("id"))
    scene, cutouts = calibrate(source, tracks.settings), {number: [] for number in chosen["id"]}
    for frame in source:
        for row in chosen[chosen["frame"] == frame.index].itertuples():
            blobs, runs, *_ = detect_in(scene, frame).found
            nearest = np.hypot(blobs["x"] - row.x, blobs["y"] - row.y).argmin()
            cutouts[row.id].append(Cutout.of(scene.levels.shown(frame), blobs[nearest], runs))
    return list(cutouts.values())


def scored(tracks: list[list[Cutout]], vote: Callable, right: Callable[[int, int], bool]) -> str:
    """Return how many tracks, and how many single frames, get a class that is `right` for their track."""
    votes = list(map(vote, tracks))
    whole = sum(right(track, rows.sum(axis=0).argmax()) for track, rows in enumerate(votes))
    single = [right(track, winner) for track, rows in enumerate(votes) for winner in rows.argmax(axis=1)]
    return f"{whole} of {len(tracks)} tracks, {np.mean(single):.0%} of {len(single)} frames"


def labellers(data: Path, folder: Path, model: str | None) -> None:
    """Print each labeller's accuracy. The examples come from each scene's first track, which is then left out."""
    tracks = {name: cutouts_of(footage(data / "scenes" / scene)) for name, scene in SCENES.items()}
    for name, (first, *_) in tracks.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, cutout in enumerate(first[:: len(first) // EXAMPLES][:EXAMPLES]):
            Image.fromarray(cutout.pixels).save(folder / name / f"{number}.png")
    own = Picker(eigenlens.TrackOptions(pick="red vehicle")).labellers
    print("\n| Labeller | Cars | Pedestrians |\n|---|---|---|")
    for title, (names, vote), skip in (("Shape", own["shape"], 0), ("Examples", labeller_from(folder), 1)):
        cells = [scored(tracks[name][skip:], vote, lambda _, won: names[won] == name) for name in SCENES]  # noqa: B023
        print(f"| {title} | {' | '.join(cells)} |")
    names, vote = own["colour"]
    print(f"| Colour | {scored(tracks['vehicle'], vote, lambda track, won: names[won] == CAR_COLOURS[track])} | |")
    if model:
        names, vote = labeller_named(model)
        is_car = [any(kind.split()[-1] in CAR_WORDS for kind in name.split(",")) for name in names]
        cells = [scored(tracks[name], vote, lambda _, won: is_car[won] == (name == "vehicle")) for name in SCENES]  # noqa: B023
        print(f"| {model}, as a kind of car or not | {' | '.join(cells)} |")
        print(
            "\nIt calls the cars:",
            dict(Counter(names[vote(cutouts).sum(axis=0).argmax()] for cutouts in tracks["vehicle"])),
        )


def main() -> None:
    """Run the benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, help="the folder of real data")
    parser.add_argument("--model", help="an ImageNet classifier, such as microsoft/resnet-50")
    arguments = parser.parse_args()
    label_speed()
    live_speed()
    if arguments.data:
        labellers(arguments.data, arguments.folder / "examples", arguments.model)


if __name__ == "__main__":
    main()
