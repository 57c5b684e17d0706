"""Starting to follow the objects in blobs that no known object has claimed."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper
from eigenlens.pca.plane import Record
from eigenlens.tracking.bodies import BODY, CROWDED, ELLIPSE, FREE, learn_outline
from eigenlens.tracking.contact import arrange, canvas_of, lay, misfit, pose_at, seed
from eigenlens.tracking.patches import Detected
from eigenlens.tracking.sizes import Sizes

_MOST_IN_NEW_BLOB = 10


@array_helper
def with_newcomers(
    bodies: Array, owners: Array, found: Detected, sizes: Sizes, outline: Array, habits: Record
) -> Array:
    """Return the objects with one more for each free blob, or several if it is too large and they fit it better."""
    room = 0
    for place in range(len(owners)):
        if owners[place] == FREE and found.blobs[place].weight >= sizes.min_area:
            room += 1 if found.blobs[place].weight <= sizes.max_area else _MOST_IN_NEW_BLOB
    if room == 0:
        return bodies
    count, grown = len(bodies), np.zeros(len(bodies) + room, BODY)
    for index in range(count):
        grown[index] = bodies[index]
    for place in range(len(owners)):
        blob = found.blobs[place]
        if owners[place] == FREE and blob.weight >= sizes.min_area:
            born = 1 if blob.weight <= sizes.max_area else _divide(grown[count:], blob, found, sizes, outline, habits)
            owners[place] = count if born == 1 else CROWDED
            for body in grown[count : count + born]:
                body.id, body.blob, body.arena = habits.next_id, place, blob.arena
                habits.next_id += 1
            count += born
    return grown[:count]


@array_helper
def _divide(fresh: Array, blob: Record, found: Detected, sizes: Sizes, outline: Array, habits: Record) -> int:
    """Return how many typical objects explain a new blob best. If more than one, the first of `fresh` are they."""
    if blob.weight > _MOST_IN_NEW_BLOB * sizes.area:
        return 1
    canvas = canvas_of(blob, found.runs, sizes.area / sizes.length, (sizes.frame_height, sizes.frame_width))
    _shape(fresh[0], ELLIPSE, blob.length, np.pi / 4 * blob.length * blob.width)
    lay(canvas, fresh[0], (blob.x, blob.y, blob.angle), 1.0)
    as_one, cost = misfit(canvas), 0.12 * sizes.area / canvas.cell**2  # what each further object must explain
    lay(canvas, fresh[0], (blob.x, blob.y, blob.angle), -1.0)

    members, poses = np.arange(_MOST_IN_NEW_BLOB), np.empty((_MOST_IN_NEW_BLOB, 3))
    best, least = 1, np.inf
    for count in range(1, min(int(1.2 * blob.weight / sizes.area + 0.55), _MOST_IN_NEW_BLOB) + 1):
        body = fresh[count - 1]
        _shape(body, outline, sizes.length, sizes.area)
        poses[count - 1, 0], poses[count - 1, 1], poses[count - 1, 2] = seed(canvas, body, blob, found.runs, habits)
        lay(canvas, body, pose_at(poses, count - 1), 1.0)
        arrange(canvas, fresh, members[:count], poses, habits)
        if misfit(canvas) + cost > least:
            break
        best, least = count, misfit(canvas)
        for index in range(count):
            fresh[index].x, fresh[index].y, fresh[index].angle = pose_at(poses, index)
    return best if least < 1.3 * as_one else 1


@helper
def _shape(body: Record, outline: Array, length: float, area: float) -> None:
    body.length, body.area, body.width = length, area, min(4 / np.pi * area / length, length)
    learn_outline(body, outline, 1.0)
