"""`recover`: compressive measurements in, a video out."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.frames import Array
from eigenlens.jit import announcing_compilation
from eigenlens.media.movies import MOVIE_SUFFIXES, write_movie
from eigenlens.media.output import check_output, write_page
from eigenlens.media.paths import AnyPath
from eigenlens.media.sources import Video, open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.progress import Progress, notify, reported, silent
from eigenlens.report.recovery_page import example_count, recovery_page
from eigenlens.sensing.options import RecoverOptions
from eigenlens.sensing.recovery import recovered
from eigenlens.sensing.scene import survey
from eigenlens.sensing.scoring import Judge
from eigenlens.sensing.storage import AnyMeasurements, load_measurements
from eigenlens.workers import Cluster, open_workers


@dataclass(frozen=True)
class Recovery:
    """What `recover` made."""

    frames: Array | None
    """float32 ``(frames, height, width[, 3])`` on the source's scale; None if they streamed to an output."""
    table: pd.DataFrame
    """By frame: `frame`, `key` and `measurements`, and with a reference `psnr` and `ssim`."""
    peak: float | None
    """What PSNR and SSIM were measured against."""


def recover(
    measurements: AnyMeasurements,
    *,
    output: AnyPath | None = None,
    reference: Video | None = None,
    report: AnyPath | None = None,
    cluster: Cluster = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Recovery:
    """Recover a video from its compressive measurements.

    Parameters
    ----------
    measurements
        A .npz or .mat file, what `measure` returned, or a dictionary of the arrays that such a file holds.
    output
        A file to stream the frames to: .npy or .tif as float32, or .mkv, .mp4 or .y4m as 8 bits.
    reference
        The true video, to score each frame against.
    report
        An .html page to write, with the scores beside the pictures.
    cluster
        A Dask scheduler's address, a Dask client or an executor to run on, in place of this machine's threads.
    force
        Replace outputs that exist.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `RecoverOptions`.

    Examples
    --------
    >>> from eigenlens import measure
    >>> video = np.random.default_rng(0).integers(0, 256, (2, 20, 30), np.uint8)
    >>> np.array_equal(recover(measure(video, rate=1)).frames.round(), video)
    True
    """
    progress = progress or silent
    given, inputs = RecoverOptions(**options), [measurements, reference]
    path = None if output is None else check_output(output, MOVIE_SUFFIXES, force=force, inputs=inputs)
    page = None if report is None else check_output(report, (".html",), force=force, inputs=inputs)
    measured = load_measurements(measurements)
    stretch = Stretch(measured.start, measured.start + len(measured), layers=given, timed=False)
    truth = None if reference is None else open_frames(reference, stretch)
    judge = Judge(measured, truth, given.peak, example_count(measured.shape) if page else 0)
    scene = survey(measured, given.noise)
    if scene.noise and given.noise is None:
        notify(progress, f"{measured.name}: the noise seems to be {scene.noise:.3g}; if there is none, give --noise 0")
    with open_workers(cluster) as workers, announcing_compilation(progress):
        found = recovered(scene, given.method, workers)
        pictures = judge.watching(reported(found, progress, "recovering", len(measured)))
        if path is None:
            frames = np.fromiter(pictures, np.dtype((np.float32, measured.shape[1:])), len(measured))
        else:
            frames = None
            write_movie(path, pictures, measured.shape, scene.window, given.fps or measured.fps, progress)
        deque(pictures)  # lets the generators finish
    table = _table(judge)
    if page:
        write_page(page, recovery_page(scene, given.method, table, judge.examples))
    return Recovery(frames, table, judge.peak)


def _table(judge: Judge) -> pd.DataFrame:
    counts, start = judge.measurements.counts, judge.measurements.start
    table = pd.DataFrame(
        {"frame": start + np.arange(len(counts)), "key": counts == counts.max(), "measurements": counts}
    )
    if judge.scores:
        table[["psnr", "ssim"]] = judge.scores
    return table
