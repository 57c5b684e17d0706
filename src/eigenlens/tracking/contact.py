"""Telling apart objects that share a blob, by laying their remembered outlines over it.

Each outline in turn is moved to where it covers the most of the blob that no other covers, and the least ground.
So objects may overlap, and one that is half hidden is still placed by the half that shows.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper
from eigenlens.pca.plane import CLOUD, Record, ellipse, merge
from eigenlens.tracking.bodies import ACROSS, ALONG, SPAN_ACROSS, SPAN_ALONG, cell_place, expected, slip_scale, wrapped
from eigenlens.tracking.runs import unpack

Pose: TypeAlias = tuple[float, float, float]

_CELLS_ACROSS = 7  # the narrowest object is about this many cells wide
_MOST_CELLS = 512  # on a canvas's longer side
_OVERLAP_WORTH = 0.1  # of covering a part of the blob that another covers too
_SURPRISE_COST = 0.033  # in shares of an outline, for each unit of negative log likelihood
_REFINEMENTS = 4


class Canvas(NamedTuple):
    """A blob on a coarse grid whose cell (0, 0) is centred on the pixel (`left`, `top`).

    `mask` is 1 on the blob, -1 on the ground and 0 outside the picture. `claimed` is the sum of the outlines laid
    down, and `worth` what a further one gains in each cell.
    """

    mask: Array
    claimed: Array
    worth: Array
    left: float
    top: float
    cell: float


@array_helper
def canvas_of(blob: Record, runs: Array, narrowest: float, shape: tuple[int, int]) -> Canvas:
    """Draw a blob, with a rim of two cells."""
    extent = max(blob.right - blob.left, blob.bottom - blob.top)
    cell = max(int(narrowest / _CELLS_ACROSS), extent // _MOST_CELLS + 1)
    left, top = blob.left - 2 * cell, blob.top - 2 * cell
    rows, columns = (blob.bottom - top) // cell + 3, (blob.right - left) // cell + 3
    layers = np.zeros((3, rows, columns), np.float32)
    mask, worth = layers[0], layers[2]
    for run in range(blob.first, blob.last):
        y, start, stop = unpack(runs, run)
        for column in range((start - left) // cell, (stop - 1 - left) // cell + 1):
            inside = min(stop - left, (column + 1) * cell) - max(start - left, column * cell)
            mask[(y - top) // cell, column] += 2 * inside / cell**2
    for row in range(rows):
        for column in range(columns):
            visible = 0 <= top + row * cell < shape[0] and 0 <= left + column * cell < shape[1]
            worth[row, column] = mask[row, column] = mask[row, column] - 1 if visible else 0.0
    return Canvas(mask, layers[1], worth, left + (cell - 1) / 2, top + (cell - 1) / 2, float(cell))


@helper
def _blend(grid: Array, x: float, y: float) -> float:
    """Interpolate a grid, which goes on beyond its edges as it is at them."""
    x, y = min(max(x, 0.0), grid.shape[1] - 1.001), min(max(y, 0.0), grid.shape[0] - 1.001)
    column, row = np.uint32(x), np.uint32(y)
    right, down, one = x - column, y - row, np.uint32(1)
    upper = grid[row, column] + right * (grid[row, column + one] - grid[row, column])
    lower = grid[row + one, column] + right * (grid[row + one, column + one] - grid[row + one, column])
    return upper + down * (lower - upper)


@helper
def lay(canvas: Canvas, body: Record, pose: Pose, sign: float) -> None:
    """Lay an outline on the canvas, or with a `sign` of -1 lift it again."""
    x, y = (pose[0] - canvas.left) / canvas.cell, (pose[1] - canvas.top) / canvas.cell
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    long, wide = body.length * SPAN_ALONG / canvas.cell, body.width * SPAN_ACROSS / canvas.cell
    reach_x, reach_y = (long * abs(cos) + wide * abs(sin)) / 2, (long * abs(sin) + wide * abs(cos)) / 2
    for row in range(max(int(y - reach_y), 0), min(int(y + reach_y) + 2, canvas.mask.shape[0])):
        for column in range(max(int(x - reach_x), 0), min(int(x + reach_x) + 2, canvas.mask.shape[1])):
            along, across = ((column - x) * cos + (row - y) * sin) / long, ((row - y) * cos - (column - x) * sin) / wide
            if abs(along) < 0.5 and abs(across) < 0.5:
                share = _blend(body.outline, (across + 0.5) * ACROSS - 0.5, (along + 0.5) * ALONG - 0.5)
                canvas.claimed[row, column] += sign * share
                taken = min(canvas.claimed[row, column], 1.0) * (1 - _OVERLAP_WORTH)
                canvas.worth[row, column] = canvas.mask[row, column] - taken * (canvas.mask[row, column] + 1) / 2


@helper
def gain(grid: Array, canvas: Canvas, body: Record, pose: Pose) -> float:
    """Return the mean of one of the canvas's grids under an outline."""
    x, y = (pose[0] - canvas.left) / canvas.cell, (pose[1] - canvas.top) / canvas.cell
    cos, sin = np.cos(pose[2]) / canvas.cell, np.sin(pose[2]) / canvas.cell
    total, weight = 0.0, 1e-9
    for row in range(ALONG):
        for column in range(ACROSS):
            share = body.outline[row, column]
            if share > 0.1:
                along, across = cell_place(row, column)
                along, across = along * body.length, across * body.width
                total += share * _blend(grid, x + along * cos - across * sin, y + along * sin + across * cos)
                weight += share
    return total / weight


@helper
def _merit(canvas: Canvas, body: Record, pose: Pose, habits: Record) -> float:
    merit = gain(canvas.worth, canvas, body, pose)
    if body.clean + body.shared == 0:  # nothing is expected of an object never seen before
        return merit
    x, y = expected(body)
    slip = ((pose[0] - x) ** 2 + (pose[1] - y) ** 2) / slip_scale(body, habits) ** 2
    turned = wrapped(pose[2] - body.angle) if body.clean else wrapped(2 * (pose[2] - body.angle)) / 2
    turn = (turned / (2 * habits.turn + 0.05)) ** 2
    return merit - _SURPRISE_COST * (1.5 * np.log1p(slip) + np.log1p(turn))


@helper
def _climb(canvas: Canvas, body: Record, pose: Pose, habits: Record, stride: float) -> tuple[float, Pose]:
    """Search for a better pose by steps along, across and about the axis, starting with this share of the length."""
    best = _merit(canvas, body, pose, habits)
    for _ in range(_REFINEMENTS):
        way = failures = tries = 0
        while failures < 6 and tries < 30:
            step = stride if way % 2 else -stride
            angle = pose[2] + np.pi / 2 * (way // 2)
            shift, turn = (step * body.length, 0.0) if way < 4 else (0.0, 3 * step)
            trial = (pose[0] + shift * np.cos(angle), pose[1] + shift * np.sin(angle), pose[2] + turn)
            merit = _merit(canvas, body, trial, habits)
            tries += 1
            if merit > best:
                best, pose, failures = merit, trial, 0
            else:
                way, failures = (way + 1) % 6, failures + 1
        stride /= 2.2
    return best, pose


@array_helper
def unclaimed(canvas: Canvas, x: float, y: float, reach: float) -> tuple[float, Pose]:
    """Return the area and pose of what no outline covers of the blob, within `reach` of a point."""
    cloud = np.zeros(1, CLOUD)[0]
    x, y, reach = (x - canvas.left) / canvas.cell, (y - canvas.top) / canvas.cell, reach / canvas.cell
    for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, canvas.mask.shape[0])):
        for column in range(max(int(x - reach), 0), min(int(x + reach) + 1, canvas.mask.shape[1])):
            if canvas.worth[row, column] > 0.5:
                merge(cloud, 1.0, float(column), float(row), 0.0, 0.0, 0.0)
    angle = ellipse(cloud)[2] if cloud.weight else 0.0
    pose = (canvas.left + cloud.x * canvas.cell, canvas.top + cloud.y * canvas.cell, angle)
    return cloud.weight * canvas.cell**2, pose


@array_helper
def _place(canvas: Canvas, body: Record, pose: Pose, habits: Record) -> Pose:
    """Return the best pose near `pose`, or near whatever is left uncovered if that is much."""
    best, pose = _climb(canvas, body, pose, habits, 0.08)
    lay(canvas, body, pose, 1.0)
    left_over = unclaimed(canvas, pose[0], pose[1], body.length)[0]
    lay(canvas, body, pose, -1.0)
    if left_over > 0.15 * body.area:
        x, y, angle = unclaimed(canvas, pose[0], pose[1], body.length)[1]
        merit, other = _climb(canvas, body, (x, y, pose[2] + wrapped(2 * (angle - pose[2])) / 2), habits, 0.16)
        best, pose = (merit, other) if merit > best else (best, pose)
    if body.clean == 0:  # which way round it lies is a guess until it has been seen alone
        merit, other = _climb(canvas, body, (pose[0], pose[1], pose[2] + np.pi), habits, 0.08)
        pose = other if merit > best else pose
    return pose


@array_helper
def arrange(canvas: Canvas, bodies: Array, members: Array, poses: Array, habits: Record) -> None:
    """Improve the `poses` of some of `bodies`, which lie on the canvas in those poses before and after."""
    for _ in range(3):
        moved = 0.0
        for place in range(len(members)):
            body, before = bodies[members[place]], pose_at(poses, place)
            lay(canvas, body, before, -1.0)
            pose = _place(canvas, body, before, habits)
            lay(canvas, body, pose, 1.0)
            poses[place, 0], poses[place, 1], poses[place, 2] = pose
            shift = np.hypot(pose[0] - before[0], pose[1] - before[1]) / body.length
            moved = max(moved, shift + abs(pose[2] - before[2]) / 3)
        if moved < 0.04:
            break


@helper
def pose_at(poses: Array, place: int) -> Pose:
    """Return a row of an ``(n, 3)`` array."""
    return poses[place, 0], poses[place, 1], poses[place, 2]


@helper
def misfit(canvas: Canvas) -> float:
    """Return the number of cells in which the outlines laid down differ from the blob."""
    total = 0.0
    for row in range(canvas.mask.shape[0]):
        for column in range(canvas.mask.shape[1]):
            if canvas.mask[row, column] != 0:
                total += abs(min(canvas.claimed[row, column], 1.0) - (canvas.mask[row, column] + 1) / 2)
    return total


@helper
def seed(canvas: Canvas, body: Record, blob: Record, runs: Array, habits: Record) -> Pose:
    """Return the best pose anywhere on a blob, for an object of which nothing is expected."""
    best, chosen = -np.inf, (blob.x, blob.y, blob.angle)
    for trial in range(24):
        y, start, stop = unpack(runs, blob.first + (blob.last - blob.first) * (2 * trial + 1) // 48)
        x = start + (stop - start) * (trial % 3 + 0.5) / 3
        merit, pose = _climb(canvas, body, (x, float(y), trial * np.pi / 4), habits, 0.16)
        if merit > best:
            best, chosen = merit, pose
    return chosen
