"""Small synthetic image sets."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def smooth(count=24, shape=(14, 10, 3), seed=0):
    """Return 8-bit images whose neighbouring pixels are alike, so that their spectrum falls as real ones' does."""
    noise = np.random.default_rng(seed).standard_normal((count, *shape))
    blurred = gaussian_filter(noise, (0, *[1.2] * len(shape))) + 0.02 * noise
    return np.clip(128 + 40 * blurred / blurred.std(), 0, 255).astype(np.uint8)


def saved(folder, images, names=None):
    """Write images into a new folder, and return it."""
    for place, image in enumerate(images):
        path = folder / (names[place] if names else f"{place}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return folder


def singular_values(images):
    rows = images.reshape(len(images), -1).astype(np.float64)
    return np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
