"""Moving every object on by one frame, once each has been matched with a blob."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper, kernel
from eigenlens.pca.plane import CLOUD, Record, ellipse, merge
from eigenlens.tracking.bodies import (
    CROWDED,
    FREE,
    SIGHTING,
    TRUSTED,
    expected,
    learn_habits,
    learn_outline,
    learn_size,
    move,
    wrapped,
)
from eigenlens.tracking.contact import arrange, canvas_of, gain, lay, pose_at
from eigenlens.tracking.newcomers import with_newcomers
from eigenlens.tracking.patches import Detected, agreement, turn_round
from eigenlens.tracking.sizes import Sizes

_PATIENCE = 8  # frames that a missing object is waited for; longer gaps are bridged afterwards
_BENEFIT_OF_DOUBT = 12  # frames, for an object that was born inside a blob to make it any larger
_UNSEEN_END = 0.25  # of an object's length


@kernel
def advance(
    bodies: Array, state: Array, found: Detected, sizes: Sizes, outline: Array, frame: int
) -> tuple[Array, Array]:
    """Return the objects that are still followed after this frame, and their sightings in it."""
    habits, blobs = state[0], found.blobs
    _drop_fragments(bodies, blobs, sizes)
    owners = _owners(bodies, len(blobs))
    _gather_pieces(bodies, blobs, owners, sizes)
    bodies = with_newcomers(bodies, owners, found, sizes, outline, habits)
    sightings = np.zeros(len(bodies), SIGHTING)
    chosen = np.empty(max(len(bodies), len(blobs)), np.int64)
    for index in range(len(bodies)):
        body = bodies[index]
        if body.blob >= 0 and owners[body.blob] == index:
            sightings[index] = found.sightings[body.blob]
            _see_alone(body, sightings[index], _where(owners, index, chosen), found, sizes, habits)
    for place in range(len(blobs)):
        if owners[place] == CROWDED:
            _see_together(bodies, _where(bodies["blob"], place, chosen), sightings, found, sizes, habits)

    seen = kept = 0
    for index in range(len(bodies)):
        body = bodies[index]
        if body.blob >= 0:
            sightings[seen] = sightings[index]
            sightings[seen].frame, sightings[seen].id, sightings[seen].blob = frame, body.id, body.blob
            sightings[seen].arena = body.arena
            seen += 1
        else:
            body.missed += 1
        if body.missed <= min(body.clean, _PATIENCE):
            bodies[kept] = body
            kept += 1
    return bodies[:kept], sightings[:seen]


@array_helper
def _where(values: Array, wanted: int, room: Array) -> Array:
    """Return the indices of the values that are the one wanted, written to the start of `room`."""
    count = 0
    for index in range(len(values)):
        room[count] = index
        count += values[index] == wanted
    return room[:count]


@array_helper
def _owners(bodies: Array, count: int) -> Array:
    """Return for each blob the one object on it, or that it is free or crowded."""
    owners = np.full(count, FREE)
    for index in range(len(bodies)):
        place = bodies[index].blob
        if place >= 0:
            owners[place] = index if owners[place] == FREE else CROWDED
    return owners


@helper
def _drop_fragments(bodies: Array, blobs: Array, sizes: Sizes) -> None:
    """End the objects that have joined an older one in a blob with no need of them: they were parts of it."""
    for body in bodies:
        if body.blob < 0:
            continue
        others = 0.0
        for other in bodies:
            if other.blob == body.blob and (other.clean, -other.id) > (body.clean, -body.id):
                others += other.area
        if others == 0:
            continue
        area = blobs[body.blob].weight
        unproven = 0 < body.clean < TRUSTED and (body.area < 0.5 * sizes.area or area < others + 0.3 * body.area)
        outstayed = body.shared > 2 * body.clean + TRUSTED and area < min(1.2 * sizes.area, sizes.max_area)
        appendage = body.area < 0.4 * min(others, sizes.area)
        imagined = body.clean == 0 and body.shared > _BENEFIT_OF_DOUBT and area < others + 0.5 * body.area
        if unproven or outstayed or appendage or imagined:
            body.blob, body.missed = -1, _PATIENCE


@helper
def _gather_pieces(bodies: Array, blobs: Array, owners: Array, sizes: Sizes) -> None:
    """Give each object that lacks area the free blobs within its outline, as when it passes behind a post."""
    for index in range(len(bodies)):
        body = bodies[index]
        if body.blob < 0 or owners[body.blob] != index or blobs[body.blob].weight > 0.9 * body.area:
            continue
        area = blobs[body.blob].weight
        x, y = expected(body)
        cos, sin = np.cos(body.angle), np.sin(body.angle)
        for place in range(len(blobs)):
            dx, dy = blobs[place].x - x, blobs[place].y - y
            along, across = (dx * cos + dy * sin) / body.length, (dy * cos - dx * sin) / (body.width * 1.3)
            fits = area + blobs[place].weight < min(1.3 * body.area, sizes.max_area)
            if owners[place] == FREE and blobs[place].arena == body.arena and fits and np.hypot(along, across) < 0.55:
                owners[place] = index
                area += blobs[place].weight


@helper
def _border_gap(blob: Record, sizes: Sizes) -> int:
    return min(blob.left, blob.top, sizes.frame_width - 1 - blob.right, sizes.frame_height - 1 - blob.bottom)


@array_helper
def _see_alone(body: Record, seen: Record, owned: Array, found: Detected, sizes: Sizes, habits: Record) -> None:
    """Complete the sighting of an object from the blobs that it alone owns, and learn from it."""
    cover, gap = found.covers[body.blob], sizes.frame_width
    for place in owned:
        gap = min(gap, _border_gap(found.blobs[place], sizes))
    if len(owned) > 1:
        _unite(seen, owned, found)
    # A part that is like the ground, such as a window, may lie between the border and what shows.
    seen.at_border = gap <= _UNSEEN_END * body.length * max(1 - seen.area / max(body.area, 1.0), 0.0)
    likeness = agreement(cover, body.outline) if len(owned) == 1 else 0.0
    if body.clean + body.shared and np.cos(seen.angle - body.angle) + 1.5 * likeness < 0:
        turn_round(seen, cover)
    if body.clean > 1 and body.shared == 0 and body.missed == 0:
        learn_habits(habits, body, seen.x, seen.y, seen.angle)
    move(body, seen.x, seen.y, wrapped(seen.angle), body.shared == 0)
    rate = learn_size(body, seen)
    learn_outline(body, cover, rate if len(owned) == 1 else 0.0)


@array_helper
def _unite(seen: Record, owned: Array, found: Detected) -> None:
    """Make one sighting of several pieces. How its ends differ is not known."""
    cloud = np.zeros(1, CLOUD)[0]
    for place in owned:
        blob = found.blobs[place]
        merge(cloud, blob.weight, blob.x, blob.y, blob.xx, blob.xy, blob.yy)
        for index in range(len(seen.looks)):
            seen.looks[index] += blob.weight / cloud.weight * (found.sightings[place].looks[index] - seen.looks[index])
    seen.x, seen.y, seen.area, seen.taper = cloud.x, cloud.y, cloud.weight, 0.0
    seen.length, seen.width, seen.angle = ellipse(cloud)
    for index in range(len(seen.lopsided)):
        seen.lopsided[index] = 0


@array_helper
def _see_together(
    bodies: Array, members: Array, sightings: Array, found: Detected, sizes: Sizes, habits: Record
) -> None:
    """Place the objects that share a blob. One that ends up mostly off it is not there after all."""
    blob, narrowest = found.blobs[bodies[members[0]].blob], np.inf
    for index in members:
        narrowest = min(narrowest, bodies[index].width)
    canvas = canvas_of(blob, found.runs, narrowest, (sizes.frame_height, sizes.frame_width))
    poses = np.empty((len(members), 3))
    for place in range(len(members)):
        body = bodies[members[place]]
        (poses[place, 0], poses[place, 1]), poses[place, 2] = expected(body), body.angle
        lay(canvas, body, pose_at(poses, place), 1.0)
    arrange(canvas, bodies, members, poses, habits)
    height, width = sizes.frame_height, sizes.frame_width
    for place in range(len(members)):
        body, seen = bodies[members[place]], sightings[members[place]]
        x, y, angle = pose_at(poses, place)
        if gain(canvas.mask, canvas, body, (x, y, angle)) < -0.3:
            body.blob = -1
            continue
        move(body, x, y, wrapped(angle), False)
        body.shared += 1
        seen.x, seen.y, seen.angle = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0), body.angle
        seen.length, seen.width, seen.area, seen.merged = body.length, body.width, body.area, True
        reach_x = np.hypot(body.length * np.cos(angle), body.width * np.sin(angle)) / 2
        reach_y = np.hypot(body.length * np.sin(angle), body.width * np.cos(angle)) / 2
        near = min(min(x, width - 1 - x) - reach_x, min(y, height - 1 - y) - reach_y) < 1
        seen.at_border = near and _border_gap(blob, sizes) == 0
