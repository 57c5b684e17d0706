import cv2
import numpy as np


def panning(frames=9, height=48, width=64, colour=False):
    """A smooth texture that moves one pixel a frame."""
    noise = np.random.default_rng(0).normal(size=(height, width + frames, 3))
    texture = (128 + 350 * cv2.GaussianBlur(noise, (0, 0), 2.5)).clip(0, 255).astype(np.uint8)
    video = np.stack([texture[:, frame : frame + width] for frame in range(frames)])
    return video if colour else video[..., 0]


def camera(video, counts, phi, order="C", block=16):
    """Measure with nothing of the library's."""
    frames, height, width = video.shape
    corners = [(top, left) for top in range(0, height, block) for left in range(0, width, block)]
    corners.sort(key=lambda corner: corner[:: 1 if order == "C" else -1])
    arrays = {"shape": np.array(video.shape), "block": block, "phi": phi, "order": order}
    for frame in range(frames):
        padded = np.pad(video[frame], (0, block), "edge")
        blocks = np.array([padded[top : top + block, left : left + block].ravel(order) for top, left in corners])
        y = blocks @ phi[: counts[frame]].T
        arrays[f"y_{frame:06d}"] = y if order == "C" else y.T
    return arrays


def decibels(frames, video, peak=255):
    return 10 * np.log10(peak**2 / np.mean((frames - video) ** 2.0))
