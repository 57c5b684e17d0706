import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from eigenlens import InputError, OptionError, load_measurements, measure
from eigenlens.sensing.matrices import random_rows
from tests.sensing.recovery_clips import camera, panning

PHI = np.random.default_rng(1).normal(size=(180, 256))


@pytest.mark.parametrize("rows", ["gaussian", "binary"])
def test_rows_are_orthonormal_and_nested(rows):
    phi = random_rows(64, 8, 3, rows=rows)
    assert np.allclose(phi @ phi.T, np.eye(64), atol=1e-6)
    assert np.allclose(random_rows(9, 8, 3, rows=rows), phi[:9], atol=1e-6)


def test_binary_rows_of_any_block_are_independent_signs():
    for seed in range(20):
        phi = random_rows(9, 3, seed, rows="binary")
        assert np.allclose(abs(phi), 1 / 3) and np.linalg.matrix_rank(phi) == 9


def test_the_file_is_the_plain_layout_and_holds_nothing_else(tmp_path):
    video = panning(3, 40, 50)
    measure(video, output=tmp_path / "m.npz", same_matrix=True)
    with np.load(tmp_path / "m.npz") as file:
        expected = camera(video, [179, 26, 26], file["phi"])
        assert set(file) == {*expected, "noise", "header"}
        assert np.allclose(file["y_000002"], expected["y_000002"], atol=1e-3)


def test_noise_and_rounding_are_as_large_as_stated():
    clean = measure(panning())[0]
    noisy, rounded = measure(panning(), noise=3)[0], measure(panning(), bits=5)[0]
    assert len(np.unique(rounded.y)) <= 32
    for degraded in (noisy, rounded):
        assert np.std(degraded.y - clean.y) == pytest.approx(degraded.noise, rel=0.1)


def test_key_frames_may_not_have_the_lower_rate():
    with pytest.raises(OptionError, match="--key-rate"):
        measure(panning(), rate=0.5, key_rate=0.2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("y_000001", None),
        ("y_000001", np.zeros((11, 26))),
        ("y_000001", np.zeros((12, 181))),
        ("y_000003", np.zeros((12, 26))),
        ("phi", PHI[:, :100]),
        ("shape", [3, 48]),
        ("block", 2.5),
        ("order", "X"),
    ],
)
def test_an_inconsistency_names_its_key(key, value):
    arrays = camera(panning(3), [180, 26, 26], PHI) | {key: value}
    with pytest.raises(InputError, match=f": {key} "):
        load_measurements({name: array for name, array in arrays.items() if array is not None})


def test_a_matlab_file_must_state_its_order(tmp_path):
    scipy.io.savemat(tmp_path / "m.mat", {"shape": [1, 16, 16]})
    with pytest.raises(InputError, match="order is missing"):
        load_measurements(tmp_path / "m.mat")


def test_damage_is_refused_or_harmless(tmp_path):
    good = measure(panning(2, 8, 8), block=4, output=tmp_path / "m.npz")
    for place in np.random.default_rng(0).integers((tmp_path / "m.npz").stat().st_size, size=150):
        damaged = bytearray((tmp_path / "m.npz").read_bytes())
        damaged[place] ^= 0x11
        (tmp_path / f"{place}.npz").write_bytes(damaged)
        try:
            found = load_measurements(tmp_path / f"{place}.npz")
            frames = [found[0], found[1]]
        except InputError:
            continue
        assert all(np.array_equal(a.y, b.y) and np.array_equal(a.phi, b.phi) for a, b in zip(frames, good, strict=True))


def test_version_one_opens_and_a_later_one_is_refused():
    golden = load_measurements(Path(__file__).with_name("golden") / "measurements-1.npz")
    assert (golden.shape, golden.key_frames, golden.fps, golden.dtype) == ((2, 2, 2), [0], 25, np.uint8)
    assert np.allclose(golden[1].y[0, 0], golden[1].phi @ [4, 5, 6, 7], atol=1e-5)
    header = json.loads(str(golden.arrays["header"])) | {"version": 2}
    with pytest.raises(InputError, match="upgrade"):
        load_measurements(dict(golden.arrays) | {"header": json.dumps(header)})
