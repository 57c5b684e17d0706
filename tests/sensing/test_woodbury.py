import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigenlens.sensing.woodbury import block_solver


@pytest.mark.parametrize(("count", "length"), [(27, 26), (1, 1), (32, 5), (3, 179)])
def test_each_block_is_solved_as_lapack_solves_it(count, length):
    random = np.random.default_rng(count)
    rows, scales, values = (random.random((4, *shape), np.float32) for shape in ((count, length), (length,), (length,)))
    scaled = rows.astype(float) * scales[:, None]
    due = np.linalg.solve(np.eye(length) + scaled.mT @ scaled, values[..., None])[..., 0]
    assert_allclose(block_solver(rows, scales)(values), due, atol=1e-4)
