"""Time `eigenlens track` beside plain decoding and its peers, and score it on real scenes.

Run as ``python -m benchmarks.tracking FOLDER [--data DATA]``. The test video is rendered into FOLDER once.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

FRAMES, PEER_FRAMES, ROUNDS = 9000, 900, 3


def timed(*arguments: object) -> tuple[float, float]:
    """Run Python in a process of its own, and return the wall time in seconds and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def render(path: str) -> None:
    """Write 1080p H.264 with 20 objects that wander, pause and cross."""
    from tests.scenes import Scene, wandering

    size = (1920, 1080)
    Scene(wandering(20, FRAMES, size, length=60), size).write(path, {"crf": "23", "preset": "veryfast"})


def speed(video: Path, table: Path) -> None:
    """Print each contender's best time over rounds in which they take turns. The slow peers get fewer frames."""
    peer, ours = ("-m", "benchmarks.tracking_peers"), ("-m", "eigenlens", "track", video, "-o", table, "--force")
    contenders = {
        "Decoding alone, PyAV on all cores": (FRAMES, (*peer, "decode", video, FRAMES)),
        "`eigenlens track`": (FRAMES, ours),
        "`eigenlens.track()`, no file written": (FRAMES, ("-c", f"import eigenlens; eigenlens.track({str(video)!r})")),
        "OpenCV, tuned by hand": (FRAMES, (*peer, "opencv", video, FRAMES)),
        "scikit-image with trackpy": (PEER_FRAMES, (*peer, "trackpy", video, PEER_FRAMES)),
        "OpenCV MOG2": (PEER_FRAMES, (*peer, "mog2", video, PEER_FRAMES)),
    }
    timed(*ours, "--stop", 50)  # compiles
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in contenders}
    for turn in range(ROUNDS):
        for name, (frames, command) in contenders.items():
            if frames == FRAMES or turn == 0:
                runs[name].append(timed(*command))
    limit = min(next(iter(runs.values())))[0] / FRAMES
    print("| | Frames | Time | A frame, against decoding | Peak memory |\n|---|---|---|---|---|")
    for name, (frames, _) in contenders.items():
        seconds, memory = min(runs[name])[0], max(run[1] for run in runs[name])
        print(f"| {name} | {frames:,} | {seconds:.1f} s | {seconds / frames / limit:.2f}× | {memory:.0f} MB |")
    print(f"\n`eigenlens --help`: {min(timed('-m', 'eigenlens', '--help')[0] for _ in range(5)):.2f} s\n")


def accuracy(data: Path) -> None:
    """Print the scores on the real scenes, with no options."""
    import pandas as pd

    import eigenlens
    from tests.scenes import REAL_SCENES, cars_on_course, footage, score

    print("| Scene | IDF1 | Identity switches | Flips | Median axis error |\n|---|---|---|---|---|")
    for name, gate in REAL_SCENES.items():
        folder = data / "scenes" / name
        result = score(eigenlens.track(footage(folder)), pd.read_csv(folder / "truth.csv"), gate)
        headings = " | " if pd.isna(result.axis) else f"{result.flips:.2%} | {result.axis:.1f}°"
        print(f"| {name} | {result.idf1:.3f} | {result.switches} | {headings} |")
    cars = eigenlens.track(footage(data / "scenes/cars"))
    print(f"\ncars: {cars['id'].nunique()} tracks, {cars_on_course(cars):.0%} of rows within 20° of their course")


def main() -> None:
    """Run both benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, help="the folder of real data")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    video = arguments.folder / "video.mp4"
    if not video.exists():  # in a child, since children inherit this process's peak memory
        timed("-c", f"from benchmarks.tracking import render; render({str(video)!r})")
    speed(video, arguments.folder / "tracks.csv")
    if arguments.data:
        accuracy(arguments.data)


if __name__ == "__main__":
    main()
