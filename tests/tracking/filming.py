"""Synthetic scenes as a camera that shakes or travels would show them."""

import cv2
import numpy as np


def gravel(size, seed=0, strength=14, grain=2.0):
    """Return fine texture to add to a ground, so that its motion shows."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=size[::-1]), None, grain)
    return strength * noise / noise.std()


def filmed(scene, size, places, turns=0, texture=14):
    """Return frames of this size whose centres lie at `places` of a scene, turned by `turns` degrees, and the truth."""
    places = np.asarray(places, complex)
    back = np.exp(-1j * np.radians(np.broadcast_to(turns, len(places))))
    shifts, stones, frames = complex(*size) / 2 - back * places, gravel(scene.size, strength=texture), []
    for picture, turn, shift in zip(scene, back, shifts, strict=True):
        planes = np.atleast_3d(picture)
        bare = np.abs(planes - np.float32(scene.ground)).max(axis=2) < 45
        world = (planes + (stones * bare)[..., None]).clip(0, 255).astype(np.uint8)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        frames.append(cv2.warpAffine(world, matrix, size, borderMode=cv2.BORDER_REFLECT))
    truth = scene.truth()
    shown = back[truth.frame] * (truth.x + 1j * truth.y) + shifts[truth.frame]
    turned = truth.heading_deg + np.degrees(np.angle(back[truth.frame]))
    truth = truth.assign(x=np.real(shown), y=np.imag(shown), heading_deg=turned)
    return np.array(frames), truth[truth.x.between(0, size[0] - 1) & truth.y.between(0, size[1] - 1)]


def moved(actors, offset):
    for actor in actors:
        actor.places = actor.places + offset
    return actors


def picture_of(scene):
    return next(iter(scene))
