"""``eigenlens demo``."""

from pathlib import Path

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, tell


def demo(folder: Path, /, *, force: Force = False, as_json: AsJson = False) -> None:
    """See all three jobs work, on videos and pictures that are drawn for the purpose.

    Each command is printed as it runs, and a page links the results. Nothing is downloaded.

    Parameters
    ----------
    folder
        Where everything goes. Open index.html in it afterwards.
    """
    lines: list[str] = []
    index = eigenlens.demo(folder, force=force, echo=lines.append if as_json else _print, progress=_note)
    if as_json:
        print_json({"commands": [line[2:] for line in lines if line.startswith("$ ")], "written": [index]})
    else:
        print(f"\nopen      {index.absolute().as_uri()}")


def _print(line: str) -> None:
    print("\n" * line.startswith("$ ") + line, flush=True)


def _note(notice: str, *_: object) -> None:
    tell("note", notice)  # and no bar, which would wrap the commands so that they couldn't be copied
