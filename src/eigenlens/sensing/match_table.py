"""What matching a whole video gives: the table of vectors, and what is known of their quality."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.quality import value_range
from eigenlens.sensing.match_blocks import corners_of
from eigenlens.sensing.match_study import Study
from eigenlens.sensing.matching import Matched, Vectors

_UNKNOWN = (np.nan, np.nan)
_EXAMPLES = 6  # frames that are kept to be shown


@dataclass(frozen=True, repr=False)
class Matches:
    """The matches of every block of a video.

    Attributes
    ----------
    table
        A row for each block of each matched frame, or `top` rows in the order of `rank`. The block whose centre is
        `x`, `y` in `frame` is found at ``x + dx``, ``y + dy`` in the frame `reference`, at the `distance` ‖y − Φh‖.
    block, count
        The side of a block, and the fewest measurements by which one was matched.
    psnr
        Of each predicted frame, by its number. None if there were only measurements.
    study
        What projection loses against pixels, if a report on a video was asked for.
    predicted
        float32 ``(frames, height, width[, 3])``, if it was asked for.
    """

    table: pd.DataFrame
    block: int
    count: int
    psnr: pd.Series | None = None
    study: Study | None = None
    predicted: Array | None = None

    @property
    def mean_psnr(self) -> float:
        """The mean over the frames that are not predicted exactly. Infinite if all are, and NaN if unknown."""
        if self.psnr is None:
            return np.nan
        inexact = self.psnr[np.isfinite(self.psnr)]
        return float(inexact.mean()) if len(inexact) else np.inf

    def __repr__(self) -> str:
        frames = self.table["frame"].nunique()
        blocks = int((self.table["rank"] == 1).sum()) // frames
        return (
            f"{blocks:,} block{'s' * (blocks != 1)} in {frames:,} frame{'s' * (frames != 1)}, "
            f"by {self.count} of {self.block**2} measurements"
        )


class Ledger:
    """Notes the vectors and errors of frames as they stream past, and keeps a few whole as `examples`.

    `levels` are black and white. Unless given, they are taken from the first frame.
    """

    def __init__(self, name: str, block: int, expected: int | None, levels: tuple[float, float] | None) -> None:
        self.name, self.block, self.spacing = name, block, (expected or 0) / _EXAMPLES
        self.parts: list[pd.DataFrame] = []
        self.errors: dict[int, float] = {}
        self.examples: list[Matched] = []
        self.levels = levels or _UNKNOWN

    def pictures(self, frames: Iterable[Matched]) -> Iterator[Array]:
        """Yield each frame's prediction, having noted the rest."""
        for place, matched in enumerate(frames):
            if self.levels is _UNKNOWN:
                self.levels = value_range(matched.predicted[None])
            if matched.error is not None:
                self.errors[matched.frame] = matched.error
            if matched.vectors:
                self.parts.append(self._rows(matched, matched.vectors))
                if len(self.examples) < _EXAMPLES and place >= len(self.examples) * self.spacing:
                    self.examples.append(matched)
            yield matched.predicted
        if not self.parts:
            raise InputError(f"{self.name}: has no frame to match; it takes a reference and at least one frame more")

    def table(self) -> pd.DataFrame:
        """Return all rows so far."""
        return pd.concat(self.parts, ignore_index=True)

    def _rows(self, matched: Matched, vectors: Vectors) -> pd.DataFrame:
        blocks, top = vectors.distances.shape
        centres = corners_of(matched.predicted.shape, self.block).repeat(top, axis=0) + (self.block - 1) / 2
        (y, x), (dy, dx) = centres.T.astype(np.float32), vectors.offsets.reshape(-1, 2).T
        return pd.DataFrame(
            {
                "frame": np.int32(matched.frame),
                "time_s": round(matched.time, 6),
                "x": x,
                "y": y,
                "dx": dx,
                "dy": dy,
                "distance": vectors.distances.ravel().astype(np.float32),
                "reference": vectors.references.ravel().astype(np.int32),
                "rank": np.tile(np.arange(1, top + 1, dtype=np.int16), blocks),
            }
        )
