"""``eigenlens track``."""

from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.cluster import ClusterAddress
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress, tell
from eigenlens.errors import EigenlensError, OptionError
from eigenlens.tracking.formats import Format, film_of
from eigenlens.tracking.options import TrackOptions

if TYPE_CHECKING:
    from eigenlens.api.track_batch import Outcome
    from eigenlens.tracking.table import Tracks


class _Typed(TrackOptions):
    # Parsed like the options, but left as just those that were typed: only with --settings are they complete.
    def __new__(cls, **typed: Any) -> Any:
        return typed


def track(
    *videos: Annotated[Path, Parameter(required=True)],
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    format: Format | None = None,
    overlay: Path | None = None,
    report: Path | None = None,
    preview: Path | None = None,
    settings: Path | None = None,
    save_settings: Path | None = None,
    options: Annotated[_Typed | None, Parameter(name="*")] = None,
    cluster: ClusterAddress = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Track where each object is and which way it faces.

    Every setting that is not given is estimated from the video.
    Several videos go to one folder, and a rerun skips those that are finished.

    Parameters
    ----------
    videos
        Videos, TIFF stacks, or folders of frames.
    output
        The table to write (.csv or .parquet); for several videos, a folder.
    format
        The table's format, if not the one that its name asks for: mot is MOTChallenge, and dlc is DeepLabCut.
    overlay
        A video to write with the tracks drawn on it (.mp4, .mov or .mkv).
    report
        A page to write with that video, plots, a summary and the doubtful moments (.html).
    preview
        A page to write with the background and a few segmented frames (.html). By itself, it takes only seconds.
    settings
        A file of options to use (.toml). Those typed beside it win.
    save_settings
        A file to write the options to, with every estimate filled in (.toml).
    """
    outputs = {
        "output": output,
        "overlay": overlay,
        "report": report,
        "preview": preview,
        "save_settings": save_settings,
    }
    if not any(outputs.values()):
        raise OptionError("there is nothing to write; name a table with --output, or a page with --preview")
    given: dict[str, Any] = {"format": format, "settings": settings, "cluster": cluster, "force": force}
    given |= outputs | (options if isinstance(options, dict) else {})
    # A pattern such as *.mp4 may match just one video, which must then go to the same folder.
    if len(videos) > 1 or (output and (output.is_dir() or not output.suffix)):
        _track_several(list(videos), given, as_json)
        return
    with showing_progress() as progress:
        tracks = eigenlens.track(videos[0], progress=progress, **given)
    paths = dict.fromkeys([*outputs.values(), report and film_of(report, overlay)])
    print_summary(tracks, [path for path in paths if path and path.exists()], as_json)


def print_summary(tracks: "Tracks", written: list[Path], as_json: bool) -> None:
    """Say what was found, with which settings, and where it went. After a preview alone, nothing was looked for."""
    from eigenlens.tracking.settings import as_typed

    found = _found(tracks) if tracks.frames else {}
    if as_json:
        print_json(found | {"settings": asdict(tracks.settings), "written": written})
        return
    if found:
        objects, headed = found["tracks"], found["rows_with_heading"]
        unheaded = 2 * headed < len(tracks) and not tracks.settings.head
        advice = "; --head narrow or wide may tell the others" if unheaded else ""
        pace = f"at {tracks.fps:.5g} a second" if tracks.fps else "without times (give --fps for times and speeds)"
        print(f"found     {_tracks_in(objects, tracks.frames)} {pace}")
        print(f"rows      {len(tracks):,}, of which {headed:,} have a heading{advice}")
    print(f"settings  {as_typed(tracks.settings)}")
    print(f"wrote     {', '.join(map(str, written))}")


def _found(tracks: "Tracks") -> dict[str, Any]:
    return {
        "frames": tracks.frames,
        "fps": tracks.fps,
        "tracks": tracks["id"].nunique(),
        "rows": len(tracks),
        "rows_with_heading": int(tracks["heading_deg"].count()),
    }


def _tracks_in(objects: int, frames: int | None) -> str:
    return f"{objects:,} track{'s' * (objects != 1)} in {frames:,} frames"


def _track_several(videos: list[Path], given: dict[str, Any], as_json: bool) -> None:
    with showing_progress() as progress:
        outcomes = eigenlens.track(videos, progress=progress, on_outcome=partial(_print_outcome, as_json), **given)
    counts = Counter(outcome.status for outcome in outcomes)
    if as_json:
        print_json({"videos": list(map(asdict, outcomes))})
    else:
        print(f"in all    {counts['tracked']:,} tracked, {counts['skipped']:,} skipped, {counts['failed']:,} failed")
    if counts["failed"]:
        raise EigenlensError(f"{counts['failed']:,} of the {len(outcomes):,} videos failed; a rerun skips the others")


def _print_outcome(as_json: bool, outcome: "Outcome") -> None:
    if outcome.error:
        tell("error", outcome.error)
    elif not as_json:
        found = "finished earlier" if outcome.tracks is None else _tracks_in(outcome.tracks, outcome.frames)
        print(f"{outcome.status:<10}{outcome.video}: {found}, as {outcome.outputs['output']}", flush=True)
