"""What an output folder remembers: which video each name belongs to, and what each file was made from."""

import hashlib
import json
import os
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from eigenlens.errors import InputError
from eigenlens.media.output import make_folder
from eigenlens.media.spreadsheet import text_file
from eigenlens.media.stills import list_images
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.settings import chosen

_FOLDER = ".eigenlens"
_VERSION = 1
_MOST_PARENTS = 3  # whose names go into that of a video's outputs


@dataclass
class Record:
    """One video's entry. Each has a file of its own, so that workers never write to the same one."""

    video: str
    """Its `key_of`."""
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For the `key_of` each finished file, its `origin_of`."""
    version: int = _VERSION

    @classmethod
    def read(cls, folder: Path, name: str) -> "Record | None":
        """Return the record of a name. One that can't be read vouches for nothing, so its files count as others'."""
        try:
            record = cls(**json.loads((folder / _FOLDER / f"{name}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return record if record.version == _VERSION else None

    def write(self, folder: Path, name: str) -> None:
        """Store the record."""
        with text_file(make_folder(folder / _FOLDER) / f"{name}.json") as file:
            json.dump(asdict(self), file, indent=2)


def records_in(folder: Path) -> dict[str, Record]:
    """Return a folder's records by name."""
    names = [path.stem for path in (folder / _FOLDER).glob("*.json")]
    return {name: record for name in names if (record := Record.read(folder, name))}


def key_of(path: Path, folder: Path) -> str:
    """Return a path as seen from the output folder: the same from any working folder, and if the two move together."""
    path, folder = _whole(path), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()


def _whole(path: Path) -> Path:
    """Return an absolute path. If it is a link, it keeps its own name."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def names_for(videos: Sequence[Path], folder: Path, records: dict[str, Record]) -> list[str]:
    """Return a name for each video's outputs: the one it has had, or else the shortest that no other could want."""
    earlier, taken = {record.video: name for name, record in records.items()}, {name.casefold() for name in records}
    choices = [_choices(_whole(video)) for video in videos]
    wanted = Counter(name for names in choices for name in {name.casefold() for name in names})

    def free(names: list[str]) -> str:
        return next(name for name in names if wanted[name.casefold()] == 1 and name.casefold() not in taken)

    return [earlier.get(key_of(video, folder)) or free(names) for video, names in zip(videos, choices, strict=True)]


def _choices(video: Path) -> list[str]:
    stem = video.name if os.path.isdir(video) else video.stem  # noqa: PTH112 (which never raises)
    parents = video.parts[1:-1]
    with_parents = ["-".join([*parents[-depth:], stem]) for depth in range(1, _MOST_PARENTS + 1)]
    with_suffix = video.name.replace(".", "-")
    return [stem, *with_parents, with_suffix, "-".join([*parents[-1:], with_suffix]), f"{stem}-{secrets.token_hex(4)}"]


def origin_of(video: Path, options: TrackOptions) -> dict[str, Any]:
    """Return all that a result depends on, in values that JSON keeps as they are."""
    try:
        frames = _stamp(list_images(video) if video.is_dir() else [video])
        return {"input": frames} | {name: _plain(value, options.inputs) for name, value in chosen(options).items()}
    except OSError as error:
        raise InputError(f"{error.filename}: can't be read: {error.strerror}") from error


def _plain(value: Any, files: list[Path]) -> object:
    if isinstance(value, list):
        return [_plain(item, files) for item in value]
    if isinstance(value, str | Path) and Path(value) in files:
        return _stamp(sorted(filter(Path.is_file, [Path(value), *Path(value).rglob("[!.]*")])))
    if isinstance(value, str | Real):
        return str(value).removesuffix(".0")
    if callable(value):
        return secrets.token_hex()  # nothing tells whether a function is the one of an earlier run
    return _digest(repr(value.shape).encode() + value.__array__().tobytes())


def _stamp(files: Iterable[Path]) -> str:
    """Stand for files' content by their names, sizes and times, which takes no reading."""
    return _digest(ascii([(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
