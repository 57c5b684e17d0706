"""The segmenters that go by name: ``otsu``, ``kmeans``, ``canny`` and ``blobs``."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.contrast import otsu
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.pictures.parts import Method, best_of, sharply_drawn, smoothed, without_surround
from eigenlens.tracking.pictures.standing import WEIGHTS, reduced
from eigenlens.tracking.runs import painted
from eigenlens.tracking.segmenter import parts_of
from eigenlens.tracking.surroundings import surroundings

_CLUSTERS, _CLUSTERED_PIXELS, _ROUNDS = 8, 2000, 15
_COLOUR_BITS = 6  # of each plane, in the table of which colours are ground
_ONE_COLOUR = 0.4  # of the objects' distance from the ground; clusters closer than this are shades of one colour
_GROUND_SHARE = 0.15  # of the picture
_EDGE_BLUR = 1.2  # pixels
_SOBEL_GAIN = 2.2  # what Sobel's filter gives, after that blur, at a step of one level
_WEAK_EDGE = 0.4  # of the threshold, down to which an edge is followed
_OPEN_SPACE = 0.15  # of the picture; a larger region between edges is ground
_NOISE_TIMES = 5  # the median of a measure over the picture, below which it is noise
_LEAST_STEP = 8  # byte levels


def _sides(polarity: Polarity | None) -> list[Polarity]:
    return [polarity] if polarity in ("dark", "light") else ["dark", "light"]


def _above_noise(values: Array) -> float:
    """Return a level that parts the strong values from the many weak ones."""
    return max(otsu(values), _NOISE_TIMES * float(np.median(values)), _LEAST_STEP)


@dataclass(frozen=True)
class Level:
    """Finds what is darker, or lighter, than the grey level `threshold`."""

    threshold: float
    polarity: Polarity

    def __call__(self, picture: Picture) -> Array:
        """Return the mask."""
        return picture.luma < self.threshold if self.polarity == "dark" else picture.luma >= self.threshold


def fit_otsu(samples: Sequence[Picture], polarity: Polarity | None) -> Method:
    """Split the grey levels in two by Otsu's rule, and take the side that makes the better objects."""
    counts = sum(cv2.calcHist([sample.luma], [0], None, [256], [0, 256]).ravel().astype(float) for sample in samples)
    level = otsu(np.arange(256), np.asarray(counts))
    return best_of([Level(level, side) for side in _sides(polarity)], samples)


@dataclass(frozen=True)
class Clusters:
    """Finds the pixels whose nearest of the `centres` is at least `threshold` from all the `grounds`."""

    centres: Array
    grounds: Array
    threshold: float

    def __call__(self, picture: Picture) -> Array:
        """Return the mask."""
        codes = np.zeros(picture.luma.shape, np.int32)
        for plane in picture.planes:
            codes = codes << _COLOUR_BITS | cv2.resize(plane, codes.shape[::-1]) >> (8 - _COLOUR_BITS)
        shown = np.flatnonzero(np.bincount(codes.ravel()))
        colours = np.column_stack(np.unravel_index(shown, (2**_COLOUR_BITS,) * len(picture.planes))) + 0.5
        nearest = _apart(colours * 2 ** (8 - _COLOUR_BITS) * WEIGHTS[: len(picture.planes)], self.centres).argmin(
            axis=1
        )
        table = np.zeros(shown[-1] + 1, bool)
        table[shown] = (_apart(self.centres, self.grounds).min(axis=1) >= self.threshold)[nearest]
        return sharply_drawn(without_surround(table[codes]), picture)


def _apart(colours: Array, others: Array) -> Array:
    return np.linalg.norm(colours[:, None] - others, axis=2)


def fit_kmeans(samples: Sequence[Picture], polarity: Polarity | None) -> Method:
    """Cluster the colours. The ground is one of the widespread colours with its shades, or all of them."""
    colours = np.concatenate([reduced(sample, 320).reshape(-1, len(sample.planes)) for sample in samples])
    centres = _centres(colours)
    shares = np.bincount(_apart(colours[::7], centres).argmin(axis=1), minlength=len(centres)) / len(colours[::7])
    apart = _apart(centres, centres)
    threshold = max(_ONE_COLOUR * float(np.quantile(apart[shares.argmax()], 0.75)), _LEAST_STEP)
    grounds: list[int] = []
    for cluster in np.argsort(-shares):
        if (
            shares @ (apart[cluster] < threshold / 2) > _GROUND_SHARE
            and (apart[cluster, grounds] >= threshold / 2).all()
        ):
            grounds.append(cluster)
    grounds = sorted(grounds, key=lambda cluster: centres[cluster, 0]) or [int(shares.argmax())]
    stretches = [grounds[first:last] for first in range(len(grounds)) for last in range(len(grounds), first, -1)]
    choices = {"dark": [part for part in stretches if grounds[-1] in part], "light": stretches[: len(grounds)]}
    return best_of(
        [Clusters(centres, centres[part], threshold) for part in choices.get(polarity or "", stretches)], samples
    )


def _centres(colours: Array) -> Array:
    """Return the k-means of a choice of colours in which rare, outlying ones are well represented."""
    oddness = np.cumsum(((colours - np.median(colours, axis=0)) ** 2).sum(axis=1), dtype=float)
    evenly = (np.arange(_CLUSTERED_PIXELS) + 0.5) / _CLUSTERED_PIXELS
    chosen = colours[np.r_[(evenly * len(colours)).astype(int), np.searchsorted(oddness, evenly * oddness[-1])]]
    centres = np.median(colours, axis=0)[None]
    while len(centres) < _CLUSTERS:
        centres = np.r_[centres, chosen[[_apart(chosen, centres).min(axis=1).argmax()]]]
    for _ in range(_ROUNDS):
        nearest = _apart(chosen, centres).argmin(axis=1)
        centres = np.array([chosen[nearest == cluster].mean(axis=0) for cluster in np.unique(nearest)])
    return centres


def _gradients(picture: Picture) -> tuple[Array, Array]:
    """Return the gradient along x and along y, of whichever plane changes most."""
    planes = [cv2.resize(plane, picture.luma.shape[::-1]) for plane in picture.planes]
    blurred = cv2.GaussianBlur(cv2.merge(planes), None, _EDGE_BLUR)
    across, down = (cv2.Sobel(blurred, cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
    weights = WEIGHTS[: len(planes)].astype(np.int16)
    return across * weights, down * weights


@dataclass(frozen=True)
class Edges:
    """Finds what Canny's edges enclose. `threshold` is the step in grey levels that starts an edge."""

    threshold: float

    def __call__(self, picture: Picture) -> Array:
        """Return the mask."""
        strong = _SOBEL_GAIN * self.threshold
        edges = cv2.Canny(*_gradients(picture), _WEAK_EDGE * strong, strong, L2gradient=True)
        square = np.ones((3, 3), np.uint8)
        between = cv2.dilate(edges, square) == 0  # which also closes small gaps
        blobs, runs, _ = parts_of(without_surround(between))
        enclosed = (painted(blobs[blobs["weight"] < _OPEN_SPACE * edges.size], runs, edges.shape) > 0) | ~between
        return smoothed(cv2.erode(enclosed.view(np.uint8), square).view(bool), 0, 1)


def fit_canny(samples: Sequence[Picture], polarity: Polarity | None) -> Method:
    """Set the threshold between the gradients of the ground and those of outlines."""
    steps = [
        np.hypot(*(np.atleast_3d(part)[::2, ::2] for part in _gradients(sample))).max(axis=2) for sample in samples
    ]
    return Edges(_above_noise(np.ravel(steps) / _SOBEL_GAIN))


@dataclass(frozen=True)
class Spots:
    """Finds spots of about `radius` that are `threshold` from their surroundings, each to half its own height."""

    radius: float
    polarity: Polarity
    threshold: float = 0.0

    def __call__(self, picture: Picture) -> Array:
        """Return the mask."""
        heights, side = self.heights(picture), 2 * round(1.5 * self.radius) + 1
        peaks = cv2.dilate(heights, np.ones((side, side), np.uint8))
        return (peaks > self.threshold) & (heights > peaks // 2)

    def heights(self, picture: Picture) -> Array:
        """Return how far each pixel stands out."""
        luma = cv2.GaussianBlur(picture.luma, None, max(self.radius / 8, 0.7))
        near = surroundings(Picture.of(luma), self.polarity, 6 * self.radius).luma
        usual = surroundings(Picture.of(luma), "both", 12 * self.radius).luma
        heights = [cv2.subtract(*(luma, around)[:: -1 if self.polarity == "dark" else 1]) for around in (near, usual)]
        return cv2.min(heights[0], cv2.add(heights[1], heights[1]))  # the gap between two dark spots is no light one


def fit_blobs(samples: Sequence[Picture], polarity: Polarity | None) -> Method:
    """Take the radius at which the determinant of the Hessian is largest, for dark spots and for light ones."""
    methods = []
    for side in _sides(polarity):
        responses = np.sum([_blobness(sample.luma, side) for sample in samples], axis=0)
        spots = Spots(2.0 ** (responses.argmax() + 1), side)
        heights = np.ravel([spots.heights(sample)[::2, ::2] for sample in samples])
        grain = float(np.median(heights))
        methods.append(Spots(spots.radius, side, max(0.7 * otsu(heights), _NOISE_TIMES * grain, _LEAST_STEP)))
    return best_of(methods, samples)


def _blobness(luma: Array, polarity: Polarity) -> list[float]:
    """Return for each level of a pyramid how strongly it shows spots."""
    level, responses = luma.astype(np.float32) * (1 if polarity == "dark" else -1), [0.0]
    while min(level.shape) >= 16:
        soft = cv2.GaussianBlur(level, None, 1.4)
        xx, xy, yy = (cv2.Sobel(soft, cv2.CV_32F, *order) for order in ((2, 0), (1, 1), (0, 2)))
        responses.append(float(np.mean(((xx * yy - xy * xy).clip(0) * (xx > 0)) ** 2)))
        level = cv2.pyrDown(level)
    return responses[1:] or responses
