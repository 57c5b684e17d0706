"""``eigenlens orient``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.tracking.options import OrientOptions, TrackOptions


def orient(
    images: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    overlay: Path | None = None,
    options: Annotated[OrientOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find the objects in pictures, and give each one's position and axis.

    Every setting that is not given is estimated from each picture.

    Parameters
    ----------
    images
        A picture, several, or a folder of them; or a stack or a video, whose frames are taken one by one.
    output
        The table to write (.csv or .parquet).
    overlay
        Where to write the pictures with their objects drawn on them: a folder or, for one picture, a .png or .jpg.
    """
    from eigenlens.tracking.settings import as_typed

    given = vars(options or OrientOptions())
    with showing_progress() as progress:
        objects = eigenlens.orient(images, output=output, overlay=overlay, force=force, progress=progress, **given)
    written, empty = [path for path in (output, overlay) if path], objects.images - objects["image"].nunique()
    if as_json:
        found = {"images": objects.images, "objects": len(objects), "images_without_objects": empty}
        print_json(found | {"settings": vars(objects.settings), "written": written})
        return
    pictures = f"{objects.images:,} picture{'s' * (objects.images != 1)}" + f", of which {empty:,} had none" * bool(
        empty
    )
    print(f"found     {len(objects):,} object{'s' * (len(objects) != 1)} in {pictures}")
    print(f"settings  {as_typed(TrackOptions(**vars(objects.settings))) or 'estimated for each picture'}")
    print(f"wrote     {', '.join(map(str, written))}")
