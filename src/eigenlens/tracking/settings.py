"""`TrackOptions` in a TOML file."""

import json
import os
import shlex
import tomllib
from dataclasses import fields
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from eigenlens.errors import InputError, OptionError, flag
from eigenlens.media.spreadsheet import text_file
from eigenlens.tracking.options import SEGMENTERS, TrackOptions

VERSION = 1

_NAMES = [field.name for field in fields(TrackOptions)]
_WORDS = (*SEGMENTERS, "shared")  # which keep their meaning even where a file is named so
_BACKSLASHES = "write a path with / or in single quotes, since \\ starts an escape in double quotes"
_HEADER = """\
# Settings for `eigenlens track --settings`. Whatever is deleted here is estimated from each video.
# Paths start from this file's folder.
"""


def chosen(options: TrackOptions) -> dict[str, Any]:
    """Return the options that are set."""
    values = {name: getattr(options, name) for name in _NAMES}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def as_typed(options: TrackOptions) -> str:
    """Return the options that are set as they would be typed, less the arrays and functions that can't be."""
    words = []
    for name, value in chosen(options).items():
        for item in value if isinstance(value, list) else [value]:
            if item is True:
                words.append(flag(name))
            elif isinstance(item, str | Path | Real):
                words += [f"{flag(name)}={item}"] if str(item).startswith("-") else [flag(name), str(item)]
    return command_line(words)


def command_line(words: list[str]) -> str:
    """Join words so that this system's shell takes each as it is."""
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)


def options_of(given: dict[str, Any], path: Path | None = None) -> TrackOptions:
    """Return the options in a settings file, if there is one, with those that are `given` in their place."""
    if path is None:
        return TrackOptions.of(given)
    stored = {name: _located(name, value, path) for name, value in _read(path).items() if name not in given}
    try:
        return TrackOptions.of(stored | given)
    except OptionError as error:
        raise OptionError(f"{path}{', with the options beside it' * bool(given)}: {error}") from error


def settings_text(options: TrackOptions, path: Path) -> str:
    """Return the content of a settings file at `path`. Fails for an array or a function, which it can't hold."""
    files = set(map(str, options.inputs))

    def spelled(name: str, value: object) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(spelled(name, item) for item in value)}]"
        if isinstance(value, str | Path) and str(value) in files and value not in _WORDS and _takes_files(name):
            value = _seen_from(path.parent, Path(value))
        elif isinstance(value, Real) and not isinstance(value, bool):
            value = int(value) if isinstance(value, Integral) else float(value)
        elif not isinstance(value, str | bool):
            raise OptionError(f"{path}: can't hold the {type(value).__name__} given as {name}; give a file instead")
        return json.dumps(value, ensure_ascii=False)  # JSON's plain values are TOML's too

    values = {"version": VERSION} | chosen(options)
    return _HEADER + "".join(f"{name} = {spelled(name, value)}\n" for name, value in values.items())


def write_settings(path: Path, options: TrackOptions) -> None:
    """Write the options that are set."""
    with text_file(path) as file:
        file.write(settings_text(options, path))


def _read(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        stored = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it with the encoding UTF-8") from error
    except (ValueError, RecursionError) as error:
        advice = _BACKSLASHES if "\\" in text else 'write lines such as count = 2, scale = 0.1 or polarity = "dark"'
        raise InputError(f"{path}: is not TOML: {error}; {advice}") from error

    if not text.strip():
        raise InputError(f"{path}: is empty; write it with --save-settings")
    values = {key.lower().lstrip("-").replace("-", "_"): value for key, value in stored.items()}
    if len(values) < len(stored):
        raise InputError(f"{path}: gives one setting twice, in two spellings; delete one")
    if str(version := values.pop("version", VERSION)) != str(VERSION):
        raise InputError(f"{path}: has version {version!r}, and this eigenlens reads version {VERSION}")
    for name, value in values.items():
        if isinstance(value, dict):
            raise InputError(f"{path}: settings have no sections; delete the line [{name}]")
        if name not in _NAMES:
            raise InputError(f"{path}: {_unknown(name)}")
    return values


def _unknown(name: str) -> str:
    near = get_close_matches(name, _NAMES, 1)
    return f"there is no setting {name!r}; " + (f"did you mean {near[0]}?" if near else f"use {', '.join(_NAMES)}")


def _located(name: str, value: object, settings: Path) -> Any:
    """Return a value with the files that it names looked up beside the settings, whichever way its slashes lean."""
    if isinstance(value, list):
        return [_located(name, item, settings) for item in value]
    if not isinstance(value, str) or not value or value in _WORDS or not _takes_files(name):
        return value
    if min(value) < " ":
        raise InputError(f"{settings}: {name} reads as {value!r}; {_BACKSLASHES}")
    beside = settings.parent / value.replace("\\", "/")
    return beside if os.path.exists(beside) else value  # noqa: PTH110 (which would raise on a name that is too long)


def _takes_files(name: str) -> bool:
    trial: dict[str, Any] = {name: Path()}
    try:
        return bool(TrackOptions(**trial).inputs)
    except OptionError:
        return False


def _seen_from(folder: Path, file: Path) -> str:
    """Return a path from `folder`, so that the two can be moved together, unless they lie far apart."""
    folder, file = folder.resolve(), file.resolve()
    if folder.parts[:2] != file.parts[:2]:
        return file.as_posix()
    relative = Path(os.path.relpath(file, folder)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"
