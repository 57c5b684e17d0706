import numpy as np
import pytest
import scipy.io
from skimage.metrics import structural_similarity

from eigenlens import InputError, load_measurements, measure, recover
from eigenlens.cli.main import main
from eigenlens.media.sources import open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.pca.patches import Search, similar_patches
from eigenlens.pca.shrinkage import denoised
from eigenlens.pca.similarity import ssim
from eigenlens.sensing.blocks import to_blocks
from eigenlens.sensing.scene import survey
from tests.pages import checked
from tests.sensing.recovery_clips import camera, decibels, panning

METHODS = ["spl", "mh", "fast", "best"]
MASKS = np.random.default_rng(1).integers(0, 2, (180, 256)).astype(float)


@pytest.mark.parametrize("method", METHODS)
def test_noiseless_recovery_agrees_with_its_measurements(method):
    measured = measure(panning(6, 32, 48), gop=4)
    for frame, (y, phi, _) in zip(recover(measured, method=method).frames, measured, strict=True):
        assert np.allclose(to_blocks(frame, 16) @ phi.T, y[0], atol=0.01)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "block"), [((2, 21, 30, 3), 6), ((1, 3, 5), 2)])
def test_rate_one_returns_the_source(method, shape, block):
    video = np.random.default_rng(0).integers(0, 4096, shape, np.uint16)
    frames = recover(measure(video, rate=1, block=block, rows="binary"), method=method).frames
    assert frames.dtype == np.float32 and np.array_equal(frames.round(), video)


@pytest.mark.parametrize("method", ["mh", "fast", "best"])
@pytest.mark.parametrize("value", [0, 77.5])
def test_a_flat_video_stays_flat(method, value):
    assert np.allclose(recover(measure(np.full((3, 9, 20), value)), method=method).frames, value, atol=1.5)


@pytest.mark.parametrize("method", ["mh", "fast", "best"])
@pytest.mark.parametrize(("frames", "keys"), [(8, [2, 3, 6]), (2, [1]), (20, [0]), (20, [18])])
def test_key_frames_may_lie_anywhere(method, frames, keys):
    video = panning(frames, 32, 32)
    arrays = camera(video, [180 if frame in keys else 50 for frame in range(frames)], MASKS)
    assert decibels(recover(arrays, method=method).frames, video) > 26


def test_matlab_order_and_any_scale_give_the_same_frames(tmp_path):
    video, counts = panning(5, 40, 60), [180, 40, 40, 40, 180]
    transposed = MASKS.reshape(-1, 16, 16).swapaxes(1, 2).reshape(-1, 256)
    scipy.io.savemat(tmp_path / "m.mat", camera(video * 1e-6 - 3e-5, counts, transposed, "F"))
    plain = recover(camera(video, counts, MASKS)).frames
    assert decibels(plain, video) > 35
    assert decibels((recover(tmp_path / "m.mat").frames + 3e-5) * 1e6, plain) > 50


@pytest.mark.parametrize("noise", [0, 6])
def test_unstated_noise_is_found(noise):
    arrays = measure(panning(1, 160, 160), noise=noise).arrays
    plain = {key: array for key, array in arrays.items() if key not in ("noise", "header")}
    assert survey(load_measurements(plain)).noise == pytest.approx(noise, rel=0.2)


def test_knowing_the_noise_helps():
    measured = measure(panning(), noise=8)
    assert decibels(recover(measured).frames, panning()) > decibels(recover(measured, noise=0).frames, panning()) + 1


def test_shrinkage_equals_an_eigendecomposition():
    video = np.random.default_rng(0).normal(0, 9, (32, 8, 8)).astype(np.float32)
    groups = similar_patches(video, [5], np.ones(32, np.float32), Search(8, 1, 1, 2, 2), 0)
    assert groups[0, 0] == 5 * 64 and sorted(groups[0]) == list(range(0, 2048, 64))
    left, strengths, right = np.linalg.svd((video - video.mean(axis=0)).reshape(32, 64), full_matrices=False)
    share = 1 / (1 + strengths**2 / (64 * 7**2))
    for _ in range(2):
        share = 3 * share**2 - 2 * share**3
    noise = (left * strengths * share) @ right
    assert np.allclose(denoised(video, groups, np.full(32, 7, np.float32)), video - noise.reshape(-1, 8, 8), atol=1e-3)


def test_ssim_equals_scikit_images():
    first, second = panning(2, colour=True)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    assert ssim(first, second, 255) == pytest.approx(structural_similarity(first, second, **options))


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(("suffix", "least"), [(".npy", 80), (".tif", 80), (".mkv", 80), (".y4m", 45), (".mp4", 24)])
def test_every_format_reads_back(tmp_path, suffix, least, colour):
    video, path = panning(3, colour=colour), tmp_path / f"out{suffix}"
    recover(measure(video, rate=1), output=path)
    found = np.stack([frame.pixels() for frame in open_frames(path, Stretch(fps=1))])
    found = found[..., 0] if found.ndim > video.ndim else found
    assert np.mean((found.astype(float) - video) ** 2) < 255**2 / 10 ** (least / 10)


def test_the_commands_score_stretch_and_keep_outputs(tmp_path, capsys):
    source, measured, output = (str(tmp_path / name) for name in ("in.npy", "m.npz", "out.y4m"))
    np.save(source, panning() / 1000)
    assert main(["measure", source, "-o", measured, "--start", "2", "--rate", "1"]) == 0
    assert main(["recover", measured, "-o", output, "--reference", source]) == 0
    printed = capsys.readouterr()
    assert "SSIM 1.0000" in printed.out and "is stretched" in printed.err
    assert main(["recover", measured, "-o", output]) == 1


def test_a_wrong_reference_is_refused_and_leaves_nothing(tmp_path):
    for reference, cause in ((panning(3), "fewer frames"), (panning(9, 20), "shape")):
        with pytest.raises(InputError, match=cause):
            recover(measure(panning()), output=tmp_path / "out.npy", reference=reference)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least"), [("mh", 33.0), ("fast", 35.5), ("best", 39.4)])
def test_foreman(data, method, least):
    clip = data / "sequences" / "foreman.y4m"
    table = recover(measure(clip, same_matrix=True), method=method, reference=clip).table
    assert table.psnr[~table.key].mean() >= least


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_the_report_works_by_keyboard(page, tmp_path, width):
    measure(panning(), output=tmp_path / "<b>.npz")
    table = recover(tmp_path / "<b>.npz", reference=panning(), report=tmp_path / "page.html").table
    with checked(page, tmp_path / "page.html", width):
        page.press("#frame", "ArrowRight")
        assert page.inner_text("h1") == "Recovery of <b>.npz"
        assert page.inner_text("#caption").startswith(f"Frame 1: {table.psnr[1]:.2f} dB")
        assert page.locator(".scatterlayer .point").count() == 18
        page.locator("#psnr .point").last.hover(force=True)
        page.wait_for_selector("#psnr .hovertext")
        page.locator("#psnr .point").last.click(force=True)
        page.wait_for_selector("#caption:has-text('frame 8')")
