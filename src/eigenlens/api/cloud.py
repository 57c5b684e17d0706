"""`cloud`: a video in, one block's candidates out, as points and as a picture of them."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eigenlens.errors import OptionError
from eigenlens.media.encode import VIDEO_SUFFIXES
from eigenlens.media.output import check_outputs, write_page
from eigenlens.media.paths import AnyPath, readable
from eigenlens.media.sources import Video, open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.progress import Progress, silent
from eigenlens.sensing.cloud import Cloud, Scene, cloud_of
from eigenlens.sensing.cloud_target import block_at, lively_block
from eigenlens.sensing.match_options import CloudOptions, parse_point
from eigenlens.sensing.measuring import brightness

_FIGURES = (".png", ".svg")
_SUFFIXES = (".html", *_FIGURES, ".gif", *VIDEO_SUFFIXES)


def cloud(
    video: Video,
    *,
    at: str | Sequence[float] | None = None,
    output: AnyPath | Sequence[AnyPath] = (),
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Cloud:
    """Find one block's candidates in their first three principal components, in pixels and under projection.

    Parameters
    ----------
    video
        A video file, a TIFF stack, a folder of frames, or an array ``(frames, height, width[, channels])``.
    at
        The x and y of a pixel in the target block. By default a textured, moving block is picked.
    output
        One or more files to write: the page (.html), the figure (.png or .svg) or the animation (.gif or .mp4).
    force
        Replace files that exist.
    **options
        The fields of `CloudOptions`.

    Examples
    --------
    >>> import numpy as np
    >>> ground = np.random.default_rng(0).random((64, 70))
    >>> found = cloud([ground[:, :64], ground[:, 3:67]], at=(20, 20), window=4)
    >>> found.points.shape, found.offsets[found.best].tolist()
    ((81, 3), [3, 0])
    """
    progress = progress or silent
    chosen, point = CloudOptions(**options), None if at is None else parse_point(at)
    paths = check_outputs(output, _SUFFIXES, force=force, inputs=[video])
    scene = _scene(video, chosen)
    left, top = block_at(scene, point, chosen.block) if point else lively_block(scene, chosen.block, chosen.window)
    found = cloud_of(scene, left, top, chosen, progress)
    for path in paths:
        _write(path, found, progress)
    return found


def _scene(video: Video, options: CloudOptions) -> Scene:
    """Read the target's frame and the one before it. Frame 0 takes the next, and a lone picture itself."""
    wanted = options.frame
    first = max((wanted or 0) - 1, 0)
    stretch = Stretch(first, first + 2, layers=options, timed=False, asked_as=f"--frame {wanted or 1}")
    source = open_frames(video, stretch)
    pictures = {frame.index: brightness(frame.pixels()) for frame in source}
    frame = max(pictures, default=0) if wanted is None else wanted
    if frame not in pictures:
        raise OptionError(f"{source.name}: has no frame {frame} that can be read; choose a lower --frame")
    reference = min(pictures.keys() - {frame}, default=frame)
    return Scene(readable(Path(source.name).name), frame, pictures[frame], reference, pictures[reference])


def _write(path: Path, found: Cloud, progress: Progress) -> None:
    """Import only the writer that is needed."""
    if path.suffix.lower() == ".html":
        from eigenlens.report.cloud_page import cloud_page

        write_page(path, cloud_page(found))
        return
    from eigenlens.report.cloud_figure import write_animation, write_figure

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from the file's name, in the caption
        if path.suffix.lower() in _FIGURES:
            write_figure(path, found)
        else:
            write_animation(path, found, progress)
