"""Small synthetic sets, made in whole numbers so that they are the same on every machine."""

import io

import numpy as np

from eigenlens.archive.codec import decode_group
from eigenlens.archive.layout import Form
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.packing import pack
from eigenlens.workers import Workers


def texture(seed, height, width, bands=1):
    """Return values from 0 to 255 with detail at every scale."""
    random, total = np.random.RandomState(seed), 0  # noqa: NPY002, RUF100
    for cell in (1, 3, 7, 17):
        coarse = random.randint(0, 256, (height // cell + 3, width // cell + 3, bands))
        total = total + cell * coarse.repeat(cell, 0).repeat(cell, 1)[: height + 1, : width + 1]
    return (total[1:, 1:] + total[:-1, 1:] + total[1:, :-1] + total[:-1, :-1]) // 112


def unrelated(count=6, height=40, width=56, bands=3):
    return np.array([texture(seed, height, width, bands) for seed in range(count)], np.uint8)


def time_lapse(count=12, height=40, width=56, bands=3):
    frames = np.repeat(texture(0, height, width, bands)[None], count, 0)
    for number, frame in enumerate(frames):
        frame[10:18, 3 * number % width :][:, :6] = 30
        frame += texture(100 + number, height, width) % 3
    return frames.astype(np.uint8)


def drifting(count=8, height=48, width=64):
    scene = texture(1, height + 2 * count, width + 2 * count)
    return np.array([scene[step : step + height, 2 * step : 2 * step + width] for step in range(count)], np.uint8)


def spectrum(count=24, height=24, width=32):
    layers, place = texture(2, height, width, 3), np.arange(count)
    mixes = np.stack([20 + place, (place - 9) ** 2 // 8, 40 - place], 1)
    return np.einsum("hwk,nk->nhw", layers, mixes)[..., None].astype(np.uint16)


class InMemory:
    def __init__(self, images):
        self.images, self.forms = images, [Form(*image.shape, image.dtype.name) for image in images]

    def read(self, index):
        return self.images[index]


def round_trip(images, **options):
    """Return the packing, each group's bytes, and the images as decoded from those."""
    scratch = io.BytesIO()
    packing = pack(InMemory(images), CompressOptions(**options), scratch, lambda layouts: 0, Workers())
    groups = [scratch.getvalue()[group.offset : group.offset + group.size] for group in packing.groups]
    decoded = [np.zeros_like(image) for image in images]
    for (layout, _, _), data in zip(packing.groups, groups, strict=True):
        for piece, samples in zip(layout.pieces, decode_group(data, layout), strict=True):
            decoded[piece.image][piece.window(layout.form)] = samples
    errors = [found.astype(float) - image for found, image in zip(decoded, images, strict=True)]
    assert packing.squared_errors.tolist() == [(error**2).sum() for error in errors]
    assert packing.max_errors.tolist() == [np.abs(error).max() for error in errors]
    return packing, groups, decoded
