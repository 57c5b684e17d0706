"""What matching under projection loses against matching in pixels, by the number of measurements."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import lambertw

from eigenlens.errors import OptionError
from eigenlens.frames import Array, Frame, evenly
from eigenlens.pca.quality import psnr
from eigenlens.progress import Progress, reported
from eigenlens.sensing.match_blocks import corners_of, differences, projected_squares, standardised
from eigenlens.sensing.match_options import MatchOptions
from eigenlens.sensing.matching import matrix_for
from eigenlens.sensing.measuring import brightness
from eigenlens.threads import thread_map

CONFIDENCE = 0.95
"""The chance with which the bound holds for all the pairs that were examined."""

_RATES = (1 / 64, 1 / 32, 1 / 16, 0.1, 0.2, 0.3, 0.5, 0.7, 1)
_MOST_SPAN = 8192  # a block's side times its window's; the candidates then take 270 MB
_MOST_FRAMES = 16
_MOST_BLOCKS = 6400  # in all; a share of them is then good to about half a percent
_FEWEST_BLOCKS = 16
_WORK = 5e11  # multiplications in all, a few seconds' worth; large blocks and windows are sampled more thinly
_BLOCKS_PER_MATRIX = 64  # making a matrix costs about as much as studying this many blocks
_PAIRS = 64  # of candidates, drawn from each block's window
_RESOLVED = 1e-4  # of the farthest candidate's distance; a closer pair is lost in float32's rounding
_PERCENTILES = {"least": 0, "low": 1, "median": 50, "high": 99, "most": 100}


class Study(NamedTuple):
    """A row for each number of measurements, found from a sample of `blocks` in `frames` and `pairs` of candidates.

    The columns of `table` are:

    - `same_best`: the share of blocks whose match is as near as the best one in pixels;
    - `loss_db`: the PSNR by which their prediction falls short of that one's, as the mean of frames;
    - `least`, `low`, `median`, `high`, `most`: the 0th, 1st, 50th, 99th and 100th percentile of
      ``√(N/M) ‖Φ(a − b)‖ / ‖a − b‖``, over pairs of candidates;
    - `bound_low`, `bound_high`: the limits on that ratio from the Johnson-Lindenstrauss lemma.
    """

    table: pd.DataFrame
    frames: int
    blocks: int
    pairs: int


class _Findings(NamedTuple):
    """For some blocks: ``(blocks, counts)`` squared errors of the matches, those of the best, and the pairs' ratios."""

    errors: Array
    least_errors: Array
    ratios: Array


def check_studied(options: MatchOptions) -> None:
    """Refuse a window whose candidates are too many to hold at once."""
    if options.window > (most := (_MOST_SPAN // options.block - 1) // 2):
        raise OptionError(f"a report on blocks of {options.block} allows a --window of {most}, not {options.window}")


def study_matching(frames: Iterable[Frame], matched: int, options: MatchOptions, progress: Progress) -> Study:
    """Study a sample of the blocks in the `matched` frames that follow the first."""
    size = options.block**2
    counts = sorted({options.count, *(max(round(rate * size), 1) for rate in _RATES)})
    blocks = int(np.clip(_WORK / (size * (2 * options.window + 1)) ** 2, _FEWEST_BLOCKS, _MOST_BLOCKS))
    places = {place + 1 for place in evenly(matched, min(_MOST_FRAMES, math.ceil(blocks / _BLOCKS_PER_MATRIX)))}

    def work(job: tuple[int, tuple[Frame, Frame]]) -> _Findings:
        place, pair = job
        before, now = standardised(np.array([brightness(frame.pixels()) for frame in pair]))[0]
        random = np.random.default_rng([options.seed, place, 2])
        corners = _sampled_corners(now.shape, options.block, blocks // len(places), random)
        rows = matrix_for(place, size, options)
        each = (differences(now, before, top, left, options.block, options.window) for top, left in corners)
        return _joined(_examine(apart, rows, counts, random) for apart in each)

    jobs = (job for job in enumerate(pairwise(frames), 1) if job[0] in places)
    return _summary(list(reported(thread_map(work, jobs), progress, "studying", len(places))), counts)


def _sampled_corners(shape: tuple[int, ...], block: int, most: int, random: np.random.Generator) -> Array:
    """Draw blocks that lie wholly in the frame, along each side that is long enough for that."""
    return random.permutation(corners_of(tuple(side - side % block or side for side in shape), block))[:most]


def _examine(apart: Array, rows: Array, counts: list[int], random: np.random.Generator) -> _Findings:
    """Examine one block, given each candidate's difference from it."""
    errors = np.einsum("ij,ij->i", apart, apart)
    measured = apart @ rows.T
    picks = projected_squares(measured, counts).argmin(axis=0)
    one, other = random.integers(len(apart), size=(2, _PAIRS))
    lengths = np.linalg.norm(apart[one] - apart[other], axis=1, keepdims=True)
    distinct = lengths[:, 0] > _RESOLVED * np.sqrt(errors.max())
    squares = projected_squares(measured[one] - measured[other], counts) * len(rows) / counts
    return _Findings(errors[picks][None], errors.min()[None], np.sqrt(squares[distinct]) / lengths[distinct])


def _joined(findings: Iterable[_Findings]) -> _Findings:
    return _Findings(*map(np.concatenate, zip(*findings, strict=True)))


def _summary(findings: list[_Findings], counts: list[int]) -> Study:
    errors, least_errors, ratios = _joined(findings)
    # A frame that repeats its reference is predicted exactly, and so has no PSNR to lose.
    losses = [psnr(least / found.errors.sum(axis=0), 1) for found in findings if (least := found.least_errors.sum())]
    spread = np.percentile(ratios if len(ratios) else np.ones((1, len(counts))), list(_PERCENTILES.values()), axis=0)
    columns = {
        "same_best": (errors <= least_errors[:, None]).mean(axis=0),
        "loss_db": np.abs(np.mean(losses, axis=0)) if losses else 0.0,
        **dict(zip(_PERCENTILES, spread, strict=True)),
        **dict(zip(("bound_low", "bound_high"), distortion_bound(np.array(counts), max(len(ratios), 1)), strict=True)),
    }
    return Study(pd.DataFrame(columns, pd.Index(counts, name="measurements")), len(findings), len(errors), len(ratios))


def distortion_bound(counts: Array, pairs: int) -> tuple[Array, Array]:
    """Return the ratios between which all of `pairs` distances stay, with the chance `CONFIDENCE`.

    The chance that M measurements stretch one squared distance past β, or shrink it past β, is at most
    ``exp(M (1 − β + ln β) / 2)``. The lemma's usual ``1 ± ε`` is a looser form of this, and is void for small M.
    """
    argument = -np.exp(2 * math.log((1 - CONFIDENCE) / (2 * pairs)) / counts - 1)
    return np.sqrt(-lambertw(argument, 0).real), np.sqrt(-lambertw(argument, -1).real)
