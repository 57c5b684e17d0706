"""Measure archives beside JPEG, WebP, AVIF and JPEG XL, print the tables, and draw the rate-distortion curves.

    python -m benchmarks.archives DATA [speed] [large] [sizes] [lossless] [curves] [--sets NAME...] [--figure PATH]

DATA holds image-sets/ and scenes/pedestrians. Without a part's name, all parts run. `large` writes 4 GB of images.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import av
import imagecodecs
import numpy as np
import tifffile
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from PIL import Image

import eigenlens
from benchmarks.timing import header, in_process, row
from eigenlens.archive.rivals import RIVALS, Point, bytes_at, rival_point
from eigenlens.frames import Array
from eigenlens.threads import thread_map


class Case(NamedTuple):
    """A set's quality and peak, and the most kB that each effort may take there."""

    psnr: float = 35
    peak: float = 255
    fast: int | None = None
    best: int | None = None


CASES = {
    "london": Case(fast=137, best=76),
    "orl": Case(fast=464, best=260),
    "time-lapse": Case(fast=60, best=34),
    "kodak": Case(best=270),
    "jasper": Case(50, 5437, best=68),
    "utrecht": Case(),
}
EFFORTS = ("fast", "best")
STEPS = (-5, 0, 5)  # dB from a set's own quality
SETTINGS = {"JPEG": {}, "WebP": {"method": 6}, "AVIF": {"speed": 3}}


def cost_of(*arguments: object, one_core: bool = False) -> str:
    """Run a command, and return the cells for its time and its peak memory."""
    run = in_process("-m", "eigenlens", *arguments, one_core=one_core)
    return f"{run.seconds:.1f} s | {run.megabytes / 1e3:.2f} GB"


def loaded(folder: Path) -> Array:
    """Return a set's images."""
    return np.array([imagecodecs.imread(path) for path in sorted(folder.glob("*.png"))])


def archived(folder: Path, work: Path, effort: str, step: float = 0) -> Point:
    """Return a set's whole archive at its own quality, or `step` dB from it."""
    case = CASES[folder.name]
    done = eigenlens.compress(folder, work / "a.eig", psnr=case.psnr + step, peak=case.peak, effort=effort, force=True)
    return Point(effort, case.psnr + step, done.size, done.quality.psnr)


def sizes(folders: list[Path], work: Path) -> None:
    """Print each effort's size beside its target, having checked the archive against its originals."""
    header("Set", "Effort", "kB", "At most", "PSNR", "Not in groups", "Compress", "Verify")
    for folder in folders:
        for effort in EFFORTS:
            start, point, middle = perf_counter(), archived(folder, work, effort), perf_counter()
            quality = eigenlens.verify(work / "a.eig", folder).quality
            times = (f"{middle - start:.1f} s", f"{perf_counter() - middle:.1f} s")
            parts = eigenlens.info(work / "a.eig").parts
            around = parts["names and metadata"] + parts["index and checksums"]
            target = getattr(CASES[folder.name], effort) or ""
            row(folder.name, effort, f"{point.bytes / 1e3:.1f}", target, f"{quality.psnr:.2f}", f"{around} B", *times)


def lossless(folders: list[Path], work: Path) -> None:
    """Print lossless sizes beside JPEG XL's."""
    header("Set", "`--lossless`, kB", "JPEG XL at effort 7", "Ratio")
    for folder in folders:
        ours = eigenlens.compress(folder, work / "a.eig", lossless=True, force=True).size
        theirs = sum(len(imagecodecs.jpegxl_encode(image, lossless=True, effort=7)) for image in loaded(folder))
        row(folder.name, f"{ours / 1e3:.0f}", f"{theirs / 1e3:.0f}", f"{ours / theirs:.2f}")


def peer_curves(images: Array, peak: float) -> dict[str, list[Point]]:
    """Return the curves of the formats that hold such images: for 16 bits, JPEG 2000."""
    if images.dtype != np.uint8:
        return {"JPEG 2000": [jpeg2000_point(images, level, peak) for level in range(60, 85, 4)]}
    tasks = [(name, quality) for name, (_, qualities) in RIVALS.items() for quality in qualities]
    points = list(thread_map(lambda task: rival_point(images, *task, peak, **SETTINGS[task[0]]), tasks))
    return {name: [point for point in points if point.codec == name] for name in RIVALS}


def jpeg2000_point(images: Array, level: int, peak: float) -> Point:
    """Code each image alone, at `level` dB against the range of its type."""
    files = [imagecodecs.jpeg2k_encode(image, level, codecformat="j2k", reversible=False) for image in images]
    error = np.mean((np.array([imagecodecs.jpeg2k_decode(file) for file in files], float) - images) ** 2)
    return Point("JPEG 2000", level, sum(map(len, files)), 10 * np.log10(peak**2 / error))


def curves(folders: list[Path], work: Path, picture: Path) -> None:
    """Draw a plot for each set, and print where each curve crosses the set's quality."""
    columns = min(len(folders), 3)
    figure = Figure(figsize=(5 * columns, 4 * -(-len(folders) // columns)), layout="constrained")
    header("Set", "PSNR", "kB")
    for place, folder in enumerate(folders, 1):
        case, axes = CASES[folder.name], figure.add_subplot(-(-len(folders) // columns), columns, place)
        found = {f"eigenlens {effort}": [archived(folder, work, effort, step) for step in STEPS] for effort in EFFORTS}
        found |= peer_curves(loaded(folder), case.peak)
        for name, points in found.items():
            axes.semilogx([point.bytes / 1e3 for point in points], [point.psnr for point in points], ".-", label=name)
        axes.set(title=folder.name, xlabel="kB", ylabel="PSNR (dB)", ylim=(case.psnr - 7, case.psnr + 7))
        axes.xaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter()
        )
        axes.grid(which="both", color="0.92")
        axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3)
        row(
            folder.name,
            case.psnr,
            ", ".join(f"{name} {bytes_at(own, case.psnr) / 1e3:.0f}" for name, own in found.items()),
        )
    figure.savefig(picture)


def pedestrians(data: Path, count: int) -> Iterator[Array]:
    """Yield the first frames of the scene."""
    with av.open(str(next((data / "scenes/pedestrians").glob("*.avi")))) as video:
        yield from (frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), count))


def pillow_seconds(folder: Path, work: Path, kind: str, **settings: object) -> str:
    """Time reading a folder's images and saving each, on one thread."""
    start = perf_counter()
    for path in folder.iterdir():
        with Image.open(path) as image:
            image.save(work / "peer", kind, **settings)
    return f"{perf_counter() - start:.1f} s | "


def speed(data: Path, work: Path, count: int) -> None:
    """Time whole commands beside Pillow."""
    (frames := work / "frames").mkdir()
    for place, frame in enumerate(pedestrians(data, count)):
        tifffile.imwrite(frames / f"{place:04}.tif", frame)
    archive, london = work / "a.eig", data / "image-sets/london"
    header("Task", "Time", "Peak memory")
    row(f"{count} frames: Pillow's WebP at quality 85", pillow_seconds(frames, work, "WEBP", quality=85))
    for quality in (["--psnr", 35], ["--psnr", 40], ["--lossless"]):
        label = " ".join(map(str, quality))
        row(f"`compress {label}`", cost_of("compress", frames, "-o", archive, "--force", *quality))
        row("`extract`", cost_of("extract", archive, "-o", work / "out", "--force"))
    avif = {"quality": 60, "speed": 3, "subsampling": "4:4:4", "max_threads": 1}
    row("london: Pillow's AVIF at speed 3", pillow_seconds(london, work, "AVIF", **avif))
    row("`compress --effort best`", cost_of("compress", london, "-o", archive, "--force", "--psnr=35", "--effort=best"))
    row("`extract`", cost_of("extract", archive, "-o", work / "faces"))


def large(data: Path, work: Path, count: int) -> None:
    """Enlarge frames to 12 megapixels, with a sensor's noise, and measure memory, cores and single images."""
    (frames := work / "large").mkdir()
    rng, archive = np.random.default_rng(0), work / "large.eig"
    for place, frame in enumerate(pedestrians(data, count)):
        enlarged = np.asarray(Image.fromarray(frame).resize((4000, 3000)))
        tifffile.imwrite(frames / f"{place}.tif", enlarged.clip(0, 250) + rng.integers(0, 6, enlarged.shape, np.uint8))
    header(f"{count} images of 12 megapixels", "Time", "Peak memory")
    for label, words in {
        "`compress --psnr 40`": ("compress", frames, "-o", archive, "--force", "--psnr", 40),
        "`extract`": ("extract", archive, "-o", work / "all"),
    }.items():
        for one_core in (False, True):
            row(label + ", on one core" * one_core, cost_of(*words, one_core=one_core))
            shutil.rmtree(work / "all", ignore_errors=True)
    for place in sorted({0, count // 2, count - 1}):
        row(f"`extract` image {place}", cost_of("extract", archive, "-o", work / "one", f"{place}.tif"))
    row("`verify --against`", cost_of("verify", archive, "--against", frames))


def main() -> None:
    """Run the parts that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--sets", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--figure", type=Path, default=Path("archives.png"))
    parser.add_argument("--frames", type=int, help="how many to use for `speed` and `large`, in place of 200 and 56")
    given = parser.parse_args()
    folders = [given.data / "image-sets" / name for name in given.sets]
    parts = {  # commands first, since a child's peak memory starts from this process's
        "speed": lambda work: speed(given.data, work, given.frames or 200),
        "large": lambda work: large(given.data, work, given.frames or 56),
        "sizes": lambda work: sizes(folders, work),
        "lossless": lambda work: lossless(folders, work),
        "curves": lambda work: curves(folders, work, given.figure),
    }
    for name in given.parts or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](Path(work))


if __name__ == "__main__":
    main()
