import os
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

import pytest

from eigenlens.dask_link import ClusterError
from eigenlens.errors import EigenlensWarning, OptionError, check_number, warn
from eigenlens.threads import thread_map
from eigenlens.workers import open_workers


@pytest.mark.parametrize("most", [None, 1, 2])
@pytest.mark.parametrize("own", [False, True])
def test_results_come_in_order_with_little_in_flight(own, most):
    items = count()
    with ThreadPoolExecutor(3) as pool, open_workers(pool if own else None) as workers:
        assert list(islice(workers.map(str, items, most), 50)) == [str(number) for number in range(50)]
        assert next(items) < 50 + (most or 2 * workers.count + 2)
        assert workers.remote == own


def test_one_at_a_time_stays_on_the_calling_thread():
    with open_workers(one_at_a_time=True) as workers:
        assert set(workers.map(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}
        assert workers.count == 1


def test_a_users_executor_is_left_open_and_given_whole_paths():
    with ThreadPoolExecutor(3) as pool:
        with open_workers(pool) as workers:
            assert (workers.count, workers.reachable("a.mp4"), workers.reachable(7)) == (3, Path.cwd() / "a.mp4", 7)
        assert pool.submit(abs, -1).result() == 1


def test_warnings_errors_and_deaths_come_back_from_other_processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, open_workers(pool) as workers:
        with warnings.catch_warnings(record=True, action="always", category=EigenlensWarning) as heard:
            list(workers.map(list, [map(warn, "aab")]))
        assert [str(warning.message) for warning in heard] == ["a", "a", "b"]
        with pytest.raises(OptionError, match="--size must be"):
            list(workers.map(partial(check_number, "size", 5, 0), [9, 1]))
        with pytest.raises(ClusterError, match="lost work"):
            list(workers.map(os._exit, [1]))


def test_an_error_stops_the_work():
    items = count(-3)
    with pytest.raises(ZeroDivisionError):
        list(thread_map(lambda number: 1 / number, items))


@pytest.mark.parametrize("cluster", ["", " ", 4, True])
def test_what_is_no_cluster_is_refused(cluster):
    with pytest.raises(OptionError, match="--cluster must be"), open_workers(cluster):
        pass
