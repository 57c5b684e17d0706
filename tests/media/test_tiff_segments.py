import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from eigenlens import InputError
from eigenlens.archive.originals.finding import find_sources
from eigenlens.media.stills import read_image

NOISE = np.random.default_rng(0).integers(0, 256, (150, 200), np.uint8)
READERS = [read_image, lambda path: find_sources(path).read(0)[..., 0]]


@pytest.mark.parametrize("top", [1, 7, 255])
def test_sound_lzw_passes_whoever_wrote_it(tmp_path, top):
    Image.fromarray(NOISE & top).save(tmp_path / "a.tif", compression="tiff_lzw")
    for rows in (1, 7, 150):
        tifffile.imwrite(tmp_path / f"{rows}.tif", NOISE & top, compression="lzw", rowsperstrip=rows)
    assert all(np.array_equal(read_image(path), NOISE & top) for path in tmp_path.iterdir())


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("literals", [0, 5, 300, 1000, 3000])
def test_lzw_that_points_into_an_empty_table_is_refused(tmp_path, read, literals):
    widths = [min(max((258 + place).bit_length(), 9), 12) for place in range(literals + 1)]
    codes = zip([256, *[7] * literals, 256, 400, *[7] * 200, 257], [9, *widths, *[9] * 202], strict=True)
    bits = np.array([digit == "1" for code, width in codes for digit in f"{code:0{width}b}"])
    strips, shape = iter([np.packbits(bits).tobytes()]), (1, literals + 201)
    tifffile.imwrite(tmp_path / "a.tif", strips, shape=shape, dtype=np.uint8, compression="lzw")
    with pytest.raises(InputError, match=r"a\.tif: .*LZW"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("read", READERS)
def test_a_false_byte_count_is_not_believed(tmp_path, read):
    tifffile.imwrite(path := tmp_path / "a.tif", NOISE, compression="zlib", bigtiff=True)
    with tifffile.TiffFile(path) as tiff:
        count = struct.pack("<Q", *tiff.pages.first.databytecounts)
    path.write_bytes(path.read_bytes().replace(count, struct.pack("<Q", 2**60)))
    with pytest.raises(InputError, match=r"more bytes than the file has|ends early"):
        read(path)
