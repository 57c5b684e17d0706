"""`compare`."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from eigenlens.archive.options import Effort
from eigenlens.dictionary.comparison import Comparison, FileSizes, compare_methods
from eigenlens.dictionary.options import CompareOptions, parse_size
from eigenlens.errors import check_choice
from eigenlens.media.imagesets import Images, ImageSet, described, open_images
from eigenlens.media.members import input_files
from eigenlens.media.options import LayerOptions
from eigenlens.media.output import check_outputs, write_page, written_whole
from eigenlens.media.paths import AnyPath
from eigenlens.progress import Progress, silent

_SUFFIXES = (".html", ".csv", ".png", ".svg")
_LEVELS = (32, 35, 38, 41)  # dB, at which real bytes are listed


def compare(
    images: Images,
    *,
    output: AnyPath | Sequence[AnyPath] = (),
    test: Images | None = None,
    archive: Effort | Literal["none"] = "fast",
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Fit every kind of dictionary to a set of images, and judge each on images that it has not seen.

    Parameters
    ----------
    images
        A folder, a list of files, a TIFF stack, a video, a .npy file, or an array.
    output
        One or more files to write: the page (.html), the table (.csv) or the figure (.png or .svg).
    test
        The images to judge on. By default the last fifth of `images` is held out.
    archive
        The effort of the archive that is set beside JPEG, WebP and AVIF on a sample, or none to leave that out.
    force
        Replace files that exist.
    **options
        `holdout`, `show`, `peak`, `resize`, `channel`, `plane` and `series`, as for the command.
    """
    progress = progress or silent
    layers = LayerOptions(**{field.name: options.pop(field.name, None) for field in fields(LayerOptions)})
    chosen = CompareOptions(**options)
    check_choice("archive", archive or "", ("fast", "best", "none"))
    inputs = input_files(images) + input_files(test)
    paths = check_outputs(output, _SUFFIXES, force=force, inputs=inputs)
    size = parse_size(chosen.resize)
    found = open_images(images, size, options=layers, progress=progress)
    colour = found.stack.shape[3:] == (3,)
    unseen = None if test is None else open_images(test, size, colour=colour, options=layers, progress=progress)
    comparison = compare_methods(found, unseen, chosen, progress)
    if archive != "none":
        comparison = replace(comparison, file_sizes=_file_sizes(found, comparison.peak, archive, progress))
    for path in paths:
        _write(comparison, path)
    return comparison


def _file_sizes(images: ImageSet, peak: float, effort: Effort, progress: Progress) -> FileSizes | None:
    from eigenlens.archive.rivals import byte_curves, bytes_at, sample_of

    if (sample := sample_of(images.stack)) is None:
        return None
    curves, count = byte_curves(sample, peak, effort, progress), images.stack.shape[0]
    words = f"all {count:,} images" if len(sample) == count else f"{len(sample):,} of the {count:,} images"
    if sample.shape[1:] != images.stack.shape[1:]:
        words = f"the middles, {described(sample.shape[1:])}, of {words}"
    at_psnr = {codec: {level: bytes_at(points, level) for level in _LEVELS} for codec, points in curves.items()}
    table = pd.DataFrame([point for points in curves.values() for point in points])
    return FileSizes(words, table, pd.DataFrame(at_psnr).dropna(how="all"))


def _write(comparison: Comparison, path: Path) -> None:
    """Import only the writer that is needed, since matplotlib alone takes a third of a second."""
    if path.suffix.lower() == ".csv":
        with written_whole(path) as draft:
            comparison.table.to_csv(draft, index=False, float_format="%.6g")
    elif path.suffix.lower() == ".html":
        from eigenlens.report.comparison_page import comparison_page

        write_page(path, comparison_page(comparison))
    else:
        from eigenlens.report.comparison_figure import comparison_figure

        with written_whole(path) as draft:
            comparison_figure(comparison).savefig(draft)
