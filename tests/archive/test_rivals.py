import io

import numpy as np
import pytest
from PIL import Image

import eigenlens
from eigenlens.archive.rivals import archive_point, rival_point, sample_of
from tests.dictionary.samples import saved, smooth


def test_a_rival_is_measured_on_its_files():
    images, size, errors = smooth(3, (24, 32, 3)), 0, []
    for image in images:
        Image.fromarray(image).save(file := io.BytesIO(), "WEBP", quality=70)
        size += file.tell()
        errors.append(np.asarray(Image.open(file), float) - image)
    point = rival_point(images, "WebP", 70, 255)
    assert (point.bytes, point.psnr) == (size, pytest.approx(10 * np.log10(255**2 / np.mean(np.square(errors)))))


def test_deep_bands_are_scaled_and_coded_apart():
    bands = smooth(2, (16, 16, 5))
    bands[0, 0, 0, :2] = 0, 255
    deep = rival_point(bands.astype(np.int16) * 20 - 1000, "JPEG", 80, 255 * 20)
    plain = rival_point(np.concatenate(np.moveaxis(bands, 3, 0)), "JPEG", 80, 255)
    assert (deep.bytes, deep.psnr) == (plain.bytes, pytest.approx(plain.psnr))


def test_an_archive_is_counted_whole(tmp_path):
    images = smooth(5, (24, 32, 3))
    done = eigenlens.compress(list(images), tmp_path / "a.eig", psnr=36)
    assert archive_point(images, 36, "fast", 255)[2:] == (done.size, done.quality.psnr)


def test_large_sets_are_sampled_and_floats_are_not():
    stack = np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None, None], (200, 3000, 4000))
    sample = sample_of(stack)
    assert (sample.shape, sample[:, 0, 0].tolist()) == ((12, 192, 192), list(range(94, 106)))
    assert sample_of(np.zeros((3, 4, 4))) is None


def test_compare_reads_the_channel_that_is_asked_for(tmp_path):
    assert eigenlens.compare(saved(tmp_path, smooth(6)), channel=1, archive="none").shape == (14, 10)


def test_compare_gives_a_curve_for_each_codec():
    sizes = eigenlens.compare(smooth(6, (24, 32, 3))).file_sizes
    assert (sizes.sample, list(sizes.at_psnr)) == ("all 6 images", ["eigenlens", "JPEG", "WebP", "AVIF"])
    assert sizes.at_psnr["eigenlens"].is_monotonic_increasing
    assert eigenlens.compare(smooth(6), archive="none").file_sizes is None
