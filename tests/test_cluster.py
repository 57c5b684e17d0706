"""Every job on a real Dask scheduler with two worker processes, all on loopback, and on a pool of processes."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenlens
from eigenlens import dask_link
from eigenlens.cli.main import main
from eigenlens.dask_link import ClusterError
from eigenlens.errors import EigenlensWarning, InputError, warn
from eigenlens.progress import silent
from eigenlens.workers import open_workers
from tests.dictionary.samples import saved, smooth
from tests.scenes import Scene, wandering
from tests.sensing.recovery_clips import panning

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """The processes that docs/cluster.md starts. They work in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], {}

    def __enter__(self):
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.client = distributed.Client(scheduler_file=self.folder / "scheduler.json", set_as_default=False)
        self.address = self.client.scheduler.address
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def fill(self, count=2):
        for _ in range(count - len(self.workers)):
            worker = self._start("worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
            self.workers[worker.pid] = worker
        self.client.wait_for_workers(count, timeout=120)
        return self

    def killer(self):
        """Return a progress callback that kills a worker at the first step that finds it at work."""
        pids = self.client.run(os.getpid)

        def kill(*_):
            busy = [address for address, tasks in self.client.processing().items() if tasks]
            if busy and len(self.workers) == 2:
                self.workers.pop(pids[busy[0]]).kill()

        return kill


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    return running.fill()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(cluster, progress):
    images = "faces" if Path("faces").exists() else saved(Path("faces"), smooth(300, (48, 48, 3)))
    model = eigenlens.fit(images, components=8, cluster=cluster, progress=progress)
    return [model.mean_, model.components_, model.explained_variance_]


def recover(cluster, progress):
    eigenlens.measure(panning(65, 48, 64), gop=4, output="m.npz", force=True)
    return [eigenlens.recover("m.npz", cluster=cluster, progress=progress).frames]


def track(cluster, progress):
    videos = [f"{seed}.mp4" for seed in range(5)]
    for seed, video in enumerate(videos):
        if not Path(video).exists():  # x264 doesn't give the same pixels twice
            Scene(wandering(2, 30, seed=seed)).write(video)
    outcomes = eigenlens.track(videos, output="tables", force=True, cluster=cluster, progress=progress)
    return [pd.read_csv(outcome.outputs["output"]).to_numpy(float) for outcome in outcomes]


def compress(cluster, progress):
    for side in range(40, 46) if not Path("mixed").exists() else ():
        saved(Path("mixed", str(side)), smooth(6, (side, side, 3)))
    eigenlens.compress("mixed", "set.eig", psnr=35, force=True, cluster=cluster, progress=progress)
    archive = eigenlens.open_archive("set.eig")
    return [archive[place] for place in range(36)]


JOBS = [fit, recover, track, compress]


def assert_same(found, due):
    for ours, theirs in zip(found, due, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9, strict=True)


@pytest.mark.parametrize("job", JOBS)
def test_a_worker_killed_in_mid_run_costs_nothing(cluster, job):
    found = job(cluster.address, cluster.killer())
    assert len(cluster.workers) == 1
    assert_same(found, job(None, silent))


@pytest.mark.parametrize("job", JOBS)
def test_a_pool_of_processes_gives_the_same(job):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same(job(pool, silent), job(None, silent))


def test_a_users_client_is_used_and_left_open(cluster):
    for given in (cluster.client, cluster.client.get_executor()):
        with open_workers(given) as workers:
            assert workers.count == 2
            assert list(workers.map(list, ["ab", (len, "ab")])) == [["a", "b"], [len, "ab"]]
    assert cluster.client.submit(os.getpid).result() in cluster.workers


def test_warnings_and_errors_come_back_from_workers(cluster):
    with open_workers(cluster.client) as workers, pytest.warns(EigenlensWarning, match="far away"):
        list(workers.map(warn, ["far away"]))
    (saved(Path("faces"), smooth()) / "17.png").write_bytes(b"no picture")
    with pytest.raises(InputError, match=r"17\.png"):
        eigenlens.fit("faces", cluster=cluster.client)
    assert [path.name for path in Path().iterdir()] == ["faces"]


def test_fit_and_recover_take_an_address(cluster, capsys):
    saved(Path("faces"), smooth())
    eigenlens.measure(panning(), output="m.npz")
    assert main(["fit", "faces", "-o", "model.npz", "--cluster", cluster.address, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["images"] == 24
    assert main(["recover", "m.npz", "-o", "out.npy", "--cluster", cluster.address]) == 0
    assert_array_equal(np.load("out.npy"), eigenlens.recover("m.npz").frames)


def test_a_machine_without_eigenlens_is_named(cluster, monkeypatch):
    monkeypatch.setattr(dask_link, "__package__", "not_installed")
    with pytest.raises(ClusterError, match=f"{cluster.address} has no eigenlens"), open_workers(cluster.address):
        pass


def test_an_unreachable_scheduler_gets_one_line(capsys):
    saved(Path("faces"), smooth())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*closed.getsockname())
        assert main(["fit", "faces", "-o", "model.npz", "--cluster", address]) == 1
    assert capsys.readouterr().err.splitlines() == [
        f"error: no Dask scheduler answers at {address}; start one with `dask scheduler`"
    ]


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:port", "tcp://127.0.0.1:99999", "what://127.0.0.1:1"])
def test_a_malformed_address_is_named(address):
    with pytest.raises(eigenlens.OptionError, match="must be an address"), open_workers(address):
        pass


def test_a_scheduler_without_workers_and_one_that_dies(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(dask_link, "_JOIN_SECONDS", 0.2)
    with Cluster(tmp_path) as cluster:
        with pytest.raises(ClusterError, match="has no workers"), open_workers(cluster.address):
            pass
        cluster.fill(1).client.close()
        with pytest.raises(ClusterError, match="client is closed"), open_workers(cluster.client):
            pass
        with pytest.raises(ClusterError, match="lost work"), open_workers(cluster.address) as workers:
            for _ in workers.map(time.sleep, [0.2] * 50):
                cluster.scheduler.kill()
    assert not caplog.records
