import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from eigenlens.media.arrays import ArrayArchive, write_arrays


def test_threads_can_share_a_file_of_arrays(tmp_path):
    write_arrays(tmp_path / "a.npz", [(str(number), np.full(5000, number)) for number in range(50)])
    arrays, interval = ArrayArchive(tmp_path / "a.npz"), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda key: arrays[key].mean(), list(arrays) * 20))
    finally:
        sys.setswitchinterval(interval)
    assert found == list(range(50)) * 20
