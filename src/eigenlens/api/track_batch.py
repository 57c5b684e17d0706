"""Tracking several videos into one folder, so that a run can be stopped and taken up again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from eigenlens.api.track_job import SUFFIXES, Job
from eigenlens.api.track_records import Record, key_of, names_for, origin_of, records_in
from eigenlens.errors import EigenlensError, OptionError, OutputError, check_choice, flag
from eigenlens.media.output import check_output, make_folder
from eigenlens.media.tables import TABLE_SUFFIXES, is_parquet
from eigenlens.progress import Progress, notify, reported, silent
from eigenlens.tracking.exports import LAYOUTS
from eigenlens.tracking.formats import FORMAT_SUFFIXES, Format, film_of
from eigenlens.tracking.options import TrackOptions
from eigenlens.workers import Workers


@dataclass(frozen=True)
class Outcome:
    """What became of one of several videos.

    Attributes
    ----------
    video
        The input.
    status
        "tracked", "skipped" if an earlier run had finished it, or "failed".
    outputs
        Its files by their option, such as ``outputs["output"]`` for the table. They are all there unless it failed.
    tracks, frames
        How many were found and read, if it was tracked.
    error
        Why it failed.
    """

    video: Path
    status: Literal["tracked", "skipped", "failed"]
    outputs: dict[str, Path]
    tracks: int | None = None
    frames: int | None = None
    error: str | None = None


@dataclass(frozen=True)
class Batch:
    """What the videos of one run share. `outputs` has the folder as ``output``, and the endings of other files."""

    options: TrackOptions
    outputs: dict[str, Path]
    format: Format | None
    force: bool
    inputs: Sequence[Path]

    def run(self, videos: Sequence[Path], workers: Workers, progress: Progress) -> Iterator[Outcome]:
        """Yield each video's outcome as it comes. None of them stops the rest."""
        folder = self._prepare()
        records = records_in(folder)
        videos = _without_own_files(videos, folder, records, progress)
        names = names_for(videos, folder, records)
        jobs = list(map(self._job, videos, names))
        inputs = [workers.reachable(path) for path in (*videos, *self.inputs)]
        shared = workers.reachable(folder), self.force, inputs, silent if workers.remote else progress
        tasks = (
            _Task(workers.reachable(video), name, job.on(workers), *shared)
            for video, name, job in zip(videos, names, jobs, strict=True)
        )
        outcomes = reported(
            workers.map(_Task.attempt, tasks), progress if workers.remote else silent, "videos", len(jobs)
        )
        for video, job, outcome in zip(videos, jobs, outcomes, strict=True):
            yield replace(outcome, video=video, outputs=job.outputs)

    def _prepare(self) -> Path:
        """Refuse at once what would fail for every video, and make the folders."""
        check_choice("format", self.format, tuple(FORMAT_SUFFIXES))
        if (folder := self.outputs.get("output")) is None:
            raise OptionError("several videos need a folder for their tables; name one with --output")
        if folder.suffix.lower() in (*TABLE_SUFFIXES, ".txt") and not folder.is_dir():
            raise OutputError(f"{folder}: several videos need a folder for their tables, and --format picks the kind")
        paths = self._job(Path(), "VIDEO").outputs
        is_parquet(paths.pop("output"))
        for option, path in paths.items():
            make_folder(path.parent)
            check_output(path, SUFFIXES[option], force=True)
        return make_folder(folder)

    def _job(self, video: Path, name: str) -> Job:
        table = self.outputs["output"] / f"{name}{FORMAT_SUFFIXES[self.format or 'csv'][0]}"
        others = {option: self._path(option, name) for option in SUFFIXES if option in self.outputs}
        return Job(
            video, self.options, {"output": table} | others, self.format, None if self.format in LAYOUTS else table
        )

    def _path(self, option: str, name: str) -> Path:
        given = self.outputs[option]
        if not given.suffix or given.is_dir():
            return given / f"{name}.{option.removeprefix('save_')}{SUFFIXES[option][0]}"
        return (self.outputs["output"] if given.parent == Path() else given.parent) / f"{name}.{given.name}"


def _without_own_files(
    videos: Sequence[Path], folder: Path, records: dict[str, Record], progress: Progress
) -> list[Path]:
    """Return each video once. A pattern such as *.mp4 may have caught an earlier run's outputs, which are left out."""
    made = {".", *(key for record in records.values() for key in record.outputs)}
    made |= {film_of(Path(key)).as_posix() for key in made if key.lower().endswith(".html")}
    keyed = {key_of(video, folder): video for video in videos}
    for key in made & keyed.keys():
        notify(progress, f"{keyed.pop(key)}: is an output, so it is not tracked")
    return list(keyed.values())


@dataclass(frozen=True)
class _Task:
    """One video's share of a batch. It asks the folder what is left to do, so it can be run again anywhere."""

    video: Path
    name: str
    job: Job
    folder: Path
    force: bool
    inputs: list[Path]
    progress: Progress

    def attempt(self) -> Outcome:
        try:
            return self._finish()
        except Exception as error:  # even a fault of ours on one video must not cost the night's other results
            cause = str(error) if isinstance(error, EigenlensError) else f"{type(error).__name__}: {error}"
            return Outcome(self.video, "failed", {}, error=f"{self.video}: {cause.removeprefix(f'{self.video}: ')}")

    def _finish(self) -> Outcome:
        record = Record.read(self.folder, self.name) or Record(key_of(self.video, self.folder))
        keys = {option: key_of(path, self.folder) for option, path in self.job.outputs.items()}
        origin = origin_of(self.video, self.job.options)
        origins = dict.fromkeys(keys, origin) | {"output": origin | {"format": self.job.format or "csv"}}
        due = {
            option: path
            for option, path in self.job.outputs.items()
            if self.force or not _finished(path, record.outputs.get(keys[option]), origins[option])
        }
        if not due:
            return Outcome(self.video, "skipped", {})

        def note(option: str) -> None:
            record.outputs[keys[option]] = origins[option]
            record.write(self.folder, self.name)

        job = replace(self.job, outputs=due)
        job.check(force=self.force, inputs=self.inputs)
        for option in due:  # whichever file is there if this run is stopped, the record must not vouch for it
            record.outputs.pop(keys[option], None)
        record.write(self.folder, self.name)
        tracks = job.run(self._report, note)
        return Outcome(self.video, "tracked", {}, tracks["id"].nunique() if "id" in tracks else None, tracks.frames)

    def _report(self, stage: str, done: int, total: int | None) -> None:
        self.progress(stage if total == 0 else f"{self.name}: {stage}", done, total)


def _finished(path: Path, made_from: dict[str, Any] | None, wanted: dict[str, Any]) -> bool:
    """Return whether a file is there and was made as it would be now. One that was made otherwise is an error."""
    if made_from is None or not path.exists():
        return False
    if changed := [name for name in made_from | wanted if made_from.get(name) != wanted.get(name)]:
        how = "before its input changed" if "input" in changed else f"with another {' and '.join(map(flag, changed))}"
        raise OutputError(f"{path} was made {how}; choose another folder, or replace it with --force")
    return True
