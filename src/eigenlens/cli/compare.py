"""``eigenlens compare``."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.dictionary.options import CompareOptions

if TYPE_CHECKING:
    from eigenlens.dictionary.comparison import Comparison


def compare(
    images: list[Path],
    /,
    *,
    output: Annotated[list[Path] | None, Parameter(alias="-o")] = None,
    test: Path | None = None,
    options: Annotated[CompareOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find out which kind of dictionary suits a set of images.

    Every method is judged on images that it has not seen, with its dictionary counted.

    Parameters
    ----------
    images
        A folder, image files, a TIFF stack, a video, or a .npy array.
    output
        The page (.html), the table (.csv) or the figure (.png or .svg) to write. May be given more than once.
    test
        The images to judge on, in place of a part that is held out.
    """
    given, written = asdict(options or CompareOptions()), output or []
    with showing_progress() as progress:
        found = eigenlens.compare(images, output=written, test=test, force=force, progress=progress, **given)
    if as_json:
        table = json.loads(found.table.to_json(orient="records"))  # which has null for an infinite PSNR
        sets = {"training": found.training, "held_out": found.held_out}
        print_json(sets | {"peak": found.peak, "table": table, "written": written})
        return
    print(f"compared  {found}")
    _print_ranking(found)
    if written:
        print(f"wrote     {', '.join(map(str, written))}")


def _print_ranking(found: "Comparison") -> None:
    from eigenlens.dictionary.comparison import psnr_text

    ranking = found.ranking
    print("held-out PSNR in dB, when the dictionary and all coefficients take at most this share of the raw numbers:")
    print(f"{'':8}" + "".join(f"{method:>9}" for method in ranking.columns) + "   best")
    for budget, row in ranking.iterrows():
        print(f"{budget:>8.0%}" + "".join(f"{psnr_text(value):>9}" for value in row) + f"   {row.idxmax()}")
