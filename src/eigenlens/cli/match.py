"""``eigenlens match``."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.sensing.match_options import MatchOptions

if TYPE_CHECKING:
    from eigenlens.sensing.match_table import Matches


def match(
    source: Path,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    predicted: Path | None = None,
    report: Path | None = None,
    options: Annotated[MatchOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find each block's motion from a few random measurements of it.

    Parameters
    ----------
    source
        A video, whose frames are matched in the frame before; or measurements (.npz or .mat), which are matched
        in their recovered key frames.
    output
        The table of motion vectors to write (.csv).
    predicted
        The predicted frames to write (.mkv, .mp4, .y4m, .tif or .npy).
    report
        A page to write (.html). For a video, it shows what projection loses against matching in pixels.
    """
    given, written = asdict(options or MatchOptions()), [path for path in (output, predicted, report) if path]
    with showing_progress() as progress:
        found = eigenlens.match(
            source, output=output, predicted=predicted or False, report=report, force=force, progress=progress, **given
        )
    if as_json:
        print_json(_summary(found) | {"written": written})
        return
    print(f"matched   {found}")
    if found.psnr is not None:
        print("predicted " + (f"at {mean:.2f} dB" if math.isfinite(mean := found.mean_psnr) else "exactly"))
    if found.study:
        row = found.study.table.loc[found.count]
        print(f"as pixels {row['same_best']:.0%} of blocks find the same match, and {row['loss_db']:.2f} dB are lost")
    if written:
        print(f"wrote     {', '.join(map(str, written))}")


def _summary(found: "Matches") -> dict[str, object]:
    return {
        "frames": found.table["frame"].nunique(),
        "rows": len(found.table),
        "block": found.block,
        "measurements": found.count,
        "psnr": found.mean_psnr if math.isfinite(found.mean_psnr) else None,
        "study": found.study and json.loads(found.study.table.reset_index().to_json(orient="records")),
    }
