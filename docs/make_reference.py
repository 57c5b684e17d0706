"""Write docs/reference.md from the commands' help and the public names' docstrings."""

import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from cyclopts import Argument

import eigenlens
from eigenlens.cli.main import JOBS, app

PAGE = Path(__file__).with_name("reference.md")
_SHARED_BY = 5  # an option that this many commands describe alike is listed once

_OPENING = """# Reference

`python docs/make_reference.py` writes this page from the code. `eigenlens COMMAND --help` prints the same, and
[Files](files.md) has the rules for inputs, outputs and exit statuses that all commands share.
"""
_PYTHON = """## Python

These names of the package `eigenlens` are public, and `help()` says more about each. Everything else may change.

A command's function takes its options as keywords, with `_` for `-` and `output=` for `-o`. It prints nothing: it
returns a result, raises a subclass of `EigenlensError`, and warns with `EigenlensWarning`. Those that can take long
accept `progress`, which is called with a stage's name, the steps done, and the steps in all if known.

| Name | What it is |
|---|---|"""


def reference() -> str:
    """Return the page."""
    names = [command.__name__ for commands in JOBS.values() for command in commands]
    rows = {name: list(_rows(name)) for name in names}
    uses = Counter(row for found in rows.values() for row in found)
    shared = [row for row, count in uses.items() if count >= _SHARED_BY]
    parts = [_OPENING, "## Shared options\n", _table(shared)]
    for job, commands in JOBS.items():
        parts.append(f"## {job}\n")
        for command in commands:
            parts += _section(command.__name__, _summary(command), rows[command.__name__], shared)
    parts += [_PYTHON, *(f"| `{name}` | {_summary(getattr(eigenlens, name))} |" for name in eigenlens.__all__)]
    return "\n".join(parts) + "\n"


def _section(name: str, summary: str, rows: list[tuple[str, str]], shared: list[tuple[str, str]]) -> list[str]:
    also = ", ".join(f"`{row[0]}`" for row in rows if row in shared)
    table = _table([row for row in rows if row not in shared])
    return [f"### `eigenlens {name}`\n", f"{summary}\n", table, *[f"Also {also}.\n"] * bool(also)]


def _rows(command: str) -> Iterator[tuple[str, str]]:
    for argument in app[command].assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    ):
        if argument.show:
            yield ", ".join(argument.names), _meaning(argument)


def _meaning(argument: Argument) -> str:
    sentences, default = [" ".join((argument.parameter.help or "").split())], argument.field_info.default
    if choices := _choices(argument.hint):
        sentences.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
    if argument.required:
        sentences.append("Required.")
    elif default not in (None, argument.field_info.empty, ()) and default is not False:
        sentences.append(f"Default: `{default}`.")
    return " ".join(sentences)


def _choices(hint: object) -> list[object]:
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _table(rows: list[tuple[str, str]]) -> str:
    return "| Argument | Meaning |\n|---|---|\n" + "".join(f"| `{names}` | {meaning} |\n" for names, meaning in rows)


def _summary(thing: object) -> str:
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
