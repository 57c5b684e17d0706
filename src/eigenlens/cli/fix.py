"""``eigenlens fix``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json
from eigenlens.errors import OptionError
from eigenlens.tracking.formats import Format


def fix(
    tracks: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    flip: list[str] | None = None,
    swap: list[str] | None = None,
    join: list[str] | None = None,
    drop: list[str] | None = None,
    start: str | None = None,
    stop: str | None = None,
    format: Format | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Flip, swap, join or drop tracks, in all frames or in some.

    After the ids, @100-250 names the first and last frame, and @100- all from one on.
    Each option may be repeated, and all name the ids as they are in the input.

    Parameters
    ----------
    tracks
        A table that track wrote (.csv or .parquet), with any columns of your own.
    output
        The corrected table to write.
    flip
        Turn a track's headings round: 3, or 3@100-250.
    swap
        Exchange two ids: 1,2@100-.
    join
        Give the other tracks the id of the first: 1,5.
    drop
        Delete a track's rows: 7, or 7@100-250.
    start
        For corrections that name no frames, the first: a number, or a time such as 90s.
    stop
        The frame to stop before: a number, or a time.
    format
        The table's format, if not the one that its name asks for: mot is MOTChallenge, and dlc is DeepLabCut.
    """
    if not (flip or swap or join or drop or format) and tracks.suffix.lower() == output.suffix.lower():
        raise OptionError("there is nothing to do; give --flip, --swap, --join, --drop or --format")
    fixed = eigenlens.fix(
        tracks,
        output=output,
        flip=flip,
        swap=swap,
        join=join,
        drop=drop,
        start=start,
        stop=stop,
        format=format,
        force=force,
    )
    objects = fixed["id"].nunique()
    if as_json:
        print_json({"tracks": objects, "rows": len(fixed), "written": [output]})
    else:
        print(f"left      {objects:,} track{'s' * (objects != 1)} in {len(fixed):,} rows")
        print(f"wrote     {output}")
