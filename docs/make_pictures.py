"""Draw the README's pictures: what the three jobs make of the demo's scenes."""

import io
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import eigenlens
from eigenlens.api.demo import write_material
from eigenlens.frames import Array
from eigenlens.media.sources import open_frames
from eigenlens.sensing.blocks import from_blocks

PICTURES = Path(__file__).with_name("pictures")
_SIZE = (576, 432)
_FONT = ImageFont.load_default(26)


def tracked(folder: Path) -> Image.Image:
    """Return a frame of the overlay, while one car parks and another backs out."""
    eigenlens.track(folder / "car-park.mp4", overlay=folder / "overlay.mp4")
    frame = next(islice(open_frames(folder / "overlay.mp4"), 180, None))
    return _enlarged(frame.pixels()[40:445, 220:760])


def compressed(folder: Path) -> Image.Image:
    """Return a picture from an archive, beside the smallest AVIF file of it that takes at least its share."""
    done = eigenlens.compress(folder / "island", folder / "island.eig", psnr=38)
    share, source = done.size / done.images, Image.open(folder / "island/09.png")
    for quality in range(100):
        source.save(avif := io.BytesIO(), "avif", quality=quality, speed=4)
        if avif.tell() >= share:
            break
    ours = eigenlens.open_archive(folder / "island.eig")["09.png"]
    labels = f"AVIF, {avif.tell() / 1000:.1f} kB", f"archive, {share / 1000:.1f} kB each"
    return _halves(np.asarray(Image.open(avif)), ours, *labels)


def sensed(folder: Path) -> Image.Image:
    """Return a frame midway between key frames: as Φᵀy about mid-grey, and as recovered."""
    measurements = eigenlens.measure(folder / "flight.mp4")
    measured = measurements[4]
    blocks = 128 + (measured.y - 128 * measured.phi.sum(axis=1)) @ measured.phi
    direct = np.moveaxis(from_blocks(blocks, measurements.grid), 0, -1)
    return _halves(direct, eigenlens.recover(measurements).frames[4], "measured", "recovered")


def _enlarged(pixels: Array) -> Image.Image:
    return Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8)).resize(_SIZE, Image.Resampling.LANCZOS)


def _halves(left: Array, right: Array, left_label: str, right_label: str) -> Image.Image:
    (width, height), picture = _SIZE, _enlarged(right)
    picture.paste(_enlarged(left).crop((0, 0, width // 2, height)))
    pen = ImageDraw.Draw(picture)
    pen.line([(width // 2, 0), (width // 2, height)], "white", 2)
    for x, label in (width / 4, left_label), (3 * width / 4, right_label):
        pen.text((x, height - 14), label, "white", _FONT, "ms", stroke_width=3, stroke_fill="black")
    return picture


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        write_material(Path(scratch))
        for name, draw in {"track": tracked, "compress": compressed, "sense": sensed}.items():
            draw(Path(scratch)).save(PICTURES / f"{name}.jpg", quality=85)
