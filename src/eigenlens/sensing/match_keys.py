"""Matching from measurements alone, in recovered key frames."""

from bisect import bisect
from collections.abc import Iterator
from functools import partial

import numpy as np

from eigenlens.frames import Array
from eigenlens.sensing.blocks import covered, to_blocks
from eigenlens.sensing.match_options import MatchOptions
from eigenlens.sensing.match_search import Overhang
from eigenlens.sensing.matching import Matched, Reference, match_frame
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.measuring import brightness
from eigenlens.sensing.recovery import recover_key
from eigenlens.sensing.system import orthonormalised
from eigenlens.threads import thread_map


def matches_in_measurements(measurements: Measurements, frames: range, options: MatchOptions) -> Iterator[Matched]:
    """Match each of `frames` in the recovered key frames on either side. If all are key, in the one before."""
    if not frames:
        return iter(())
    keys, fps = measurements.key_frames, options.fps or measurements.fps or np.nan
    needs = {frame: _keys_for(frame, keys, len(keys) == len(measurements)) for frame in frames}
    needed = sorted({key for near in needs.values() for key in near})
    recovered = zip(needed, thread_map(partial(recover_key, measurements), needed), strict=True)

    def jobs() -> Iterator[tuple[int, list[Reference], Overhang]]:
        held = dict([next(recovered)])
        overhang = _overhang(measurements, needed[0], held[needed[0]])
        for frame, near in needs.items():
            while max(near) not in held:
                held = dict([held.popitem(), next(recovered)])
            yield frame, [Reference(measurements.start + key, held[key]) for key in near], overhang

    def work(job: tuple[int, list[Reference], Overhang]) -> Matched:
        frame, references, overhang = job
        number = measurements.start + frame
        if references[0].frame == number:
            return Matched(number, number / fps, references[0].picture)
        vectors, predicted = match_frame(references, *_brightness_of(measurements, frame), options, overhang)
        return Matched(number, number / fps, predicted, vectors)

    return thread_map(work, jobs())


def _keys_for(frame: int, keys: list[int], all_key: bool) -> list[int]:
    """Return the key frames that a frame needs, nearest first. One that is not matched needs only itself."""
    if all_key:
        return [max(frame - 1, 0)]
    after = bisect(keys, frame)
    around = keys[max(after - 1, 0) : after + 1]
    return [frame] if frame in around else sorted(around, key=lambda key: abs(key - frame))


def _brightness_of(measurements: Measurements, frame: int) -> tuple[Array, Array]:
    """Return the measurements of a frame's brightness, and their matrix, with orthonormal rows."""
    y, phi, _ = orthonormalised(measurements[frame])
    return y[0] if len(y) == 1 else brightness(np.moveaxis(y, 0, -1)), phi


def _overhang(measurements: Measurements, key: int, picture: Array) -> Overhang:
    """Find out what lies past the frame's border, by which filling of a recovered frame fits its measurements."""
    block, (y, phi), grey = measurements.block, _brightness_of(measurements, key), brightness(picture)
    inside = np.pad(np.ones(grey.shape, bool), [(0, -side % block) for side in grey.shape])
    edge, zeros = (to_blocks(covered(grey, block) * mask, block) @ phi.T - y for mask in (True, inside))
    return "zero" if np.linalg.norm(zeros) < np.linalg.norm(edge) else "edge"
