"""``eigenlens cloud``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.sensing.match_options import CloudOptions


def cloud(
    video: Path,
    /,
    *,
    output: Annotated[list[Path], Parameter(alias="-o")],
    at: str | None = None,
    options: Annotated[CloudOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Draw one block's candidates as a cloud, in pixels and under projection.

    Parameters
    ----------
    video
        A video, a TIFF stack, or a folder of frames.
    output
        The page (.html), the figure (.png or .svg) or the animation (.gif or .mp4). May be given more than once.
    at
        A pixel in the target block, as X,Y. By default a textured, moving block is picked.
    """
    given = asdict(options or CloudOptions())
    with showing_progress() as progress:
        found = eigenlens.cloud(video, at=at, output=output, force=force, progress=progress, **given)
    agreement = float(found.agreement[found.stage])
    if as_json:
        place = {"frame": found.scene.frame, "reference": found.scene.reference, "left": found.left, "top": found.top}
        figures = {"variance_share": found.variance_share, "measurements": found.count, "agreement": agreement}
        print_json(place | {"candidates": len(found.points)} | figures | {"written": output})
        return
    print(f"drew      {found}")
    print(f"variance  {found.variance_share:.0%} in three components")
    print(f"R²        {agreement:.2f} between the clouds, at {found.count} of {found.block**2} measurements")
    print(f"wrote     {', '.join(map(str, output))}")
