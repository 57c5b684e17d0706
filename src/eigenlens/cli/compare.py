"""``eigenlens compare``."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.dictionary.options import CompareOptions
from eigenlens.media.options import LayerOptions

if TYPE_CHECKING:
    from eigenlens.dictionary.comparison import Comparison, FileSizes


def compare(
    images: list[Path],
    /,
    *,
    output: Annotated[list[Path] | None, Parameter(alias="-o")] = None,
    test: Path | None = None,
    archive: Literal["fast", "best", "none"] = "fast",
    options: Annotated[CompareOptions | None, Parameter(name="*")] = None,
    layers: Annotated[LayerOptions | None, Parameter(name="*")] = None,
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
    archive
        The effort of the archive that is set beside JPEG, WebP and AVIF on a sample, or none to leave that out.
    """
    given, written = asdict(options or CompareOptions()) | asdict(layers or LayerOptions()), output or []
    with showing_progress() as progress:
        found = eigenlens.compare(
            images, output=written, test=test, archive=archive, force=force, progress=progress, **given
        )
    if as_json:
        sizes = found.file_sizes and {"sample": found.file_sizes.sample, "table": _records(found.file_sizes.table)}
        sets = {"training": found.training, "held_out": found.held_out}
        print_json(sets | {"peak": found.peak, "table": _records(found.table), "file_sizes": sizes, "written": written})
        return
    print(f"compared  {found}")
    _print_ranking(found)
    if found.file_sizes:
        _print_sizes(found.file_sizes)
    if written:
        print(f"wrote     {', '.join(map(str, written))}")


def _records(table: Any) -> object:
    return json.loads(table.to_json(orient="records"))  # which has null for an infinite PSNR


def _print_sizes(sizes: "FileSizes") -> None:
    from eigenlens.dictionary.comparison import kilobytes_text

    print(f"real kB for {sizes.sample}, as one archive or as a file each:")
    print(f"{'':8}" + "".join(f"{codec:>11}" for codec in sizes.at_psnr.columns))
    for level, row in sizes.at_psnr.iterrows():
        print(f"{level:>5} dB" + "".join(f"{kilobytes_text(size):>11}" for size in row))


def _print_ranking(found: "Comparison") -> None:
    from eigenlens.dictionary.comparison import psnr_text

    ranking = found.ranking
    print("held-out PSNR in dB, when the dictionary and all coefficients take at most this share of the raw numbers:")
    print(f"{'':8}" + "".join(f"{method:>9}" for method in ranking.columns) + "   best")
    for budget, row in ranking.iterrows():
        print(f"{budget:>8.0%}" + "".join(f"{psnr_text(value):>9}" for value in row) + f"   {row.idxmax()}")
