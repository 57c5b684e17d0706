"""`match`: a video or its measurements in, motion vectors and predicted frames out."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.errors import OptionError, flag
from eigenlens.frames import Array, FrameSource
from eigenlens.jit import announcing_compilation
from eigenlens.media.movies import MOVIE_SUFFIXES, write_movie
from eigenlens.media.output import check_output, write_page
from eigenlens.media.paths import AnyPath
from eigenlens.media.sources import Video, open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.media.tables import TABLE_SUFFIXES, write_table
from eigenlens.pca.passes import serial_blas
from eigenlens.pca.quality import psnr
from eigenlens.progress import Progress, reported, silent
from eigenlens.sensing.match_keys import matches_in_measurements
from eigenlens.sensing.match_options import MatchOptions
from eigenlens.sensing.match_study import check_studied, study_matching
from eigenlens.sensing.match_table import Ledger, Matches
from eigenlens.sensing.matching import Matched, matches_in_video
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.scene import survey
from eigenlens.sensing.storage import MEASUREMENT_SUFFIXES, AnyMeasurements, load_measurements

_ONLY_FOR_VIDEO = ("rate", "block", "seed", "rows", "same_matrix", "peak", "channel", "plane", "series")
_ENDLESS = 10**9  # frames to allow for, where their number is unknown


def match(
    source: Video | AnyMeasurements,
    *,
    output: AnyPath | None = None,
    predicted: AnyPath | bool = False,
    report: AnyPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Matches:
    """Rank every block in a search window by its distance under random projection.

    Parameters
    ----------
    source
        A video file, a TIFF stack, a folder of frames or an array ``(frames, height, width[, channels])``, whose
        frames are each matched in the one before. Or measurements, which are matched in their recovered key frames.
    output
        A .csv or .parquet file to write the motion vectors to.
    predicted
        A video, TIFF stack or .npy file to write the predicted frames to, or True to keep them in the result.
    report
        A .html page to write. For a video it shows, as does the result's `study`, what projection loses.
    force
        Replace outputs that exist.
    **options
        The fields of `MatchOptions`.

    Examples
    --------
    >>> ground = np.random.default_rng(0).random((64, 70))
    >>> found = match([ground[:, :64], ground[:, 3:67]])
    >>> found.table.loc[0, ["frame", "x", "y", "dx", "dy"]].tolist()
    [1.0, 7.5, 7.5, 3.0, 0.0]
    """
    progress = progress or silent
    chosen, movie = MatchOptions(**options), None if isinstance(predicted, bool) else predicted
    table_path, frames_path, page_path = (
        None if path is None else check_output(path, suffixes, force=force, inputs=[source])
        for path, suffixes in ((output, TABLE_SUFFIXES), (movie, MOVIE_SUFFIXES), (report, (".html",)))
    )
    job = _job(source, chosen)
    if page_path and job.video:
        check_studied(chosen)
    ledger, kept, study = Ledger(job.name, job.block, job.length, job.levels), None, None
    with announcing_compilation(progress), serial_blas():
        pictures = ledger.pictures(reported(job.matched, progress, "matching", job.length))
        if frames_path:
            _write_frames(frames_path, pictures, job, ledger, progress)
        elif predicted:
            kept = np.array(list(pictures), np.float32)
        else:
            deque(pictures, maxlen=0)
        if page_path and job.video:
            study = study_matching(job.video, len(ledger.parts), chosen, progress)
    errors = pd.Series(ledger.errors, name="psnr").rename_axis("frame")
    quality = errors.transform(psnr, peak=chosen.peak or ledger.levels[1] or 1) if job.video else None
    found = Matches(ledger.table(), job.block, job.count, quality, study, kept)
    if table_path:
        write_table(table_path, found.table)
    if page_path:
        _write_page(page_path, found, ledger)
    return found


@dataclass(frozen=True)
class _Job:
    """The frames to come, and what is known of them beforehand. `video` is None if there are only measurements."""

    name: str
    matched: Iterator[Matched]
    length: int | None
    block: int
    count: int
    fps: float | None
    video: FrameSource | None
    levels: tuple[float, float] | None = None


def _job(source: Video | AnyMeasurements, options: MatchOptions) -> _Job:
    if isinstance(source, Measurements | Mapping) or (
        isinstance(source, str | PathLike) and Path(source).suffix.lower() in MEASUREMENT_SUFFIXES
    ):
        return _measured_job(load_measurements(source), options)
    video = open_frames(source, options)
    matched = matches_in_video(video, options)
    return _Job(video.name, matched, video.count, options.block, options.count, video.rate, video)


def _measured_job(measured: Measurements, options: MatchOptions) -> _Job:
    for name in _ONLY_FOR_VIDEO:
        if getattr(options, name) != getattr(MatchOptions, name):
            raise OptionError(f"{measured.name}: is measured already, so {flag(name)} doesn't apply; leave it out")
    fps, first = options.fps or measured.fps, measured.start
    start = first if options.start is None else options.start
    wanted = Stretch(start, options.stop, fps).select(measured.name, first + len(measured))
    frames = range(max(wanted.start - first, 0), wanted.stop - first)
    matched = matches_in_measurements(measured, frames, options)
    levels = survey(measured).window
    return _Job(measured.name, matched, len(frames), measured.block, int(measured.counts.min()), fps, None, levels)


def _write_frames(path: Path, pictures: Iterator[Array], job: _Job, ledger: Ledger, progress: Progress) -> None:
    first = next(pictures)  # which settles the ledger's levels
    shape = (job.length or _ENDLESS, *first.shape)
    write_movie(path, chain([first], pictures), shape, ledger.levels, job.fps, progress)


def _write_page(path: Path, found: Matches, ledger: Ledger) -> None:
    from eigenlens.report.match_page import match_page  # which loads plotly

    write_page(path, match_page(found, Path(ledger.name).name, ledger.examples, ledger.levels))
