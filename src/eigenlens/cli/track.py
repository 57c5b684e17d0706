"""``eigenlens track``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.errors import flag
from eigenlens.tracking.options import TrackOptions

if TYPE_CHECKING:
    from eigenlens.tracking.table import Tracks


def track(
    video: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    overlay: Path | None = None,
    options: Annotated[TrackOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Track where each object is and which way it faces.

    Every setting that is not given is estimated from the video.

    Parameters
    ----------
    video
        A video from a fixed camera, a TIFF stack, or a folder of frames.
    output
        The table to write (.csv).
    overlay
        A video to write with the tracks drawn on it (.mp4, .mov or .mkv).
    """
    given = asdict(options or TrackOptions())
    with showing_progress() as progress:
        tracks = eigenlens.track(video, output=output, overlay=overlay, force=force, progress=progress, **given)
    print_summary(tracks, [path for path in (output, overlay) if path], as_json)


def print_summary(tracks: "Tracks", written: list[Path], as_json: bool) -> None:
    """Say what was found, with which settings, and where it went."""
    objects, headed = tracks["id"].nunique(), int(tracks["heading_deg"].count())
    settings = asdict(tracks.settings)
    if as_json:
        found = {
            "frames": tracks.frames,
            "fps": tracks.fps,
            "tracks": objects,
            "rows": len(tracks),
            "rows_with_heading": headed,
        }
        print_json(found | {"settings": settings, "written": written})
        return
    flags = [
        flag(name) if value is True else f"{flag(name)} {value}" for name, value in settings.items() if _set(value)
    ]
    advice = "; --head narrow or wide may tell the others" if 2 * headed < len(tracks) and not settings["head"] else ""
    pace = f"at {tracks.fps:.5g} a second" if tracks.fps else "without times (give --fps for times and speeds)"
    print(f"found     {objects:,} track{'s' * (objects != 1)} in {tracks.frames:,} frames {pace}")
    print(f"rows      {len(tracks):,}, of which {headed:,} have a heading{advice}")
    print(f"settings  {' '.join(flags)}")
    print(f"wrote     {', '.join(map(str, written))}")


def _set(value: object) -> bool:
    return value is not None and value is not False
