import numpy as np
from scipy.ndimage import gaussian_filter, shift


def ground(shape, seed=0, blur=1.5):
    """A texture from 0 to 255."""
    texture = gaussian_filter(np.random.default_rng(seed).random(shape), (blur, blur, 0)[: len(shape)])
    return (texture - texture.min()) * (255 / np.ptp(texture))


def panning(frames=3, shape=(48, 64), step=(1, -2), seed=0):
    """Bytes in which each block is found `step` (dy, dx) away in the frame before."""
    margin = 2 + int(frames * max(map(abs, step)))
    wide = ground((shape[0] + 2 * margin, shape[1] + 2 * margin, *shape[2:]), seed)
    moved = (shift(wide, (-step[0] * frame, -step[1] * frame, 0)[: wide.ndim]) for frame in range(frames))
    return (
        np.array([picture[margin:-margin, margin:-margin] for picture in moved]).round().clip(0, 255).astype(np.uint8)
    )


def inner(table, shape, margin=16):
    return table[table.x.between(margin, shape[1] - margin) & table.y.between(margin, shape[0] - margin)]
