"""`track`: a video in, a table of positions and headings out."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, overload

from eigenlens.api.track_batch import Batch, Outcome
from eigenlens.api.track_job import Job
from eigenlens.errors import OptionError, flag, warn
from eigenlens.media.paths import AnyPath
from eigenlens.media.sources import Video
from eigenlens.progress import Progress, silent
from eigenlens.tracking.exports import LAYOUTS
from eigenlens.tracking.formats import Format
from eigenlens.tracking.settings import options_of
from eigenlens.tracking.table import Tracks
from eigenlens.workers import Cluster, open_workers


def _warn_of_failure(outcome: Outcome) -> None:
    if outcome.error:
        warn(outcome.error)


@overload
def track(video: list[str] | list[Path], **options: Any) -> list[Outcome]: ...
@overload
def track(video: Video, **options: Any) -> Tracks: ...
def track(
    video: Video | Sequence[AnyPath],
    *,
    output: AnyPath | None = None,
    format: Format | None = None,
    overlay: AnyPath | None = None,
    report: AnyPath | None = None,
    preview: AnyPath | None = None,
    settings: AnyPath | None = None,
    save_settings: AnyPath | None = None,
    cluster: Cluster = None,
    force: bool = False,
    progress: Progress | None = None,
    on_outcome: Callable[[Outcome], None] = _warn_of_failure,
    **options: Any,
) -> Tracks | list[Outcome]:
    """Track where each object is and which way it faces.

    Parameters
    ----------
    video
        A video file, a TIFF stack, a folder of frames, an array of the shape ``(frames, height, width[, channels])``,
        or any frames that can be iterated more than once. A list of paths is several videos.
    output
        A .csv or .parquet file to write the table to; for several videos, a folder.
    format
        The table's format, if not the one that its name asks for: "mot" is MOTChallenge, and "dlc" is DeepLabCut.
    overlay
        A video to write with the tracks drawn on it.
    report
        A page to write with that video, plots, a summary and the doubtful moments.
    preview
        A page to write with the background and a few segmented frames. Without an `output`, `overlay` or `report`,
        nothing is tracked, and the result is empty but for its `settings`.
    settings
        A TOML file of options. Those given here win.
    save_settings
        A TOML file to write the options to, with every estimate filled in.
    cluster
        A Dask scheduler's address, a Dask client or an executor, to track each video on one of its workers.
    force
        Replace outputs that exist.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    on_outcome
        Called as each of several videos is dealt with. By default, it warns of those that fail.
    **options
        The fields of `TrackOptions`. Whatever is not given is estimated from the video.

    Returns
    -------
    Tracks or list of Outcome
        A DataFrame with a row for each object in each frame, and the settings used in its `settings`.
        For several videos, what became of each.

    Examples
    --------
    >>> import numpy as np
    >>> video = np.full((20, 60, 120), 200, np.uint8)
    >>> for number, frame in enumerate(video):
    ...     frame[25:34, 10 + 4 * number : 31 + 4 * number] = 40
    >>> tracks = track(video, fps=10)
    >>> tracks.loc[0, ["x", "y", "heading_deg", "speed"]].tolist()
    [20.0, 29.0, 0.0, 40.0]
    """
    inputs = _paths(settings=settings)
    outputs = _paths(output=output, overlay=overlay, report=report, preview=preview, save_settings=save_settings)
    given, progress = options_of(options, inputs.get("settings")), progress or silent
    if format and not output:
        raise OptionError("--format is that of the table; name a file for it with --output")
    with open_workers(cluster, one_at_a_time=True) as workers:
        if videos := _several(video):
            outcomes = []
            for outcome in Batch(given, outputs, format, force, list(inputs.values())).run(videos, workers, progress):
                on_outcome(outcome)
                outcomes.append(outcome)
            return outcomes
        job = Job(video, given, outputs, format, None if format in LAYOUTS else outputs.get("output"))
        job.check(force=force, inputs=inputs.values())
        (tracks,) = workers.map(partial(Job.run, progress=silent if workers.remote else progress), [job.on(workers)])
        return tracks


def _paths(**named: object) -> dict[str, Path]:
    for option, path in named.items():
        if not isinstance(path, str | PathLike | None) or path == "":
            raise OptionError(f"{flag(option)} must be a file's name, not {path!r}")
    return {option: Path(path) for option, path in named.items() if isinstance(path, str | PathLike)}


def _several(video: object) -> list[Path]:
    """Return the paths in a list of them, and none for anything else."""
    if isinstance(video, list | tuple) and all(isinstance(item, str | PathLike) for item in video):
        return list(map(Path, video))
    return []
