"""`compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eigenlens.dictionary.comparison import Comparison, compare_methods
from eigenlens.dictionary.options import CompareOptions, parse_size
from eigenlens.media.imagesets import Images, open_images
from eigenlens.media.members import input_files
from eigenlens.media.output import AnyPath, check_outputs, write_page, written_whole
from eigenlens.progress import Progress, silent

_SUFFIXES = (".html", ".csv", ".png", ".svg")


def compare(
    images: Images,
    *,
    output: AnyPath | Sequence[AnyPath] = (),
    test: Images | None = None,
    force: bool = False,
    progress: Progress = silent,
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
    force
        Replace files that exist.
    **options
        `holdout`, `show`, `peak` and `resize`, as for the command.
    """
    chosen = CompareOptions(**options)
    inputs = input_files(images) + input_files(test)
    paths = check_outputs(output, _SUFFIXES, force=force, inputs=inputs)
    size = parse_size(chosen.resize)
    found = open_images(images, size, progress=progress)
    unseen = None if test is None else open_images(test, size, colour=found.stack.shape[3:] == (3,), progress=progress)
    comparison = compare_methods(found, unseen, chosen, progress)
    for path in paths:
        _write(comparison, path)
    return comparison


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
