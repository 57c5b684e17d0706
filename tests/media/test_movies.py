import numpy as np
import pytest

from eigenlens.media.movies import write_movie
from eigenlens.progress import silent


@pytest.mark.parametrize("expected", [3, 4, 10**9])
def test_an_array_file_states_the_frames_that_really_came(tmp_path, expected):
    frames = np.random.default_rng(0).random((3, 5, 7), np.float32)
    write_movie(tmp_path / "frames.npy", iter(frames), (expected, 5, 7), (0, 1), None, silent)
    assert np.array_equal(np.load(tmp_path / "frames.npy"), frames)
