"""`measure`: a video in, its compressive measurements out."""

from typing import Any

from eigenlens.media.arrays import write_arrays
from eigenlens.media.output import check_output
from eigenlens.media.paths import AnyPath
from eigenlens.media.sources import Video, open_frames
from eigenlens.progress import Progress, reported, silent
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.measuring import measured_arrays
from eigenlens.sensing.options import MeasureOptions
from eigenlens.sensing.storage import load_measurements


def measure(
    video: Video,
    *,
    output: AnyPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Measurements:
    """Measure each block of each frame by random projection.

    Parameters
    ----------
    video
        A video file, a TIFF stack, a folder of frames, a picture, an array of the shape
        ``([frames, ]height, width[, channels])``, or any frames that can be iterated more than once.
    output
        A .npz file to write. The measurements then stream to it, and are not held in memory.
    force
        Replace the output if it exists.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `MeasureOptions`.

    Examples
    --------
    >>> import numpy as np
    >>> measurements = measure(np.zeros((10, 40, 64), np.uint8), rate=0.25)
    >>> measurements.key_frames, measurements[1].y.shape
    ([0, 8], (1, 12, 64))
    """
    given = MeasureOptions(**options)
    path = None if output is None else check_output(output, (".npz",), force=force, inputs=[video])
    source = open_frames(video, given)
    arrays = measured_arrays(reported(source, progress or silent, "measuring", source.count), source.rate, given)
    if path is None:
        return Measurements(dict(arrays))
    write_arrays(path, arrays, compress=given.bits is not None)
    return load_measurements(path)
