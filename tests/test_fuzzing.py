import numpy as np
import pytest
import scipy.io
import scipy.sparse

from eigenlens import InputError, load_measurements
from tests import fuzzing


@pytest.mark.parametrize(
    ("target", "seeds"),
    [
        (fuzzing.models, [*range(150), 1957]),
        (fuzzing.measurements, [*range(60), 11673]),
        pytest.param(fuzzing.matlab, range(12), marks=pytest.mark.slow),
    ],
)
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, target, seeds):
    assert {fuzzing.survives(target, seed, tmp_path) for seed in seeds} == {False, True}


@pytest.mark.slow
def test_a_matlab_file_that_would_crash_scipy_or_fill_the_memory_is_refused(tmp_path):
    stray = scipy.sparse.csc_array(np.eye(2))
    stray.indices[1] = 2**30
    for phi, cause in [(stray, "is damaged"), (scipy.sparse.csc_array((2**30, 9)), "past the limit")]:
        scipy.io.savemat(tmp_path / "m.mat", {"phi": phi})
        with pytest.raises(InputError, match=cause):
            load_measurements(tmp_path / "m.mat")
