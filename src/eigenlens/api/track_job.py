"""Tracking one video into all the outputs that were asked for."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eigenlens.errors import OutputError, flag, warn
from eigenlens.frames import Array, FrameSource
from eigenlens.jit import announcing_compilation
from eigenlens.media.encode import USUAL_RATE, VIDEO_SUFFIXES, copy_video
from eigenlens.media.output import check_output, explained, write_page
from eigenlens.media.sources import Video, open_frames
from eigenlens.progress import Progress, reported, silent
from eigenlens.report.overlay_video import write_overlay
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.calibration import Scene, calibrate
from eigenlens.tracking.exports import LAYOUTS, check_tracks, write_tracks
from eigenlens.tracking.formats import Format, film_of
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.pipeline import track_scene
from eigenlens.tracking.preview import preview
from eigenlens.tracking.settings import chosen, settings_text, write_settings
from eigenlens.tracking.table import Tracks
from eigenlens.workers import Workers

SUFFIXES = {"overlay": VIDEO_SUFFIXES, "report": (".html",), "preview": (".html",), "save_settings": (".toml",)}
"""The outputs beside the table, by their option."""

_PREVIEW_FRAMES = 5
_MOST_INSIDE = 40e6  # bytes of video in a report; browsers are slow to open a page with more


@dataclass(frozen=True)
class Job:
    """A video, and the files to make of it by their option: ``output``, and those of `SUFFIXES`."""

    video: Video
    options: TrackOptions
    outputs: dict[str, Path]
    format: Format | None = None
    table: Path | None = None
    """The table as the report's commands name it."""

    def check(self, *, force: bool, inputs: Collection[object]) -> None:
        """Find out, before the long work, whether all outputs may and can be written."""
        inputs, taken = [self.video, *self.options.inputs, *inputs], dict[Path, str]()
        for option, path in self._files():
            if option == "output":
                check_tracks(path, self.format, force=force, inputs=inputs)
            else:
                check_output(path, SUFFIXES.get(option, VIDEO_SUFFIXES), force=force, inputs=inputs)
            if (other := taken.setdefault(path.resolve(), option)) != option:
                raise OutputError(f"{path}: is wanted for both {flag(other)} and {flag(option)}; choose two names")
        if "save_settings" in self.outputs:
            settings_text(self.options, self.outputs["save_settings"])

    def _files(self) -> Iterator[tuple[str, Path]]:
        yield from self.outputs.items()
        if "report" in self.outputs and self.film != self.outputs.get("overlay"):
            yield "report's video", self.film

    @property
    def film(self) -> Path:
        """The `film_of` the report."""
        return film_of(self.outputs["report"], self.outputs.get("overlay"))

    def on(self, workers: Workers) -> "Job":
        """Return the job with its paths as these workers need them."""

        def reachable(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(reachable, value))
            return workers.reachable(value) if isinstance(value, str | Path) and str(value) in files else value

        files = set(map(str, self.options.inputs))
        options = replace(self.options, **{name: reachable(value) for name, value in chosen(self.options).items()})
        outputs = {option: workers.reachable(path) for option, path in self.outputs.items()}
        return replace(self, video=workers.reachable(self.video), options=options, outputs=outputs)

    def run(self, progress: Progress = silent, written: Callable[[str], None] = lambda option: None) -> Tracks:
        """Track, and tell `written` of each output once it is whole. A preview by itself needs no tracking."""
        source = open_frames(self.video, self.options)
        with announcing_compilation(progress):
            scene = calibrate(source, self.options, progress)
            if "preview" in self.outputs:
                self._write_preview(source, scene)
                written("preview")
            if "preview" in self.outputs and not self.outputs.keys() & {"output", "overlay", "report"}:
                tracks = _untracked(source, scene)
            else:
                tracks = track_scene(source, scene, progress)
                _warn_of_shortfalls(source, tracks, scene.segmenter.arenas)
            for option in self._write(source, scene, tracks, progress):
                written(option)
        return tracks

    def _write(self, source: FrameSource, scene: Scene, tracks: Tracks, progress: Progress) -> Iterator[str]:
        if path := self.outputs.get("output"):
            frames = next(iter(source)).index + (source.count or tracks.frames) if self.format == "dlc" else 0
            write_tracks(path, tracks.in_pixels() if self.format in LAYOUTS else tracks, self.format, frames)
            yield "output"
        if path := self.outputs.get("save_settings"):
            # That one video's camera stood still must not stop the next one's from being looked at.
            write_settings(path, replace(tracks.settings, camera=self.options.camera))
            yield "save_settings"

        def draw(path: Path) -> Array:
            frames = reported(source, progress, "drawing", tracks.frames)
            return write_overlay(path, frames, tracks.in_pixels(), scene.levels, source.rate or USUAL_RATE)

        if "report" in self.outputs:
            ground, (shot, *_) = preview(source, scene, 2)
            yield from self._write_report(draw, shot.picture if ground is None else ground, tracks, self._name(source))
        elif path := self.outputs.get("overlay"):
            draw(path)
            yield "overlay"

    def _write_report(self, draw: Callable[[Path], Array], still: Array, tracks: Tracks, name: str) -> Iterator[str]:
        """Write the report, and the overlay if it is wanted, from one pass over the video."""
        from eigenlens.report.track_page import Footage, link_to, track_page

        page, overlay = self.outputs["report"], self.outputs.get("overlay")
        with explained(page), TemporaryDirectory(prefix=".eigenlens-", dir=page.parent) as scratch:
            drawn = self.film if self.film == overlay else Path(scratch, "overlay.mp4")
            moments = draw(drawn)
            if overlay:
                if overlay != drawn:
                    copy_video(drawn, overlay)
                yield "overlay"
            inside = drawn.stat().st_size <= _MOST_INSIDE
            video = drawn.read_bytes() if inside else link_to(self.film, page)
            html = track_page(tracks, Footage(name, video, moments, still), self.table)
            if not inside:
                drawn.replace(self.film)
            elif self.film != overlay:
                self.film.unlink(missing_ok=True)  # it belongs to the report that is being replaced
        write_page(page, html)
        yield "report"

    def _write_preview(self, source: FrameSource, scene: Scene) -> None:
        from eigenlens.report.preview_page import preview_page

        shown = preview(source, scene, _PREVIEW_FRAMES)
        write_page(self.outputs["preview"], preview_page(self._name(source), shown, scene.settings))

    def _name(self, source: FrameSource) -> str:
        return Path(self.video).absolute().name if isinstance(self.video, str | PathLike) else source.name


def _untracked(source: FrameSource, scene: Scene) -> Tracks:
    tracks = Tracks()
    tracks.settings, tracks.frames, tracks.fps = scene.settings, 0, source.rate
    return tracks


def _warn_of_shortfalls(source: FrameSource, tracks: Tracks, arenas: Arenas | None) -> None:
    settings, found = tracks.settings, tracks["id"].nunique()
    easier = f"a --threshold below {settings.threshold:g}" if settings.threshold else "another --segment"
    if not found:
        warn(f"{source.name}: no objects were found; try {easier}, or a --min-area below {settings.min_area:g}")
    elif settings.count and arenas and "arena" in tracks and not settings.pick:
        held = tracks.groupby("arena")["id"].nunique()
        if short := [str(arena) for arena in range(arenas.count) if held.get(arena, 0) < settings.count]:
            listed = f"arena{'s' * (len(short) > 1)} {', '.join(short)}"
            warn(f"{source.name}: --count {settings.count} was not reached in {listed}; if more is there, try {easier}")
    elif found < (settings.count or 0) and not settings.pick:
        warn(f"{source.name}: only {found} of the {settings.count} objects were found; try {easier}")
