"""The usual ways to track with other libraries. Each is handed the threshold and sizes that suit the scene.

Run as ``python -m benchmarks.tracking_peers NAME VIDEO FRAMES``. Each imports only what it needs, as start-up counts.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import av

THRESHOLD, LEAST_AREA, REACH = 60, 200, 30


def pictures(path: str, count: int) -> Iterator[av.VideoFrame]:
    """Decode on all cores."""
    with av.open(path) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        yield from islice(file.decode(video=0), count)


def lumas(path: str, count: int) -> Iterator[Any]:
    """Yield each luma plane without a copy."""
    import numpy as np

    for picture in pictures(path, count):
        yield np.frombuffer(picture.planes[0], np.uint8).reshape(picture.height, -1)[:, : picture.width]


def lightest(path: str) -> Any:
    """Return a cheap background for dark objects."""
    import numpy as np

    return np.max([luma.copy() for luma in islice(lumas(path, 120), 0, None, 20)], axis=0)


def linked(frames: Iterator[list[tuple[float, ...]]]) -> int:
    """Match each frame's objects with the last one's by distance, and return the number of rows."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    rows, before = 0, np.zeros((0, 3))
    for found in frames:
        now = np.reshape(found, (-1, 3))
        linear_sum_assignment(cdist(before[:, :2], now[:, :2]).clip(max=REACH))
        rows, before = rows + len(now), now
    return rows


def decode(path: str, count: int) -> int:
    """Merely decode."""
    return sum(1 for _ in pictures(path, count))


def mog2(path: str, count: int) -> int:
    """OpenCV's MOG2, an opening, and PCACompute on each contour."""
    import cv2
    import numpy as np

    model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)

    def objects(luma: Any) -> list[tuple[float, ...]]:
        mask = cv2.morphologyEx(model.apply(luma), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        found = (cv2.PCACompute(c[:, 0].astype(float), None) for c in contours if cv2.contourArea(c) > LEAST_AREA)
        return [(*mean[0], np.arctan2(axes[0, 1], axes[0, 0])) for mean, axes in found]

    return linked(map(objects, lumas(path, count)))


def opencv(path: str, count: int) -> int:
    """One comparison with a fixed background, and the moments of each contour."""
    import cv2
    import numpy as np

    bound = cv2.subtract(lightest(path), THRESHOLD)

    def objects(luma: Any) -> list[tuple[float, ...]]:
        contours = cv2.findContours(cv2.compare(luma, bound, cv2.CMP_LT), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [
            (m["m10"] / m["m00"], m["m01"] / m["m00"], np.arctan2(2 * m["mu11"], m["mu20"] - m["mu02"]) / 2)
            for m in map(cv2.moments, contours)
            if m["m00"] > LEAST_AREA
        ]

    return linked(map(objects, lumas(path, count)))


def trackpy(path: str, count: int) -> int:
    """scikit-image's labels and region properties, linked by trackpy."""
    import pandas as pd
    import trackpy
    from skimage.measure import label, regionprops_table

    bound, wanted = lightest(path).clip(THRESHOLD) - THRESHOLD, ("centroid", "orientation", "area")
    table = pd.concat(
        pd.DataFrame(regionprops_table(label(luma < bound), properties=wanted)).assign(frame=number)
        for number, luma in enumerate(lumas(path, count))
    )
    trackpy.quiet()
    return len(trackpy.link(table[table["area"] > LEAST_AREA], REACH, pos_columns=["centroid-0", "centroid-1"]))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
