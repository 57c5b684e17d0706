"""Each job done with other libraries, and its limits: ``python -m benchmarks.peers NAME PATH...``.

Each imports only what it needs, as start-up counts. The trackers are handed a threshold and sizes that suit the scenes.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

THRESHOLD, LEAST_AREA, REACH = 60, 200, 30


def pictures(path: str) -> Iterator[Any]:
    """Decode on all cores."""
    import av

    with av.open(path) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        yield from file.decode(video=0)


def lumas(path: str) -> Iterator[Any]:
    """Yield each luma plane without a copy."""
    import numpy as np

    for picture in pictures(path):
        yield np.frombuffer(picture.planes[0], np.uint8).reshape(picture.height, -1)[:, : picture.width]


def lightest(path: str) -> Any:
    """Return a cheap background for dark objects."""
    import numpy as np

    return np.max([luma.copy() for luma in islice(lumas(path), 0, 120, 20)], axis=0)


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


def decode(path: str) -> int:
    """Merely decode."""
    return sum(1 for _ in pictures(path))


def mog2(path: str) -> int:
    """OpenCV's MOG2, an opening, and PCACompute on each contour."""
    import cv2
    import numpy as np

    model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)

    def objects(luma: Any) -> list[tuple[float, ...]]:
        mask = cv2.morphologyEx(model.apply(luma), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        found = (cv2.PCACompute(c[:, 0].astype(float), None) for c in contours if cv2.contourArea(c) > LEAST_AREA)
        return [(*mean[0], np.arctan2(axes[0, 1], axes[0, 0])) for mean, axes in found]

    return linked(map(objects, lumas(path)))


def opencv(path: str) -> int:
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

    return linked(map(objects, lumas(path)))


def trackpy(path: str) -> int:
    """scikit-image's labels and region properties, linked by trackpy."""
    import pandas as pd
    import trackpy
    from skimage.measure import label, regionprops_table

    bound, wanted = lightest(path).clip(THRESHOLD) - THRESHOLD, ("centroid", "orientation", "area")
    table = pd.concat(
        pd.DataFrame(regionprops_table(label(luma < bound), properties=wanted)).assign(frame=number)
        for number, luma in enumerate(lumas(path))
    )
    trackpy.quiet()
    return len(trackpy.link(table[table["area"] > LEAST_AREA], REACH, pos_columns=["centroid-0", "centroid-1"]))


def start() -> None:
    """Merely start Python and import NumPy."""
    import numpy  # noqa: F401


def encode(path: str) -> None:
    """Merely decode, and encode again as overlays are."""
    import av

    from eigenlens.media.encode import QUICK

    with av.open(BytesIO(), "w", "mp4") as file:
        stream = file.add_stream("libx264", 30, dict(QUICK))
        stream.codec_context.thread_type = "AUTO"
        for frame, picture in enumerate(pictures(path)):
            if not frame:
                stream.width, stream.height = picture.width, picture.height
            picture.pict_type = av.video.frame.PictureType.NONE
            file.mux(stream.encode(picture))
        file.mux(stream.encode())


def stills(path: str, work: Callable[[Path, Any], Any]) -> list[Any]:
    """Work on each image of a folder, on all cores."""
    import cv2

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        return list(pool.map(lambda file: work(file, cv2.imread(str(file))), sorted(Path(path).iterdir())))


def read(path: str) -> Any:
    """Merely read a TIFF stack, or a folder of stills."""
    if Path(path).is_dir():
        return stills(path, lambda file, image: None)
    import tifffile

    return tifffile.imread(path)


def copy(path: str, out: str) -> None:
    """Merely read stills and write them again."""
    import cv2

    Path(out).mkdir()
    plain = {".tif": [cv2.IMWRITE_TIFF_COMPRESSION, 1]}
    stills(path, lambda file, image: cv2.imwrite(str(Path(out, file.name)), image, plain.get(file.suffix, [])))


def pandas(path: str, out: str) -> None:
    """Read a table and write it again."""
    import pandas as pd

    getattr(pd.read_csv(path), f"to_{Path(out).suffix[1:]}")(out, index=False)


def sklearn_pca(path: str) -> None:
    """scikit-learn's PCA of 50 components."""
    from sklearn.decomposition import PCA

    PCA(50).fit(stills(path, lambda file, image: image.ravel()))


def tensorly_tucker(path: str) -> None:
    """TensorLy's partial Tucker decomposition, to 25×25×3."""
    import numpy as np
    from tensorly.decomposition import partial_tucker

    images = np.array(stills(path, lambda file, image: image))
    partial_tucker(images - images.mean(axis=0), [25, 25, 3], [1, 2, 3])


def webp(path: str) -> None:
    """Pillow's WebP at quality 85, on one thread."""
    from PIL import Image

    for file in Path(path).iterdir():
        Image.open(file).save(BytesIO(), "WEBP", quality=85)


def plain_mh(path: str) -> None:
    """MH-BCS-SPL in plain NumPy."""
    from benchmarks import plain_sensing

    plain_sensing.plain_mh(plain_sensing.camera(read(path)))


def plain_match(path: str) -> None:
    """Each block's search under projection, in plain NumPy."""
    from benchmarks.plain_sensing import BLOCK, PHI, plain_search, to_blocks

    phi = PHI[:26].astype("float32")
    for before, frame in pairwise(read(path).astype("float32")):
        plain_search(before, to_blocks(frame, BLOCK) @ phi.T, phi)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
