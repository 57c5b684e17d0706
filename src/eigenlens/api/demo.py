"""`demo`: the real commands at work, on material that it makes itself."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from eigenlens.errors import EigenlensError, warn
from eigenlens.frames import Array
from eigenlens.media.encode import write_video
from eigenlens.media.folders import check_folder, write_images
from eigenlens.media.output import check_output, make_folder, write_page
from eigenlens.media.paths import AnyPath
from eigenlens.media.sources import open_frames
from eigenlens.progress import Progress, notify, silent
from eigenlens.report import car_park, island
from eigenlens.report.demo_page import CHAPTERS, HERE, Step, Still, demo_page
from eigenlens.tracking.settings import command_line

Echo: TypeAlias = Callable[[str], object]

_INDEX = "index.html"
_TRACKING = CHAPTERS[0].commands
_OTHERS = tuple(command for chapter in CHAPTERS[1:] for command in chapter.commands)


def demo(
    folder: AnyPath,
    *,
    force: bool = False,
    echo: Echo = lambda line: None,
    progress: Progress | None = None,
) -> Path:
    """Draw videos and pictures in `folder`, run the commands of all three jobs on them, and return the index page.

    Parameters
    ----------
    folder
        Where everything goes. It is made if need be, and other files in it are left alone.
    force
        Replace the files of an earlier demo.
    echo
        Called with each command as it starts, after ``$ ``, and with each line that the command prints.
    """
    folder, progress = make_folder(folder), progress or silent
    _check_outputs(folder, force)
    notify(progress, "drawing a car park and an island")
    write_material(folder)
    run = partial(_run, folder=folder, force=force, echo=echo, progress=progress)
    with _compiling_the_tracker(folder):
        steps = {command: run(command) for command in _OTHERS}
    steps |= {command: run(command) for command in _TRACKING}
    stills = [chapter.still for chapter in CHAPTERS if chapter.still]
    write_page(folder / _INDEX, demo_page(steps, {still: _picture(folder, still) for still in stills}))
    return folder / _INDEX


def write_material(folder: Path) -> None:
    """Write the demo's inputs: car-park.mp4, the time-lapse island/, and flight.mp4."""
    write_video(folder / "car-park.mp4", car_park.render(), car_park.RATE)
    names = [f"{number:02}" for number in range(island.STILLS)]
    write_images(folder / "island", names, island.time_lapse(), np.dtype(np.uint8))
    write_video(folder / "flight.mp4", island.flight(), island.FLIGHT_RATE)


def _check_outputs(folder: Path, force: bool) -> None:
    """Refuse at once what any of the commands would refuse later."""
    named = [word for command in _TRACKING + _OTHERS for word in command.split() if word.startswith(HERE)]
    for name in map(Path, [_INDEX, *named]):
        if name.suffix:
            check_output(folder / name, [name.suffix], force=force)
        else:
            check_folder(folder / name, force=force, inputs=())


def _words(command: str, folder: Path, force: bool) -> list[str]:
    lead = os.curdir + os.sep if str(folder).startswith("-") else ""  # or else it would be taken for an option
    words = [lead + str(folder / word) if word.startswith(HERE) else word for word in command.split()]
    return words + ["--force"] * (force and "-o" in words)


@contextmanager
def _compiling_the_tracker(folder: Path) -> Iterator[None]:
    """Rehearse tracking on another core meanwhile. On a first run, its kernels take as long as all the rest."""
    with TemporaryDirectory() as scratch:
        video, report = (folder / "car-park.mp4").absolute(), Path(scratch, "report.html")
        with _started(["track", str(video), "--report", str(report)]) as lines:
            yield
            _relay(lines, lambda line: None, silent)


def _run(command: str, *, folder: Path, force: bool, echo: Echo, progress: Progress) -> Step:
    words = _words(command, folder, force)
    typed = command_line(["eigenlens", *words])
    echo(f"$ {typed}")
    with _started(words) as lines:
        return Step(typed, _relay(lines, echo, progress))


def _relay(lines: Iterator[str], echo: Echo, progress: Progress) -> str:
    """Pass on a command's lines as the library would, and return its results."""
    results = []
    for line in lines:
        kind, _, message = line.partition(": ")
        if kind == "note":
            notify(progress, message)
        elif kind == "warning":
            warn(message)
        elif kind == "error":
            raise EigenlensError(message)
        else:
            results.append(line)
            echo(line)
    return "\n".join(results)


@contextmanager
def _started(words: list[str]) -> Iterator[Iterator[str]]:
    """Start a command in a process of its own, as a shell would, and give its lines. It never outlives the block."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "eigenlens", *words],  # -P, so that no file in the working folder is imported
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        encoding="utf-8",
    ) as process:
        try:
            yield (line.rstrip("\n") for line in process.stdout or ())
            if process.wait():
                raise EigenlensError(f"eigenlens {words[0]} ended with the exit status {process.returncode}")
        finally:
            process.terminate()


def _picture(folder: Path, still: Still) -> Array:
    return next(islice(open_frames(folder / still.source), still.frame, None)).pixels()
