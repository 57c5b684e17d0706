"""`fix` and `read_tracks`: a table of tracks in, and the same with its mistakes corrected out."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlens.errors import InputError, OptionError, flag
from eigenlens.media.paths import AnyPath
from eigenlens.media.saved_tables import read_table, typed
from eigenlens.media.stretch import Stretch
from eigenlens.tracking.corrections import Action, Named, corrections_of
from eigenlens.tracking.editing import COLUMN_KINDS, NEEDED_COLUMNS, corrected, in_order
from eigenlens.tracking.exports import check_tracks, write_tracks
from eigenlens.tracking.formats import Format


def read_tracks(path: AnyPath) -> pd.DataFrame:
    """Read a table that `track` wrote as CSV or Parquet, even after a spreadsheet has saved it again.

    The rows are sorted by frame and id, and columns that were added are kept.
    """
    return in_order(read_table(Path(path), COLUMN_KINDS, NEEDED_COLUMNS), str(path))


def fix(
    tracks: AnyPath | pd.DataFrame,
    *,
    output: AnyPath | None = None,
    flip: Named = None,
    swap: Named = None,
    join: Named = None,
    drop: Named = None,
    start: int | str | None = None,
    stop: int | str | None = None,
    format: Format | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Flip, swap, join or drop tracks, in all frames or in some.

    A correction is an id, several ids, or text that also names the first and last frame: ``"1,2@100-250"``, or
    ``"1,2@100-"`` to the end. Each option takes a list of them too. All name the ids as they are in `tracks`.

    Parameters
    ----------
    tracks
        The result of `track`, or its .csv or .parquet file. It is not changed.
    output
        A file to write the corrected table to.
    flip
        Turn these tracks' headings round.
    swap
        Exchange two ids.
    join
        Give the other tracks the id of the first.
    drop
        Delete these tracks' rows.
    start, stop
        For corrections that name no frames: the first frame and the one to stop before, as numbers or times.
    format
        The format of `output`, as for `track`.
    force
        Replace an output that exists.

    Examples
    --------
    >>> tracks = pd.DataFrame({"frame": [0, 1, 2], "id": [0, 0, 4], "x": 5, "y": 5, "heading_deg": 10.0})
    >>> fix(tracks, join=(0, 4), flip="0@1-")[["id", "heading_deg"]].to_numpy().tolist()
    [[0.0, 10.0], [0.0, 190.0], [0.0, 10.0]]
    """
    stretch = Stretch(start, stop)
    path = None if output is None else check_tracks(output, format, force=force, inputs=[tracks])
    name, table = _opened(tracks)
    frames = _frames(stretch, table, name)
    named: dict[Action, Named] = {"flip": flip, "swap": swap, "join": join, "drop": drop}
    fixed = corrected(table, [one for action in named for one in corrections_of(action, named[action], frames)], name)
    if path:
        write_tracks(path, fixed, format, table["frame"].to_numpy().max(initial=0) + 1)
    return fixed


def _opened(tracks: AnyPath | pd.DataFrame) -> tuple[str, pd.DataFrame]:
    if isinstance(tracks, pd.DataFrame):
        return "the table", in_order(typed(tracks, "the table", COLUMN_KINDS, NEEDED_COLUMNS), "the table")
    if not isinstance(tracks, str | PathLike):
        raise InputError(f"tracks must be a DataFrame or a file's name, not {type(tracks).__name__}")
    return str(tracks), read_tracks(tracks)


def _frames(stretch: Stretch, table: pd.DataFrame, name: str) -> range:
    """Return the frames of a stretch. A time stands for the first frame from then on that has a row."""
    timed = table.reindex(columns=["frame", "time_s"]).dropna()
    numbers = np.r_[timed["frame"], timed["frame"].max() + 1]

    def frame_at(option: str, moment: int | str | None) -> int | str | None:
        if not str(moment).endswith("s"):
            return moment
        if timed.empty:
            raise OptionError(f"{name}: has no times to find {flag(option)} {moment} by; give a frame number")
        return int(numbers[Stretch(moment).select(name, None, timed["time_s"].to_numpy()).start])

    return Stretch(frame_at("start", stretch.start), frame_at("stop", stretch.stop)).select(name, None)
