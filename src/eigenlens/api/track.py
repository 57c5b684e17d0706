"""`track`: a video in, a table of positions and headings out."""

from typing import Any

from eigenlens.errors import warn
from eigenlens.frames import FrameSource
from eigenlens.jit import announcing_compilation
from eigenlens.media.encode import USUAL_RATE, VIDEO_SUFFIXES, write_video
from eigenlens.media.output import AnyPath, check_output
from eigenlens.media.sources import Video, open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.media.tables import TABLE_SUFFIXES, write_table
from eigenlens.progress import Progress, reported, silent
from eigenlens.report.overlay import overlaid
from eigenlens.tracking.calibration import calibrate
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.pipeline import track_scene
from eigenlens.tracking.table import Tracks


def track(
    video: Video,
    *,
    output: AnyPath | None = None,
    overlay: AnyPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Tracks:
    """Track where each object is and which way it faces.

    Parameters
    ----------
    video
        From a fixed camera: a video file, a TIFF stack, a folder of frames, an array of the shape
        ``(frames, height, width[, channels])``, or any frames that can be iterated more than once.
    output
        A .csv file to write the table to.
    overlay
        A video to write with the tracks drawn on it.
    force
        Replace outputs that exist.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `TrackOptions`. Whatever is not given is estimated from the video.

    Returns
    -------
    Tracks
        A DataFrame with a row for each object in each frame, and the settings used in its `settings`.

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
    given, progress = TrackOptions(**options), progress or silent
    stretch = Stretch(given.start, given.stop, given.fps)
    table_path = None if output is None else check_output(output, TABLE_SUFFIXES, force=force, inputs=[video])
    overlay_path = None if overlay is None else check_output(overlay, VIDEO_SUFFIXES, force=force, inputs=[video])
    source = open_frames(video, stretch)
    with announcing_compilation(progress):
        scene = calibrate(source, given, progress)
        tracks = track_scene(source, scene, progress)
    _warn_of_shortfalls(source, tracks)
    if table_path:
        write_table(table_path, tracks)
    if overlay_path:
        frames, rate = reported(source, progress, "drawing", tracks.frames), source.rate or USUAL_RATE
        write_video(overlay_path, overlaid(frames, tracks, scene.levels, rate), rate)
    return tracks


def _warn_of_shortfalls(source: FrameSource, tracks: Tracks) -> None:
    settings, found = tracks.settings, tracks["id"].nunique()
    if not found:
        warn(
            f"{source.name}: no objects were found; "
            f"try a --threshold below {settings.threshold:g}, or a --min-area below {settings.min_area:g}"
        )
    elif found < (settings.count or 0):
        warn(f"{source.name}: only {found} of the {settings.count} objects were found; try a lower --threshold")
